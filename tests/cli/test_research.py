import json
import os
import shlex
from pathlib import Path

import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal
from doggedly.core.status import Problem
from doggedly.reports import render
from tests.cli.fake_client import FINISHED, REVIEW
from tests.reports.samples import report

BAD_KEY = Problem(kind=ErrorKind.CREDENTIALS, cause="The key was refused.", fix="Set another.")


def test_the_report_goes_to_stdout_and_progress_to_stderr(cli, client):
    acting = {"phase": "acting", "step": "search: \x1b[31mfrost", "notices": ["No key."]}
    client.script = [acting | {"sources": 1, "facts": 3}, acting | {"facts": 4}, FINISHED]
    result = cli("research", "How?")
    assert (result.code, result.out) == (0, render(report(), "markdown"))
    assert result.err.splitlines() == [
        "Run heat",
        "Temporal UI: http://127.0.0.1:9/heat",
        "Note: No key.",
        "acting: search: frost (1 source, 3 facts, $0.00 of $1.00)",
    ]


def test_flags_are_read_into_a_goal(cli, client):
    flags = """--criterion 'a, b' --criterion '["c"]' --constraint none --source docs
        --search tavily --model none --depth deep --budget 0 --max-sources 1 --max-iterations 2
        --max-tool-calls 3 --max-tokens 4 --max-time 2m --review-plan --id mine
        --since 2020 --until 2024-02 --include-domain a.example --exclude-domain b.example
        --persona concise --prompts mine --no-memory --words 500
        --max-age 1d --collection work --recall-private --share-private"""
    assert cli("research", "How?", *shlex.split(flags)).code == 0
    [(_, goal, id)] = client.calls
    assert id == "mine"
    assert goal == Goal(
        question="How?",
        criteria=("a, b", '["c"]'),
        constraints="none",
        sources="docs",
        search="tavily",
        max_age="1d",
        collection="work",
        recall_private=True,
        share_private=True,
        since="2020-01-01",
        until="2024-02-29",
        include_domains="a.example",
        exclude_domains="b.example",
        persona="concise",
        prompts="mine",
        no_memory=True,
        model="none",
        depth="deep",
        words=500,
        budget=0,
        max_sources=1,
        max_iterations=2,
        max_tool_calls=3,
        max_tokens=4,
        max_time=120,
        review_plan=True,
    )


def test_indexing_takes_a_few_lines(cli):
    lines = cli("research", "How?", "--source", "docs").err.splitlines()
    assert len(lines) < 15
    assert "indexing: 500 of 500 files" in lines


@pytest.mark.parametrize("command", ["research", "watch", "show"])
@pytest.mark.parametrize("outcome", ["partial", "no_evidence", "declined"])
def test_a_report_that_is_not_complete_exits_3(cli, client, command, outcome):
    client.stored = report(status=outcome)
    result = cli(command, "heat", "--json")
    assert (result.code, json.loads(result.out)["status"]) == (3, outcome)


def test_detach_prints_only_the_id(cli):
    result = cli("research", "How?", "--detach")
    assert (result.code, result.out) == (0, "heat\n")
    assert json.loads(cli("research", "How?", "--detach", "--json").out)["state"] == "running"


def test_a_run_that_pauses_itself_ends_the_command_and_says_why(cli, client):
    paused = {"state": "paused", "problem": BAD_KEY}
    client.script = [paused, paused | {"facts": 1}, FINISHED]
    result = cli("watch", "heat")
    assert result.code == 1
    assert result.err.endswith("Paused.\nError: The key was refused. Set another.\n")


def test_without_a_terminal_a_plan_is_printed_and_waited_on(cli, client):
    client.script = [REVIEW | {"plan": ["Read"]}, REVIEW | {"plan": ["Compare"]}, FINISHED]
    result = cli("watch", "heat")
    assert (result.code, client.calls) == (0, [])
    for text in ("1. Read", "1. Compare", "doggedly resume heat", "doggedly redirect heat"):
        assert text in result.err


