"""The web app in a real Chromium, against the real server, worker and Temporal."""

from contextlib import AsyncExitStack
from pathlib import Path
from typing import get_args

import pytest

from doggedly.reports import Format
from doggedly.reports.wording import STOPPED_BECAUSE
from doggedly.server import app
from doggedly.web.browser import installed_chromium
from testkit.pages import ANSWER, ASIDE, QUESTION
from testkit.standins.models import ModelServer
from testkit.standins.researcher import Researcher
from testkit.standins.web import Page
from testkit.steering import Hold, paused_itself, planned_run, replace_worker
from tests.server.serving import served
from tests.workflows.monitor.watching import REVISED, Watch

expect = pytest.importorskip("playwright.async_api").expect
from tests.server.browsing import browsing, press, visit, write  # noqa: E402

pytestmark = pytest.mark.skipif(not installed_chromium(), reason="needs a Chromium on PATH")

SCRIPT = "<script>alert(1)</script><img src=x onerror=alert(2)>"
TITLE = f"Skerry barrage output {SCRIPT}"
TOKEN = "a-token-for-this-test"


async def test_a_run_is_asked_steered_and_read_through_a_reload_and_a_restart(lab):
    lab.web.pages["/output"] = Page(TITLE, f"{ANSWER}\n{ASIDE} {SCRIPT}")
    hold = Hold(lab, "reason")
    await lab.start_worker()
    async with AsyncExitStack() as server:
        api = await server.enter_async_context(served(lab))
        async with browsing(api, expected=["net::ERR_"]) as page:
            await page.goto("/")
            await write(page, "Question", QUESTION)
            await page.get_by_label("Review the plan first").check()
            await page.reload()
            await press(page, "Start research")

            await press(page, "Add a sub-question")
            await write(page, "Sub-question 2", "How many turbines does it have?")
            await page.get_by_label("When sub-question 2 starts").select_option("After 1")
            await press(page, "Approve plan")
            await expect(page.locator(".plan .plan")).to_contain_text("How many turbines")
            await hold.reached()
            await press(page, "Pause")
            await expect(page.locator(".run-state")).to_have_text("Paused")
            await page.reload()
            sources = page.get_by_role("list", name="Sources")
            await expect(sources).to_contain_text(TITLE)

            await press(page, "Redirect")
            await write(page, "New direction", "Look at the seals too")
            await server.aclose()
            await expect(page.get_by_text("Reconnecting")).to_be_visible()
            await server.enter_async_context(served(lab, api.base_url.port))
            await expect(page.get_by_text("Reconnecting")).to_be_hidden()
            await expect(page.get_by_label("New direction")).to_be_focused()
            await press(page, "Send direction")
            await expect(page.get_by_text("Redirected: Look at the seals too")).to_be_visible()
            await expect(sources.get_by_text(TITLE)).to_have_count(1)
            hold.release()
            await press(page, "Resume")
            await press(page, "Approve plan")

            await _read_the_report(page)
            assert "Look at the seals too" in lab.calls("plan")[-1].user
            await visit(page, "Runs")
            await expect(page.locator(".row-title")).to_have_text([QUESTION])

            await visit(page, "Memory")
            await write(page, "Search the facts", "megawatts")
            await press(page, "Search")
            await page.locator(".row", has_text=ANSWER).get_by_role("button").click()
            await press(page, "Forget it")
            await expect(page.get_by_text("Forgot 1 fact")).to_be_visible()
            assert ANSWER not in [fact.quote for fact in await lab.client.memory.search(ANSWER)]


async def _read_the_report(page):
    answer = page.locator(".answer").get_by_role("button")
    evidence = page.get_by_role("complementary", name="Evidence")
    await answer.click()
    await expect(evidence.locator("mark")).to_have_text(ANSWER)
    await expect(evidence.get_by_role("link")).to_have_text(TITLE)
    await expect(evidence.get_by_label("Stored text")).to_contain_text(f"{ASIDE} {SCRIPT}")
    await expect(page.locator("main script, main img")).to_have_count(0)
    await page.keyboard.press("Escape")
    await expect(evidence).to_be_hidden()
    await expect(answer).to_be_focused()
    await page.keyboard.press("Enter")
    await expect(evidence.locator("mark")).to_be_in_viewport()
    await press(page, "Close")

    await press(page, "Audit the citations")
    await expect(page.get_by_text("The audit passed.")).to_be_visible()
    offered = page.get_by_label("Format").locator("option")
    assert set(await offered.evaluate_all("all => all.map(o => o.value)")) == set(get_args(Format))
    async with page.expect_download() as download:
        await press(page, "Export")
    assert ANSWER in (await (await download.value).path()).read_text()


async def test_signing_in_on_a_phone_to_watch_a_page(lab):
    lab.variables["DOGGEDLY_TOKEN"] = TOKEN
    await lab.start_worker()
    phone = {"width": 375, "height": 700}
    async with served(lab) as api, browsing(api, ["status of 401"], viewport=phone) as page:
        await page.goto("/new-monitor")
        await write(page, "Token", "wrong")
        await press(page, "Sign in")
        await expect(page.get_by_role("alert")).to_contain_text("missing or wrong")
        await write(page, "Token", TOKEN)
        await press(page, "Sign in")

        await write(page, "Name", "skerry")
        await write(page, "Question", QUESTION)
        await write(page, "Sources", f"{lab.web.url}/output")
        await press(page, "Add monitor")
        await press(page, "Check now")
        await expect(page.locator(".timeline .baseline")).to_be_visible()
        lab.web.pages["/output"] = Page("Skerry barrage output", ANSWER.replace("240", "310"))
        await press(page, "Check now")
        await expect(page.locator(".before")).to_contain_text("240 megawatts")
        await expect(page.locator(".after")).to_contain_text("310 megawatts")
        assert await page.evaluate("document.documentElement.scrollWidth") == phone["width"]

        await visit(page, "Edit")
        await write(page, "When", "6h")
        await press(page, "Save changes")
        await expect(page.get_by_text("Every 6h")).to_be_visible()
        assert (await lab.client.monitors.get("skerry")).goal.question == QUESTION

        for link, text in (("Spend", "Payee"), ("API", "/runs/{id}/events")):
            await visit(page, link)
            await expect(page.locator("main")).to_contain_text(text)
        await press(page, "Sign out")
        await expect(page.get_by_label("Token")).to_be_visible()


async def test_a_run_and_a_monitor_are_moved_to_other_providers(lab):
    watch = Watch(lab)
    await watch.begin()
    run_id = await planned_run(lab, no_memory=True)
    watch.publish(REVISED)
    with ModelServer(Researcher()) as other:
        await replace_worker(lab, lab.variables | other.variables)
        await paused_itself(lab, run_id)
        assert (await watch.check()).state == "failed"
        async with served(lab) as api, browsing(api) as page:
            for path in (f"/runs/{run_id}", f"/monitors/{watch.name}"):
                await page.goto(path)
                await expect(page.locator("main")).to_contain_text("ANTHROPIC_BASE_URL")
                await press(page, "Move to current providers")
                await press(page, "Move and resume")
                await expect(page.get_by_role("dialog")).to_be_hidden()
                await expect(page.get_by_role("button", name="Move to current")).to_be_hidden()
        assert (await lab.result(run_id)).answer and other.calls
        assert (await watch.check()).state == "changed"


def test_the_pages_word_each_stop_reason_as_the_reports_do():
    words = (Path(app.__file__).parent / "static/parts/words.js").read_text()
    assert all(f'{reason}: "{why}"' in words for reason, why in STOPPED_BECAUSE.items())
