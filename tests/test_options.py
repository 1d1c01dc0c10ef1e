"""Every field of `Goal` reaches every front end, unless its declaration says that it does not.

A new option needs nothing here, unless no value in `_CANDIDATES` suits it.
"""

import asyncio
import json
import os
import secrets
from contextlib import suppress
from typing import get_args

import httpx
import mcp
import pytest

from doggedly.cli import main
from doggedly.client import Client, DoggedlyError, ErrorKind, Goal, Settings
from doggedly.client.monitors.api import Monitors
from doggedly.core.goal import OPTIONS, parse_goal
from doggedly.evals import evaluation
from doggedly.server.app import build_app
from doggedly.server.gate import API
from doggedly.server.mcp.app import build_server
from doggedly.web.browser import installed_chromium
from tests.server.serving import served

QUESTION = "How?"
_CANDIDATES = {
    bool: [True],
    int: [50, 2],
    float: [0.5],
    str: ["2024", "90s"],
    list[str]: [["a.example"]],
}
# These must name something that exists, or that can be read.
_SAMPLES = {
    "sources": ["https://a.example/"],
    "search": ["arxiv"],
    "model": "none",
    "persona": "concise",
    "prompts": "_goal.md",
}


def sample(name):
    """A valid value that is not the default."""
    if name in _SAMPLES:
        return _SAMPLES[name]
    plain_type = OPTIONS[name].plain_type
    for value in _CANDIDATES.get(plain_type) or get_args(plain_type):
        with suppress(DoggedlyError):
            if goal_with({name: value}) != goal_with({}):
                return value
    raise AssertionError(f"Add a valid value of {name} to _SAMPLES.")


def goal_with(options, question=QUESTION):
    return parse_goal({"question": question, **options})


def offered(*front_ends):
    """A sample of each option that all these front ends take."""
    names = (n for n, each in OPTIONS.items() if each.option.not_in.keys().isdisjoint(front_ends))
    return {name: sample(name) for name in names}


def flag_of(name):
    return "--" + (OPTIONS[name].option.singular or name).replace("_", "-")


def as_text(value):
    return str(value[0] if isinstance(value, list) else value)


def flags(options):
    return [
        flag_of(name) if value is True else f"{flag_of(name)}={as_text(value)}"
        for name, value in options.items()
    ]


@pytest.fixture
def received(monkeypatch):
    """The goals that reach the client or the evaluation, which then go no further."""
    goals = []

    def receive(*given):
        goals.extend(each if isinstance(each, Goal) else parse_goal(each) for each in given)
        raise DoggedlyError(ErrorKind.CONFLICT, "Received.")

    async def start(self, goal, **_):
        receive(goal)

    async def add(self, name, goal, **_):
        receive(goal)

    async def evaluate(wanted, *_):
        receive(*wanted.variants.values())

    monkeypatch.setattr(Client, "start", start)
    monkeypatch.setattr(Monitors, "add", add)
    monkeypatch.setattr(evaluation, "evaluate", evaluate)
    return goals


@pytest.fixture
async def client():
    async with Client(Settings.from_variables(os.environ)) as client:
        yield client


@pytest.mark.parametrize(
    ("command", "front_end"),
    [(["research", QUESTION], "cli"), (["monitor", "add", "m", QUESTION], "monitor")],
)
def test_a_command_takes_each_option(received, command, front_end):
    options = offered("cli", front_end)
    main([*command, *flags(options)])
    assert received == [goal_with(options)]


@pytest.mark.parametrize(
    ("command", "front_end"),
    [
        ("research", "cli"),
        ("eval", "eval"),
        ("monitor add", "monitor"),
        ("monitor edit", "monitor"),
    ],
)
def test_help_explains_the_options_that_a_command_takes(capsys, monkeypatch, command, front_end):
    monkeypatch.setenv("COLUMNS", "400")
    main([*command.split(), "--help"])
    lines = capsys.readouterr().out.splitlines()
    explained = {
        name
        for name, each in OPTIONS.items()
        if any(flag_of(name) in line and each.help in line for line in lines)
    }
    assert explained == offered("cli", front_end).keys()


def test_a_goal_file_takes_each_option(received, tmp_path):
    options = offered() | {"prompts": str(tmp_path)}
    (file := tmp_path / "goal.json").write_text(json.dumps(options))
    main(["research", QUESTION, "--goal", str(file)])
    assert received == [goal_with(options)]


def test_eval_takes_each_option_as_a_flag_and_in_a_variant(received):
    as_flags, in_variant = offered("cli", "eval"), offered("eval")
    main(["eval", *flags(as_flags)])
    main(["eval", "--variant", ",".join(f"{n}={as_text(v)}" for n, v in in_variant.items())])
    assert received == [goal_with(as_flags, "?"), goal_with(in_variant, "?")]


