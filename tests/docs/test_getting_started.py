"""The `console` blocks of the docs, typed into a shell on a real stack, print what they show.

Only ids, times and paths may differ. `…` stands for any lines when it is alone on its line, and
otherwise for any text within the line.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from doggedly.local.server import free_port
from doggedly.local.stack import stop_stack
from doggedly.local.state import StackFolder, State
from doggedly.settings import Settings
from testkit.standins.models import ModelServer
from testkit.standins.researcher import Researcher

ROOT = Path(__file__).parents[2]
# The pages of one sitting share a home, as they do for a reader.
SITTINGS = {
    "getting-started": ["docs/getting-started.md"],
    "other-pages": ["README.md", "docs/research.md", "docs/sources.md", "docs/memory.md"],
}
SET_KEY = "export ANTHROPIC_API_KEY=YOUR_KEY"
SHOW_EXIT_CODE = "echo $?"
VARYING = {
    "<time>": r"\b20\d\d-\d\d-\d\d(?: \d\d:\d\d(?::\d\d)?)?",
    "<folder>": r"(?<=file://)/\S*(?=/examples/)",
    "<suffix of an id>": r"(?<=-)(?:[0-9a-f]{16}|[0-9a-f]{6})\b",
    "<id in a report>": r"\b[FS]\d+\b",
    "<id in memory>": r"(?m)^ +\d+(?=  \S)",
}


class Example(NamedTuple):
    command: str
    output: str
    exit_code: int = 0


def examples_in(page):
    """A command is expected to succeed, unless the page goes on to show its exit code."""
    examples = []
    for block in re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        before, *entries = re.split(r"^\$ ", block, flags=re.MULTILINE)
        assert not before, f"This output has no command: {before}"
        for entry in entries:
            command, _, output = entry.partition("\n")
            if command == SHOW_EXIT_CODE:
                examples[-1] = examples[-1]._replace(exit_code=int(output))
            else:
                examples.append(Example(command, output))
    return examples


def masked(text):
    for name, pattern in VARYING.items():
        text = re.sub(pattern, name, text)
    return text


def matches(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + r"\n"
        for line in masked(shown).splitlines()
    )
    return bool(re.fullmatch(pattern, masked(printed)))


def complaint_about(example):
    """Runs it. What is compared is stdout, or stderr if the command prints nothing else."""
    # scripts/run is `doggedly` after an installation, which a test may not download.
    command = re.sub(r"^scripts/run ", "doggedly ", example.command)
    script = f'doggedly() {{ {shlex.quote(sys.executable)} -m doggedly "$@"; }}\n{command}'
    done = subprocess.run(
        ["sh", "-c", script], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
    )
    if done.returncode == example.exit_code and matches(example.output, done.stdout or done.stderr):
        return None
    return (
        f"$ {example.command}\n--- The page shows, with exit code {example.exit_code}:\n"
        f"{example.output}--- It printed, with exit code {done.returncode}:\n"
        f"{done.stdout}--- and on stderr:\n{done.stderr}"
    )


def follow(example):
    """A reader types slowly enough for a detached run to get ahead; here `status` asks again."""
    deadline = time.monotonic() + (30 if example.command.startswith("doggedly status") else 0)
    while complaint := complaint_about(example):
        if time.monotonic() >= deadline:
            pytest.fail(complaint, pytrace=False)


@pytest.fixture
def checkout(temporal_binary, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    settings = Settings.from_variables(os.environ)
    folder = StackFolder(settings.doggedly_home / "stack")
    folder.path.mkdir()
    # The usual ports may belong to the developer's own stack.
    folder.write(State(port=free_port(), ui_port=free_port()))
    yield
    stop_stack(settings)


@pytest.mark.slow
@pytest.mark.parametrize("sitting", SITTINGS)
def test_the_commands_print_what_the_pages_show(sitting, checkout, monkeypatch):
    with ModelServer(Researcher()) as model:
        for page in SITTINGS[sitting]:
            examples = examples_in((ROOT / page).read_text(encoding="utf-8"))
            assert examples, f"{page} has no console block."
            for example in examples:
                if example.command == SET_KEY:
                    for name, value in model.variables.items():
                        monkeypatch.setenv(name, value)
                else:
                    follow(example)


@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("one\n…\nfour\n", "one\ntwo\nthree\nfour\n", True),
        ("Run a-3f9a1c, … on 2026-01-02\n", "Run a-00ff00, done on 2027-03-04 05:06\n", True),
        ("12 crowns\n", "15 crowns\n", False),
        ("born in 1831\n", "born in 1813\n", False),
        ("one\n", "one\ntwo\n", False),
        ("one … three\n", "one \ntwo three\n", False),
        ("", "a warning\n", False),
    ],
)
def test_only_ids_times_paths_and_elisions_are_free(shown, printed, expected):
    assert matches(shown, printed) is expected
