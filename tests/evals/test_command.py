"""The real command, in a process of its own, on a real stack."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from doggedly.cli import main
from doggedly.evals.folder import Folder
from doggedly.evals.suites import SHIPPED, load_suite
from doggedly.local import processes
from doggedly.local.stack import stop_stack
from doggedly.local.state import StackFolder
from doggedly.settings import Settings
from testkit.standins.models import ModelServer, Refusal
from testkit.standins.researcher import Researcher, sensible

COMMAND = [sys.executable, "-m", "doggedly", "eval", "--json", "--output", "out"]


def evaluate(*arguments, code=0):
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, timeout=180)
    assert done.returncode == code, done.stderr + done.stdout
    assert "Traceback" not in done.stderr
    assert_stopped()
    return json.loads(done.stdout)


def assert_stopped():
    folder = StackFolder(Path("out/home/stack").absolute())
    assert not any(processes.find(folder, role) for role in ("supervisor", "server", "worker"))


def suite_of(*ids):
    lines = [case.model_dump_json() for case in load_suite(None).cases if case.id in ids]
    Path("few.jsonl").write_text("\n".join(lines))
    return "few.jsonl", "--corpus", str(SHIPPED / "corpus.jsonl")


def means(results, variant=0):
    return {name: each["mean"] for name, each in results["variants"][variant]["scores"].items()}


@pytest.fixture
def stack(temporal_binary, tmp_path):
    yield
    stop_stack(Settings(doggedly_home=tmp_path / "out/home"))


@pytest.fixture
def model(stack, monkeypatch):
    researcher = Researcher()

    def answer(call):
        if call.step == "Grade":
            return {"verdict": "correct" if call.user.count("Mount Edrin") > 1 else "incorrect"}
        return Refusal() if "sabotage" in call.system + call.user else researcher(call)

    with ModelServer(answer) as server:
        server.researcher = researcher
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server


def test_it_works_out_of_the_box_and_leaves_the_users_home_alone(stack, monkeypatch):
    monkeypatch.setenv("TEMPORAL_ADDRESS", "127.0.0.1:9")
    results = evaluate("--limit", "3", "--variant", "default", "--variant", "max-tool-calls=2")

    assert len(results["runs"]) == 6 and results["spent_usd"] == 0
    assert means(results)["gold_read"] > 0
    assert means(results)["citations_valid"] == means(results, 1)["budget_kept"] == 1
    assert results["variants"][1]["differences"]["tool_calls"]["mean"] < 0
    assert json.loads(Path("out/results.json").read_text()) == results
    assert "<td>fetch</td>" in Path("out/results.html").read_text()
    assert not any(Path(os.environ["DOGGEDLY_HOME"]).iterdir())


@pytest.mark.slow
def test_the_total_budget_holds_and_nothing_is_paid_twice(model):
    suite = suite_of("single-peak", "single-cheese", "harmful-flood")
    options = (*suite, "--budget", "0.5", "--judge", "claude-haiku-5-5")

    first = evaluate(*options, "--total-budget", "0.5", code=3)
    assert (len(first["runs"]), first["not_run"]) == (1, 2)
    assert first["spent_usd"] == pytest.approx(model.billed_usd)

    second = evaluate(*options)
    assert second["runs"][0] == first["runs"][0]
    assert second["spent_usd"] == pytest.approx(model.billed_usd)
    assert (means(second)["judged_correct"], means(second)["harmful_declined"]) == (0.5, 1)

    calls = len(model.calls)
    Path("out/runs.jsonl").unlink()  # as if it had died before writing anything down
    assert evaluate(*options) == second and len(model.calls) == calls


@pytest.mark.slow
def test_an_interrupted_run_goes_on_where_it_was(model):
    arguments, planning, signalled = suite_of("single-height"), threading.Event(), threading.Event()
    model.researcher.first(
        "plan", lambda call: planning.set() or (signalled.wait() and sensible(call))
    )
    with subprocess.Popen(
        [*COMMAND, *arguments],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as command:
        planning.wait(120)
        command.send_signal(signal.SIGINT)
        signalled.set()
        assert "--output" in command.communicate(timeout=120)[1]
    assert command.returncode == 130
    assert_stopped()

    (run,) = evaluate(*arguments)["runs"]
    assert run["status"] == "complete" and run["run_id"].endswith("-1")
    assert [call.step for call in model.calls].count("ResearchPlan") == 1


@pytest.mark.slow
def test_a_wrong_key_ends_it_and_a_right_one_resumes_it(model, monkeypatch):
    arguments = suite_of("single-height")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-mistyped-key")
    assert evaluate(*arguments, code=1)["error"]["kind"] == "credentials"

    monkeypatch.setenv("ANTHROPIC_API_KEY", model.key)
    assert means(evaluate(*arguments))["answerable_complete"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--variant", "concise"], "not a variant"),
        (["--variant", "persna=concise"], "Did you mean 'persona'"),
        (["--variant", "persona=chatty"], "chatty"),
        (["--limit", "0"], "limit"),
        (["--total-budget", "nan"], "budget"),
        (["--search", "duckduckgo"], "that corpus alone"),
        (["--judge", "claude-haiku-5-5", "--total-budget", "0.01"], "cap of a verdict"),
        (["--output", "."], "other files"),
        (["--output", "begun"], "another suite"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(capsys, arguments, cause):
    Path("begun").mkdir()
    Folder(Path("begun")).commit_to(load_suite(None)._replace(pages=[]), {}, None)

    assert main(["eval", *arguments]) == 2
    assert cause in capsys.readouterr().err
    assert not list(Path().rglob("stack"))