@pytest.mark.parametrize("name", sorted(OPTIONS.keys() - offered("eval")))
def test_eval_says_why_it_refuses_an_option(received, capsys, name):
    assert main(["eval", "--variant", f"{name}={as_text(sample(name))}"]) == 2
    assert OPTIONS[name].option.not_in["eval"] in capsys.readouterr().err


@pytest.mark.parametrize("name", sorted(OPTIONS.keys() - offered("monitor")))
async def test_a_monitor_says_why_it_refuses_an_option(client, name):
    with pytest.raises(DoggedlyError, match=OPTIONS[name].option.not_in["monitor"]):
        await client.monitors.add("m", goal_with({name: sample(name)}), every="1d")


async def test_monitor_edit_sets_and_clears_each_option(lab, monkeypatch, capsys, tmp_path):
    for variable, value in lab.settings.as_variables().items():
        monkeypatch.setenv(variable, value)
    (tmp_path / "_goal.md").write_text("A goal.")
    monitor = f"m-{secrets.token_hex(4)}"
    before = (await lab.client.monitors.add(monitor, QUESTION, every="1d")).goal

    async def edit(*arguments):
        code = await asyncio.to_thread(main, ["monitor", "edit", monitor, *arguments])
        said = capsys.readouterr().err
        assert code == 0, said
        return (await lab.client.monitors.get(monitor)).goal, "new baseline" in said

    for name, value in offered("cli", "monitor").items():
        changes_subject = OPTIONS[name].option.changes == "subject"
        goal, is_new_baseline = await edit(*flags({name: value}))
        assert getattr(goal, name) != getattr(before, name), name
        assert is_new_baseline == changes_subject, name
        assert await edit("--clear", flag_of(name)[2:]) == (before, changes_subject), name


async def test_rest_takes_and_describes_each_option(received, client):
    app, options = build_app(client, token=""), offered()
    transport = httpx.ASGITransport(app)
    async with httpx.AsyncClient(transport=transport, base_url=f"http://127.0.0.1{API}") as api:
        await api.post("/runs", json={"question": QUESTION, **options})
        watched = {"question": QUESTION, **offered("monitor")}
        await api.post("/monitors", json={"name": "m", "every": "1d", "goal": watched})
    assert received == [goal_with(options), parse_goal(watched)]

    described = app.openapi()["components"]["schemas"]["Goal"]["properties"]
    assert all(described[name]["description"] for name in OPTIONS)


async def test_mcp_takes_and_describes_each_option(received, client):
    options = offered("mcp")
    async with mcp.Client(build_server(client)) as assistant:
        await assistant.call_tool("start_research", {"question": QUESTION, **options})
        empty = {"criteria": [], "since": "", "depth": None, "no_memory": False, "budget": 0}
        await assistant.call_tool("start_research", {"question": QUESTION, **empty})
        tools = {tool.name: tool for tool in (await assistant.list_tools()).tools}
    assert received == [goal_with(options), goal_with({"budget": 0})]

    described = tools["start_research"].input_schema["properties"]
    assert all(described[name]["description"] == OPTIONS[name].help for name in options)


@pytest.mark.parametrize(
    "name",
    ["share_private", "recall_private", "collection", "search", "model", "persona", "prompts"],
)
async def test_mcp_lets_no_model_decide_what_is_read_or_who_sees_it(received, client, name):
    async with mcp.Client(build_server(client)) as assistant:
        result = await assistant.call_tool("start_research", {"question": "?", name: sample(name)})
    assert f"no argument '{name}'" in result.content[0].text and not received


@pytest.mark.skipif(not installed_chromium(), reason="needs a Chromium on PATH")
@pytest.mark.parametrize(
    ("path", "button", "front_end"),
    [("/", "Start research", "web"), ("/new-monitor", "Add monitor", "monitor")],
)
async def test_a_web_form_takes_each_option(lab, received, path, button, front_end):
    from tests.server.browsing import browsing, press, write

    options = offered("web", front_end)
    async with served(lab) as api, browsing(api, expected=["409"]) as page:
        await page.goto(path)
        await write(page, "Question", QUESTION)
        await page.get_by_text("More options").click()
        if front_end == "monitor":
            await write(page, "Name", "m")
        for name, value in options.items():
            control = page.locator(f"[name={name}]")
            kind = await control.first.evaluate("control => control.type")
            if kind == "checkbox":
                ticked = "on" if value is True else as_text(value)
                await page.locator(f"[name={name}][value={ticked}]").check()
            elif kind == "select-one":
                await control.select_option(value)
            else:
                await control.fill(as_text(value))
        for name in OPTIONS.keys() - options:
            assert not await page.locator(f"[name={name}]").count()
        await press(page, button)
        await page.get_by_text("Received.").wait_for()
    assert received == [goal_with(options)]
