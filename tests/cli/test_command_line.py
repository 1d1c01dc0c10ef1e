"""The real command, in a process of its own, on the real embedded stack."""

import json
import os
import subprocess
import sys

import pytest

from doggedly.local import processes
from doggedly.local.server import free_port
from doggedly.local.stack import stop_stack
from doggedly.local.state import StackFolder, State
from doggedly.settings import Settings
from testkit.pages import ANSWER, QUESTION, write_folder
from testkit.standins.models import ModelServer
from testkit.standins.researcher import Researcher


def doggedly(*arguments, code=0):
    command = [sys.executable, "-m", "doggedly", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def status_once(run_id, condition):
    for _ in range(60):
        if condition(status := json.loads(doggedly("status", run_id, "--json").stdout)):
            return status
    raise AssertionError(status)


@pytest.fixture
def stack(temporal_binary):
    settings = Settings.from_variables(os.environ)
    folder = StackFolder(settings.doggedly_home / "stack")
    folder.path.mkdir()
    # The usual ports may belong to the developer's own stack.
    folder.write(State(port=free_port(), ui_port=free_port()))
    yield folder
    stop_stack(settings)


def test_a_first_session_from_research_to_down(stack, tmp_path):
    write_folder(tmp_path / "notes")
    research = ("research", QUESTION, "--source", "notes")

    first = doggedly(*research, "--id", "first")
    assert first.stdout.startswith("# ") and ANSWER in first.stdout
    assert "/workflows/first" in first.stderr
    text = doggedly(*research, "--format", "text").stdout
    assert ANSWER in text and not text.startswith("# ")
    empty = doggedly("research", "Who bred zebras?", "--source", "notes", "--json", code=3)
    assert json.loads(empty.stdout)["status"] == "no_evidence"

    run_id = doggedly(*research, "--detach").stdout.strip()
    report = json.loads(doggedly("watch", run_id, "--format", "json").stdout)
    assert (report["id"], report["status"], report["answer"]) == (run_id, "complete", ANSWER)
    assert json.loads(doggedly("status", run_id, "--json").stdout)["state"] == "finished"
    assert "in use" in doggedly(*research, "--id", "first", code=2).stderr
    assert json.loads(doggedly("doctor", "--json").stdout)["ok"]
    log = (stack.path.parent / "logs" / "runs.jsonl").read_text()
    assert f'"run_id": "{run_id}"' in log

    assert "Stopped" in doggedly("down").stdout
    listed = json.loads(doggedly("list", "--json").stdout)
    assert (len(listed), listed[0]["id"], listed[-1]["id"]) == (4, run_id, "first")
    assert doggedly("show", "first").stdout == first.stdout
    assert not any(processes.find(stack, role) for role in ("supervisor", "server", "worker"))


@pytest.mark.slow
def test_a_wrong_key_is_named_and_a_corrected_one_is_taken_up(stack, tmp_path, monkeypatch):
    research = ("research", QUESTION, "--source", write_folder(tmp_path / "notes"), "--json")
    with ModelServer(Researcher()) as model:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-mistyped-key")
        refused = doggedly(*research, code=1)
        monkeypatch.setenv("ANTHROPIC_API_KEY", model.key)
        report = json.loads(doggedly(*research).stdout)

    assert "ANTHROPIC_API_KEY" in refused.stderr.splitlines()[-1]
    assert json.loads(refused.stdout)["error"]["kind"] == "credentials"
    assert (report["answer"], report["model"]) == (ANSWER, "claude-sonnet-5-6")


def test_an_unrelated_command_changes_nothing_of_an_open_run(stack, tmp_path, monkeypatch):
    notes = ("--source", write_folder(tmp_path / "notes"))
    unrelated = ("research", QUESTION, *notes, "--model", "none", "--no-memory")
    with ModelServer(Researcher()) as own, ModelServer(Researcher()) as other:
        for name, value in own.variables.items():
            monkeypatch.setenv(name, value)
        login = ("--source", "http://bob:hunter2@127.0.0.1:9/gone")
        doggedly("research", QUESTION, *notes, *login, "--id", "a", "--review-plan", "--detach")
        status_once("a", lambda run: run["state"] == "paused")

        with monkeypatch.context() as shell:
            shell.setenv("DOGGEDLY_DATABASE_URL", f"sqlite:///{tmp_path}/other.db")
            assert "for the run a, so it cannot change" in doggedly(*unrelated, code=1).stderr
            doggedly("down")
            assert "for the run a, so it cannot change" in doggedly(*unrelated, code=1).stderr

        with monkeypatch.context() as shell:
            shell.setenv("ANTHROPIC_BASE_URL", other.url)
            doggedly(*unrelated)
            doggedly("resume", "a")
            problem = status_once("a", lambda run: run["problem"])["problem"]
            assert f"ANTHROPIC_BASE_URL={own.url}" in problem["fix"]

        doggedly("resume", "a")
        assert ANSWER in doggedly("watch", "a").stdout
        assert other.requests == []

    monkeypatch.setenv("DOGGEDLY_DATABASE_URL", f"sqlite:///{tmp_path}/other.db")
    assert ANSWER in doggedly(*unrelated).stdout
    doggedly("down")
    files = [path for path in stack.path.parent.rglob("*") if path.is_file()]
    assert [path.name for path in files if b"hunter2" in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["research", " "], 2, "question is empty"),
        (["research", QUESTION, "--source", "nowhere"], 2, "nowhere"),
        (["research", "--goal", "broken.yaml"], 2, "broken.yaml"),
        (["research", QUESTION, "--model", "gpt"], 2, "not a model name"),
        (["research", QUESTION, "--model", "claude-sonnet-5-6"], 1, "ANTHROPIC_API_KEY"),
        (["status", "nobody"], 1, "no run 'nobody'"),
    ],
)
def test_bad_input_gets_one_line_and_starts_nothing(stack, tmp_path, arguments, code, cause):
    (tmp_path / "broken.yaml").write_text("question: [unclosed")
    done = doggedly(*arguments, code=code)

    (line,) = done.stderr.splitlines()
    assert cause in line and done.stdout == ""
    assert not processes.find(stack, "supervisor")
