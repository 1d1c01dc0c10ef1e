"""`client.monitors` and `doggedly monitor`, against real Temporal Schedules."""

import asyncio
import json
import secrets
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from structlog.testing import capture_logs
from temporalio.client import (
    ScheduleIntervalSpec,
    ScheduleOverlapPolicy,
    ScheduleSpec,
    ScheduleUpdate,
)
from temporalio.service import RPCError

from doggedly.cli import main
from doggedly.client import DoggedlyError, ErrorKind
from doggedly.client.gateway import TemporalGateway
from doggedly.client.monitors import check_waiting
from doggedly.client.monitors.schedules import MonitorSchedule
from testkit.pages import ANSWER, QUESTION, write_folder


@pytest.fixture
async def name(lab):
    """Every lab shares the server, so the name is new and its schedule is deleted."""
    name = f"m-{secrets.token_hex(4)}"
    yield name
    await MonitorSchedule(lab.temporal, name).delete()


@pytest.fixture
def schedule(lab, name):
    return lab.temporal.get_schedule_handle(f"monitor-{name}")


@pytest.fixture
def cli(lab, monkeypatch, capsys):
    for variable, value in lab.settings.as_variables().items():
        monkeypatch.setenv(variable, value)

    async def run(*arguments):
        capsys.readouterr()
        with capture_logs():  # the lab's worker would log to stdout
            code = await asyncio.to_thread(main, ["monitor", *map(str, arguments)])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


async def test_an_interval_counts_from_now_and_bounds_the_month(lab, name, schedule):
    before = datetime.now(UTC).replace(microsecond=0)
    added = await lab.client.monitors.add(name, {"question": QUESTION, "budget": 0.5}, every="1w")
    first, second, _ = added.next_times
    week = timedelta(weeks=1)
    assert before <= first - week <= datetime.now(UTC) and second - first == week
    assert (added.cadence, added.most_per_month_usd, added.latest_check) == ("every 1w", 2.5, None)
    policy = (await schedule.describe()).schedule.policy
    assert policy.overlap == ScheduleOverlapPolicy.BUFFER_ALL
    assert week < policy.catchup_window < 2 * week
    assert (await lab.client.monitors.edit(name, every="1h")).most_per_month_usd == 10


async def test_a_cron_line_fires_in_its_zone_and_its_window_spans_the_weekend(lab, name, schedule):
    monitors, goal = lab.client.monitors, {"question": QUESTION, "budget": 0.1}
    added = await monitors.add(name, goal, cron="30 9 * * MON-FRI", time_zone="Asia/Tokyo")
    assert (added.cadence, added.most_per_month_usd) == ("cron 30 9 * * 1-5", 2.3)
    assert {f"{t.astimezone(ZoneInfo('Asia/Tokyo')):%H:%M}" for t in added.next_times} == {"09:30"}
    assert (await schedule.describe()).schedule.policy.catchup_window.days == 3
    moved = await monitors.edit(name, time_zone="UTC")
    assert ({f"{t:%H:%M}" for t in moved.next_times}, moved.new_baseline) == ({"09:30"}, False)


async def test_bad_input_creates_nothing(lab, name, schedule):
    for goal, options, words in [
        ({}, {"cron": "61 * * * *"}, "not a valid cron line"),
        ({}, {"cron": "tomorrow"}, "not a valid cron line"),
        ({}, {"cron": "0 0 30 2 *"}, "never fires"),
        ({}, {"cron": "@daily", "every": "1d"}, "not both"),
        ({}, {}, "needs a schedule"),
        ({}, {"every": "6"}, "like 30m"),
        ({}, {"every": "0s"}, "between"),
        ({}, {"every": "1d", "time_zone": "Mars/Olympus"}, "IANA"),
        ({}, {"every": "1d", "email": "nobody"}, "not an e-mail address"),
        ({}, {"every": "1d", "webhook_secret": "s"}, "no webhook"),
        ({}, {"every": "1d", "evry": "1d"}, "no option 'evry'"),
        ({"review_plan": True}, {"every": "1d"}, "never waits for a person"),
        ({"follows": "a-run"}, {"every": "1d"}, "its own baseline"),
    ]:
        with pytest.raises(DoggedlyError, match=words) as caught:
            await lab.client.monitors.add(name, {"question": QUESTION, **goal}, **options)
        assert caught.value.kind == ErrorKind.USAGE
    assert await lab.client.monitors.list() == []
    with pytest.raises(RPCError):
        await schedule.describe()

    await lab.client.monitors.add(name, QUESTION, every="1d")
    with pytest.raises(DoggedlyError, match="already a monitor"):
        await lab.client.monitors.add(name, "Another?", every="2d")
    with pytest.raises(DoggedlyError, match="never fires"):
        await lab.client.monitors.edit(name, "Another?", cron="0 0 30 2 *")
    [kept] = await lab.client.monitors.list()
    assert (kept.goal.question, kept.cadence) == (QUESTION, "every 1d")


