"""What a monitor's checks report, and what they cost."""

import asyncio

import pytest

from doggedly.client import ErrorKind
from doggedly.worker import running_worker
from testkit.pages import ANSWER, PAGES, write_folder
from testkit.standins.models import Fault
from testkit.standins.receivers import WebhookReceiver
from testkit.standins.server import Response
from testkit.standins.web import Page, html_response
from tests.workflows.monitor.watching import REVISED, Watch, eventually, told

EXTRACTIVE = {"model": "none"}
NEWS = "An upgrade will let the Skerry tidal barrage produce power at neap tides too."


@pytest.fixture
def watch(lab):
    return Watch(lab)


async def test_an_unchanged_web_costs_no_model_call_and_sends_nothing(lab, watch):
    def revalidating(request):
        if request.path == "/output" and request.headers["If-None-Match"] == '"1"':
            return Response(304)
        return None

    page = html_response(PAGES["/output"].html)
    lab.web.pages["/output"] = Response(200, page.body, {**page.headers, "ETag": '"1"'})
    lab.web.intercept = revalidating
    with WebhookReceiver() as receiver:
        baseline = await watch.begin({"sources": [f"{lab.web.url}/output"]}, webhook=receiver.url)
        calls = len(lab.model.calls)
        check = await watch.check()
    assert (baseline.state, check.state, check.report_id) == ("baseline", "unchanged", baseline.id)
    assert calls == len(lab.model.calls) > 0 and not receiver.requests
    assert lab.web.requests[-1].headers["If-None-Match"] == '"1"'


@pytest.mark.parametrize("goal", [EXTRACTIVE, {}], ids=["extractive", "model"])
async def test_a_revision_is_told_once_and_an_outage_is_no_withdrawal(lab, watch, goal):
    await watch.begin(goal)
    watch.publish(REVISED)
    check = await watch.check()
    assert told(check) == [("revised", ANSWER, REVISED)]
    assert check.changes[0].importance == "high"
    assert "310" in (await lab.result(check.report_id)).answer
    assert len(lab.calls("compare")) == (0 if goal else 1)

    lab.web.pages["/output"] = Response(403)
    check = await watch.check()
    assert (check.state, check.coverage.down) == ("unchanged", 1) and "/output" in check.gaps[0]

    del lab.web.pages["/output"]
    assert told(await watch.check())[0] == ("withdrawn", REVISED, None)


async def test_a_new_source_is_news_and_a_mirror_is_not(lab, watch):
    await watch.begin(EXTRACTIVE)
    lab.web.pages["/mirror"] = PAGES["/output"]
    lab.web.pages["/upgrade"] = Page("Skerry tidal barrage upgrade", NEWS)
    assert told(await watch.check()) == [("new", None, NEWS)]


async def test_a_moved_file_is_no_change_and_a_deleted_one_a_withdrawal(watch, tmp_path):
    notes = tmp_path / "notes"
    await watch.begin(EXTRACTIVE | {"sources": [write_folder(notes)]})
    (notes / "output.md").rename(notes / "moved.md")
    assert told(await watch.check()) == []
    (notes / "moved.md").unlink()
    assert told(await watch.check())[0] == ("withdrawn", ANSWER, None)


async def test_a_missing_source_does_not_hide_the_others(lab, watch, tmp_path):
    named, drive = tmp_path / "output.md", tmp_path / "drive"
    drive.mkdir()
    named.write_text(ANSWER)
    (drive / "news.md").write_text(NEWS)
    await watch.begin(EXTRACTIVE | {"sources": [str(named), str(drive)]})
    named.unlink()
    drive.rename(tmp_path / "unmounted")

    async def checked():
        [latest] = await watch.monitors.checks(watch.name, 1)
        return latest.number == 2 and latest.state != "running"

    await lab.stop_worker()
    async with running_worker(lab.settings, lab.temporal, reads_local_files=True):
        await lab.temporal.get_schedule_handle(f"monitor-{watch.name}").trigger()
        await eventually(checked)
    check = await watch.monitors.check(watch.name, 2)
    assert told(check) == [("withdrawn", ANSWER, None)]
    assert check.coverage.down == 1 and str(drive) in check.gaps[0]


async def test_a_feeds_new_entry_is_news_and_one_that_drops_off_is_not_withdrawn(lab, watch):
    def feed(id, text):
        item = f"<item><guid>{id}</guid><title>Skerry</title><description>{text}</description>"
        xml = f'<rss version="2.0"><channel><title>News</title>{item}</item></channel></rss>'
        lab.web.pages["/feed"] = Response(200, xml.encode(), {"Content-Type": "application/xml"})

    feed("first", ANSWER)
    await watch.begin(EXTRACTIVE | {"sources": [f"{lab.web.url}/feed"]})
    feed("second", NEWS)
    assert told(await watch.check()) == [("new", None, NEWS)]


async def test_what_a_cap_leaves_is_taken_up_by_the_next_check(lab, watch):
    await watch.begin({"sources": [f"{lab.web.url}/output"]})
    await watch.monitors.edit(watch.name, monthly_budget=0.00001)
    watch.publish(REVISED)
    capped = await watch.check()
    assert (capped.problem.kind, capped.coverage.left) == (ErrorKind.BUDGET, 1)
    assert not capped.usage.cost_usd and "--monthly-budget" in capped.problem.fix

    await watch.monitors.edit(watch.name, monthly_budget=5)
    assert told(await watch.check()) == [("revised", ANSWER, REVISED)]


async def test_a_dead_key_fails_the_check_tells_the_user_once_and_loses_nothing(lab, watch):
    with WebhookReceiver() as receiver:
        await watch.begin(webhook=receiver.url)
        watch.publish(REVISED)
        lab.researcher.first("compare", Fault(401), Fault(401))
        first, second = await watch.check(), await watch.check()
        assert first.state == second.state == "failed"
        [notice] = receiver.accepted
        assert "ANTHROPIC_API_KEY" in notice.body.decode()
        assert told(await watch.check()) == [("revised", ANSWER, REVISED)]


@pytest.mark.slow
async def test_a_run_during_a_check_gets_a_check_of_its_own(lab, watch):
    await watch.begin(EXTRACTIVE)
    held = asyncio.Event()
    loop = asyncio.get_running_loop()

    def slow_once(request):
        if request.path == "/output" and not held.is_set():
            loop.call_soon_threadsafe(held.set)
            lab.web.stopping.wait(1.5)

    lab.web.intercept = slow_once
    await watch.monitors.trigger(watch.name)
    await held.wait()
    assert (await watch.check()).number == 3


@pytest.mark.slow
async def test_a_backlog_of_firings_makes_one_check(lab, watch):
    await watch.begin(EXTRACTIVE)
    await lab.stop_worker()
    schedule = lab.temporal.get_schedule_handle(f"monitor-{watch.name}")
    await watch.monitors.edit(watch.name, every="1s")
    await asyncio.sleep(3.5)
    await watch.monitors.edit(watch.name, every="1d")
    await asyncio.sleep(1)
    await lab.start_worker()

    async def drained():
        info = (await schedule.describe()).info
        return info.num_actions >= 3 and not info.running_actions

    await eventually(drained)
    assert [check.number for check in await watch.monitors.checks(watch.name)] == [2, 1]


async def test_another_length_keeps_the_baseline_and_holds_for_the_next_report(lab):
    watch = Watch(lab)
    await watch.begin()
    assert not (await watch.monitors.edit(watch.name, {"words": 120})).new_baseline
    watch.publish(REVISED)
    assert (await watch.check()).state == "changed"
    assert "At most 120 words" in lab.calls("synthesize")[-1].system
