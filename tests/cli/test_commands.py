import json
import re
import shlex
import sys
from types import SimpleNamespace

import pytest

from doggedly.cli import build_app
from doggedly.cli.commands import memory, monitor
from doggedly.core.errors import ErrorKind
from doggedly.core.status import Problem, Spend, Status
from tests.cli.fake_client import FINISHED, status

FAMILIES = {"memory": memory, "monitor": monitor}
COMMANDS = [name for name in build_app() if not name.startswith("-") and name not in FAMILIES]
COMMANDS += [f"{word} {name}" for word, module in FAMILIES.items() for name in module.COMMANDS]


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("pause heat", ("pause", "heat")),
        ("resume heat", ("resume", "heat")),
        ("finish heat", ("finish", "heat")),
        ("cancel heat", ("cancel", "heat")),
        ("budget heat 2.5", ("set_budget", "heat", 2.5)),
        ("redirect heat 'on cost'", ("redirect", "heat", "on cost", (), ())),
        (
            "redirect heat --ban a.example --source b",
            ("redirect", "heat", "", ("a.example",), ("b",)),
        ),
    ],
)
def test_steering_calls_the_client_and_prints_the_state(cli, client, line, call):
    result = cli(*shlex.split(line))
    assert (result.code, client.calls) == (0, [call])
    assert result.out.startswith("heat: ")
    assert Status.model_validate_json(cli(*shlex.split(line), "--json").out).id == "heat"


def test_show_asks_for_a_version(cli, client):
    assert cli("show", "heat", "--version", "1").code == 0
    assert client.calls == [("report", "heat", 1)]


def test_status_shows_spend_notices_and_the_problem(cli, client):
    spend = Spend(
        step="plan",
        model="claude-test",
        calls=2,
        input_tokens=1200,
        output_tokens=30,
        cost_usd=0.02,
    )
    problem = Problem(kind=ErrorKind.CREDENTIALS, cause="The key ran out.", fix="Top it up.")
    run = {"state": "paused", "spend": [spend], "notices": ["Ignored a signal."]}
    client.script = [run | {"problem": problem, "plan": ["Read"], "question": "[b]\x1b]0;x\a\nwhy"}]
    shown = " ".join(cli("status", "heat").out.split())
    for text in ("plan claude-test 2 1,200 30 $0.02", "Note: Ignored a signal.", "1. Read"):
        assert text in shown
    for text in ("The key ran out.", "Top it up.", "doggedly resume heat", "[b]]0;x why"):
        assert text in shown
    assert Status.model_validate_json(cli("status", "heat", "--json").out) == status(
        **client.script[0]
    )


def test_list_has_a_line_for_each_run(cli, client):
    client.script = [FINISHED | {"id": "first", "question": "long\n" * 99}, {"id": "second"}]
    lines = cli("list").out.splitlines()
    assert [line.split()[:2] for line in lines[1:]] == [
        ["first", "finished"],
        ["second", "running"],
    ]
    assert [run["id"] for run in json.loads(cli("list", "--limit", 1, "--json").out)] == ["first"]


def test_an_empty_list_keeps_stdout_clean(cli, client):
    client.script = []
    assert (cli("list").out, cli("list", "--json").out) == ("", "[]\n")


@pytest.mark.parametrize(("ok", "code"), [(True, 0), (False, 1)])
def test_doctor_fails_when_a_check_does(cli, monkeypatch, ok, code):
    check = {"name": "Model", "ok": ok, "detail": "No key.", "fix": "Set one."}

    async def examine(settings):
        return [SimpleNamespace(**check)]

    monkeypatch.setitem(sys.modules, "doggedly.local.doctor", SimpleNamespace(examine=examine))
    result = cli("doctor")
    assert (result.code, "FAIL" in result.out, "Set one." in result.out) == (code, not ok, True)
    assert json.loads(cli("doctor", "--json").out) == {"ok": ok, "checks": [check]}


@pytest.mark.parametrize("stopped", [True, False])
def test_down_says_whether_anything_ran(cli, monkeypatch, stopped):
    stack = SimpleNamespace(stop_stack=lambda settings: stopped)
    monkeypatch.setitem(sys.modules, "doggedly.local.stack", stack)
    assert ("not running" in cli("down").out) != stopped
    assert json.loads(cli("down", "--json").out) == {"stopped": stopped}


@pytest.mark.parametrize(("cluster", "address"), [("", "127.0.0.1:9"), ("127.0.0.1:9", None)])
def test_a_worker_joins_the_embedded_stack_unless_given_a_cluster(
    cli, monkeypatch, cluster, address
):
    served = []

    async def serve(settings, address=None):
        served.append(address)

    def ensure_stack(settings, *, adopt_settings):
        assert adopt_settings
        return SimpleNamespace(address="127.0.0.1:9")

    monkeypatch.setenv("TEMPORAL_ADDRESS", cluster)
    monkeypatch.setitem(sys.modules, "doggedly.worker", SimpleNamespace(serve=serve))
    stack = SimpleNamespace(ensure_stack=ensure_stack)
    monkeypatch.setitem(sys.modules, "doggedly.local.stack", stack)
    assert (cli("worker").code, served) == (0, [address])


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_json(cli, command):
    flags = set(re.findall(r"--[a-z-]+", cli(*command.split(), "--help").out))
    assert "--json" in flags or command == "mcp"  # its stdout belongs to the protocol