async def test_what_is_done_in_temporal_shows_and_a_deleted_schedule_is_mended(cli, name, schedule):
    await cli("add", name, QUESTION, "--every", "1d")
    spec = ScheduleSpec(intervals=[ScheduleIntervalSpec(timedelta(hours=3))])
    await schedule.update(lambda now: ScheduleUpdate(replace(now.description.schedule, spec=spec)))
    await schedule.pause()
    assert "paused  every 3h" in (await cli("list")).out
    assert json.loads((await cli("edit", name, "--every", "2d", "--json")).out)["paused"]
    assert len(json.loads((await cli("resume", name, "--json")).out)["next_times"]) == 3

    await schedule.delete()
    assert "schedule deleted" in (await cli("list")).out
    assert "was deleted in Temporal" in (await cli("run", name)).err
    assert "every 2h" in (await cli("edit", name, "--every", "2h")).out
    assert (await cli("remove", name)).code == 0
    assert (await cli("list", "--json")).out == "[]\n"


async def test_an_edit_changes_only_what_is_given_and_secrets_show_once(lab, cli, name, tmp_path):
    hook = f"{lab.variables['TAVILY_BASE_URL']}/private-path"
    flags = ("--every", "1d", "--since", "2024", "--digest", "daily", "--markdown", "changes")
    added = await cli("add", name, QUESTION, *flags, "--persona", "concise", "--webhook", hook)
    assert added.out.count("whsec_") == 1 and "at most $10.00 a month" in added.out
    assert "baseline" in added.err and "reboot" in added.err
    before = await lab.client.monitors.get(name)

    (tmp_path / "goal.yaml").write_text("budget: 0.25")
    edited = await cli("edit", name, "--goal", "goal.yaml", "--webhook", f"{hook}/2")
    after = await lab.client.monitors.get(name)
    assert after.goal == before.goal.model_copy(update={"budget": 0.25}) and not edited.err
    assert (after.targets, after.digest) == (before.targets, "daily")
    shown = edited.out + (await cli("show", name, "--json")).out
    assert "whsec_" not in shown and "private-path" not in shown

    cleared = await cli("edit", name, "--clear=webhook", "--clear=digest", "--clear=since")
    after = await lab.client.monitors.get(name)
    assert (after.targets, after.digest, after.goal.since) == (before.targets[1:], None, None)
    assert "new baseline" in cleared.err


async def test_run_takes_the_baseline_then_reports_a_change(lab, cli, name, tmp_path):
    write_folder(tmp_path / "notes")
    await lab.start_worker()
    flags = ("--source", "notes", "--model", "none", "--every", "1d", "--markdown", "changes")
    await cli("add", name, QUESTION, *flags)
    await cli("pause", name)
    assert "no report yet" in (await cli("show", name, "--report")).err
    first = await cli("run", name, "--json")
    assert (first.code, json.loads(first.out)["state"]) == (0, "baseline")
    assert ANSWER in (await cli("show", name, "--report")).out

    for file in (tmp_path / "notes").iterdir():
        file.write_text(file.read_text().replace("240", "310"))
    second = await cli("run", name)
    assert second.code == 0 and "310 megawatts" in second.out
    assert list((tmp_path / "changes").rglob("*.md"))
    assert (await cli("show", name, "--check", 2)).out == second.out
    assert "sent" in (await cli("show", name)).out


async def test_run_notices_what_keeps_its_check_from_coming(lab, name, monkeypatch):
    monkeypatch.setattr(check_waiting, "_BLOCKER_CHECK_SECONDS", 0.1)
    monitors, schedule = lab.client.monitors, MonitorSchedule(lab.temporal, name)
    await monitors.add(name, QUESTION, every="1d")
    problem = None

    async def worker_problem(_):
        """Temporal remembers the workers of earlier tests."""
        return problem

    async def started():
        waiting = asyncio.create_task(monitors.run(name))
        async with asyncio.timeout(30):
            while not (ids := await schedule.running()):
                await asyncio.sleep(0.05)
        return waiting, lab.temporal.get_workflow_handle(ids.pop())

    monkeypatch.setattr(TemporalGateway, "worker_problem", worker_problem)
    waiting, workflow = await started()
    await workflow.terminate()
    with pytest.raises(DoggedlyError, match="terminated"):
        await waiting

    waiting, workflow = await started()
    await monitors.remove(name)
    with pytest.raises(DoggedlyError, match="was removed"):
        await waiting
    assert (await workflow.describe()).status.name == "TERMINATED"

    await monitors.add(name, QUESTION, every="1d")
    problem = "No worker is running."
    with pytest.raises(DoggedlyError, match="No worker"):
        await monitors.run(name)
