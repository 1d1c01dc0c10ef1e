"""Schemathesis, against a confined server whose runs no worker takes up."""

import asyncio
import sys
from pathlib import Path

import pytest

from doggedly.client import steering
from testkit.pages import QUESTION
from tests.server.serving import served

TOKEN = "a-token-of-some-length"
# Real names take it past the 404s. The stream of a run that is open would never end.
CONFIG = """
[[operations]]
include-path-regex = "/runs/.id./(events|report|export|facts|sources|audit|ask)"
parameters = {{ "path.id" = "{finished}" }}

[[operations]]
include-tag = "Steering"
parameters = {{ "path.id" = "{open}" }}

[[operations]]
include-path-regex = "/monitors/.name.($|/checks)"
exclude-method = "DELETE"
parameters = {{ "path.name" = "watched" }}
"""


@pytest.mark.parametrize(
    ("phases", "examples"),
    [("fuzzing", 4), pytest.param("coverage,fuzzing", 100, marks=pytest.mark.slow)],
)
async def test_no_request_is_a_server_error(lab, monkeypatch, phases, examples):
    finished = (await lab.research(model="none")).id
    await lab.stop_worker()
    open_run = (await lab.client.start(QUESTION)).id
    await lab.client.monitors.add("watched", QUESTION, every="1d")
    Path("schemathesis.toml").write_text(CONFIG.format(finished=finished, open=open_run))
    monkeypatch.setattr(steering, "_ACKNOWLEDGE_SECONDS", 0)
    lab.variables["DOGGEDLY_TOKEN"] = TOKEN
    async with served(lab) as api:
        fuzzer = await asyncio.create_subprocess_exec(
            Path(sys.executable).with_name("schemathesis"),
            *("run", f"{api.base_url}openapi.json", f"--header=Authorization: Bearer {TOKEN}"),
            "--checks=not_a_server_error,response_schema_conformance",
            *(f"--phases={phases}", f"--max-examples={examples}", "--seed=1"),
            "--suppress-health-check=all",
            stdout=asyncio.subprocess.PIPE,
        )
        output, _ = await fuzzer.communicate()
    print(output.decode())
    assert fuzzer.returncode == 0
