"""Which settings the worker runs with."""

from pathlib import Path

import psutil
import pytest

from doggedly.local import environment
from doggedly.local.environment import inheritance


def test_a_change_replaces_the_worker_and_only_the_worker(home, until):
    stack = home.ensure(ANTHROPIC_API_KEY="sk-first")
    server, first = home.pids("server"), home.worker()

    home.ensure(ANTHROPIC_API_KEY="sk-first")
    home.ensure(adopt=False, ANTHROPIC_API_KEY="sk-second")
    assert home.worker() == first

    assert home.ensure(ANTHROPIC_API_KEY="sk-second") == stack
    assert home.worker()["variables"]["ANTHROPIC_API_KEY"] == "sk-second"

    home.ensure(LOG_LEVEL="DEBUG")
    third = home.worker()
    assert third["variables"]["LOG_LEVEL"] == "DEBUG"
    assert "ANTHROPIC_API_KEY" not in third["variables"]

    (environment.PACKAGE / "upgraded.py").touch()
    home.ensure(LOG_LEVEL="DEBUG")
    assert home.worker()["pid"] != third["pid"]
    assert home.pids("server") == server
    until(lambda: len(home.pids()) == 3)


def test_the_old_worker_drains_beside_the_new_one(home, until):
    (home.worker_folder / "linger").touch()
    home.ensure()
    old = home.worker()["pid"]
    home.ensure(LOG_LEVEL="DEBUG")
    until((home.worker_folder / "draining").exists)
    assert set(home.pids("worker")) == {old, home.worker()["pid"]}


async def test_open_runs_keep_a_key_that_is_never_written_down(home):
    home.ensure(ANTHROPIC_API_KEY="sk-secret")
    first = home.worker()
    run = await home.open_run()

    home.ensure()
    assert home.worker() == first
    home.ensure(TAVILY_API_KEY="tvly-secret")
    variables = home.worker()["variables"]
    assert (variables["ANTHROPIC_API_KEY"], variables["TAVILY_API_KEY"]) == (
        "sk-secret",
        "tvly-secret",
    )

    for file in filter(Path.is_file, home.path.rglob("*")):
        assert b"sk-secret" not in file.read_bytes()
    for pid in home.pids():
        assert "sk-secret" not in " ".join(psutil.Process(pid).cmdline())
    assert "ANTHROPIC_API_KEY" not in psutil.Process(*home.pids("server")).environ()

    await run.terminate()
    await home.until_listed(0)
    home.ensure(TAVILY_API_KEY="tvly-secret")
    assert "ANTHROPIC_API_KEY" not in home.worker()["variables"]


def test_the_worker_gets_the_given_settings_and_no_others(home, monkeypatch):
    settings_only = {"LLM_MODEL": "", "TEMPORAL_NAMESPACE": "elsewhere"}
    monkeypatch.setenv("LLM_MODEL", "from-the-environment")
    home.path.mkdir()
    for folder in (Path.cwd(), home.path):
        (folder / ".env").write_text("TAVILY_API_KEY=from-a-file\n")
    home.ensure(**settings_only)
    assert not {"TAVILY_API_KEY", *settings_only} & home.worker()["variables"].keys()


KEY, URL = "OPENAI_API_KEY", "OPENAI_BASE_URL"


@pytest.mark.parametrize(
    ("old", "new", "inherited"),
    [
        ({KEY: "a", "LLM_MODEL": "m"}, {}, {KEY: "a"}),
        ({KEY: "a", URL: "http://one"}, {}, {KEY: "a", URL: "http://one"}),
        ({KEY: "a", URL: "http://one"}, {URL: "http://one"}, {KEY: "a"}),
        ({URL: "http://one"}, {}, {URL: "http://one"}),
        ({KEY: "a", URL: "http://one"}, {KEY: "b"}, {}),
        ({KEY: "a", URL: "http://one"}, {URL: "http://two"}, {}),
        ({KEY: "a"}, {URL: "http://two"}, {}),
    ],
)
def test_a_key_is_inherited_only_for_its_own_server(old, new, inherited):
    assert inheritance(old, new) == inherited