def test_a_failed_run_exits_1(cli, client):
    client.script = [{"state": "failed", "problem": BAD_KEY}]
    result = cli("research", "How?", "--json")
    assert (result.code, json.loads(result.out)) == (1, {"error": BAD_KEY.model_dump()})
    assert result.err.endswith("Error: The key was refused. Set another.\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("research", "question is empty"),
        ("research ' '", "question is empty"),
        ("research how do I", "in quotes"),
        ("research q --depth huge", "not a valid depth"),
        ("research q --budget -1", "not a valid budget"),
        ("research q --budget nan", "not a valid budget"),
        ("research q --budget lots", "--budget"),
        ("research q --max-time soon", "90s"),
        ("research q --sorce docs", "--source"),
        ("research q --goal absent.yaml", "absent.yaml"),
        ("research q --format odt", "odt"),
        ("research q -o absent/report.md", "absent/report.md"),
        ("research q -o .", "folder"),
        ("research q --detach -o report.md", "--detach"),
        ("reserch q", "research"),
        ("status", "ID"),
        ("show heat --version 0", "--version"),
        ("list --limit 0", "--limit"),
    ],
)
def test_bad_input_is_one_line_and_starts_nothing(cli, client, line, cause):
    plain, as_json = cli(*shlex.split(line)), cli(*shlex.split(line), "--json")
    assert (plain.code, plain.out, plain.err.count("\n"), client.calls) == (2, "", 1, [])
    assert cause in plain.err
    assert (as_json.code, json.loads(as_json.out)["error"]["kind"]) == (2, "usage")


def test_json_does_not_share_stdout_with_another_format(cli):
    assert cli("show", "heat", "--json", "--format", "text").code == 2


@pytest.mark.parametrize(
    ("error", "kind"),
    [(DoggedlyError(ErrorKind.NOT_FOUND, "No run."), "not_found"), (KeyError("x"), "internal")],
)
def test_failures_have_a_kind_and_no_traceback(cli, client, error, kind):
    client.error = error
    result = cli("status", "heat", "--json")
    assert (result.code, json.loads(result.out)["error"]["kind"]) == (1, kind)
    assert "Traceback" not in result.err


@pytest.mark.parametrize(
    ("arguments", "format"),
    [
        (["r.md"], "markdown"),
        (["r.TXT"], "text"),
        (["r.json"], "json"),
        (["r"], "markdown"),
        (["r.md", "--format", "text"], "text"),
    ],
)
def test_the_extension_chooses_the_format(cli, arguments, format):
    assert cli("research", "How?", "-o", *arguments).out == ""
    assert Path(arguments[0]).read_text() == render(report(), format)
    assert [path.name for path in Path().iterdir()] == [arguments[0]]


def test_json_goes_to_stdout_beside_a_file(cli):
    assert json.loads(cli("show", "heat", "-o", "r.md", "--json").out)["id"] == "heat"
    assert Path("r.md").read_text().startswith("# How")


def test_a_redirected_descriptor_is_appended_to(cli):
    with Path("log").open("a") as log:
        print("before", file=log, flush=True)
        cli("show", "heat", "-o", f"/dev/fd/{log.fileno()}")
    assert Path("log").read_text().startswith("before\n# How")


def test_writing_keeps_a_link_and_the_files_mode(cli):
    Path("real.md").touch(mode=0o600)
    Path("link.md").symlink_to("real.md")
    cli("show", "heat", "-o", "link.md")
    assert Path("real.md").read_text().startswith("# How")
    assert Path("real.md").stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_not_replaced(cli):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    cli("show", "heat", "-o", "pipe")
    assert os.read(reader, 5) == b"# How"
    os.close(reader)


def test_a_failed_write_keeps_the_old_file_and_says_where_the_report_is(cli, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    Path("r.md").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    result = cli("research", "How?", "-o", "r.md")
    assert result.code == 1
    assert "doggedly show heat" in result.err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("r.md", "old")]


def test_a_follow_up_prints_its_report(cli, client):
    result = cli("ask", "heat", "And in frost?", "--budget", "2")
    assert client.calls[0] == ("ask", "heat", "And in frost?", 2)
    assert (result.code, result.out) == (0, cli("show", "heat").out)
