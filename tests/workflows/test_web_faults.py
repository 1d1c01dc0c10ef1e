"""Searches and pages that are empty, throttled or broken."""

import time

import pytest

from doggedly.client import DoggedlyError, ErrorKind
from testkit.pages import ANSWER, QUESTION
from testkit.standins.researcher import searching
from testkit.standins.server import Response
from testkit.standins.web import DUCKDUCKGO_PATH, TAVILY_PATH, Page

THROTTLED = Response(429, headers={"Retry-After": "3600"})


@pytest.mark.parametrize("model", ["claude-sonnet-5-6", "none"])
async def test_no_hits_give_no_evidence_even_if_the_model_is_content(lab, model):
    lab.web.pages = {}
    lab.researcher.always("reason", {"done": True})
    report = await lab.research(model=model)

    assert (report.status, report.stop_reason, report.answer) == ("no_evidence", "stalled", None)
    assert report.sources == report.sections == ()
    assert lab.web.searches and not lab.calls("synthesize")


async def test_a_wrong_search_key_fails_at_once_and_is_named(lab):
    lab.variables["TAVILY_API_KEY"] = "tvly-mistyped"

    with pytest.raises(DoggedlyError, match="TAVILY_API_KEY") as failure:
        await lab.research()
    assert failure.value.kind is ErrorKind.CREDENTIALS
    assert len(lab.web.searches) == 1


@pytest.mark.parametrize("path", [TAVILY_PATH, "/output"])
async def test_a_throttled_search_or_page_is_waited_for(lab, path):
    times = []

    def throttled_once(request):
        if request.path != path:
            return None
        times.append(time.monotonic())
        return None if times[1:] else Response(429, headers={"Retry-After": "1"})

    lab.web.intercept = throttled_once
    report = await lab.research(depth="quick")

    assert times[1] - times[0] >= 1
    assert (report.answer, report.gaps) == (ANSWER, ())
    assert report.usage.cost_usd == pytest.approx(lab.billed_usd, abs=1e-8)


async def test_a_search_that_stays_throttled_is_not_an_empty_one(lab):
    lab.web.intercept = lambda request: THROTTLED
    report = await lab.research(depth="quick")

    assert (report.status, len(lab.web.searches)) == ("partial", 1)
    assert any("tavily is limiting searches" in gap for gap in report.gaps)


async def test_an_empty_backend_does_not_vouch_for_a_failed_one(lab):
    lab.web.pages = {}
    lab.web.intercept = lambda request: request.path == DUCKDUCKGO_PATH and THROTTLED
    report = await lab.research(search=["tavily", "duckduckgo"], max_iterations=1)

    assert report.status == "partial"
    assert any("duckduckgo" in gap for gap in report.gaps)


async def test_a_backend_with_hits_covers_for_a_failed_one(lab):
    lab.web.intercept = lambda request: request.path == TAVILY_PATH and THROTTLED
    report = await lab.research(search=["tavily", "duckduckgo"], depth="quick")

    assert (report.status, report.answer) == ("complete", ANSWER)
    assert any("tavily" in gap for gap in report.gaps)


async def test_pages_that_stay_throttled_are_not_a_lack_of_evidence(lab):
    lab.web.intercept = lambda request: request.path in lab.web.pages and THROTTLED
    report = await lab.research(depth="quick")

    assert (report.status, report.sources) == ("partial", ())
    assert any("/output" in gap and "HTTP 429" in gap for gap in report.gaps)


async def test_a_failed_branch_is_named_and_the_rest_is_kept(lab):
    lab.researcher.first("plan", searching(QUESTION, "construction cost"))
    lab.web.intercept = lambda request: b"construction" in request.body and Response(400)
    report = await lab.research(depth="quick")

    assert (report.status, report.answer) == ("partial", ANSWER)
    (gap,) = report.gaps
    assert "construction cost" in gap and "HTTP 400" in gap


async def test_a_blocked_page_is_a_gap_and_the_next_hit_takes_its_place(lab):
    wall = "Verify you are human to see how much power the Skerry tidal barrage can produce."
    lab.web.pages["/wall"] = Page("Just a moment...", wall)
    report = await lab.research(depth="quick")

    assert (report.status, len(report.sources)) == ("complete", 3)
    (gap,) = report.gaps
    assert "/wall" in gap and "bot check" in gap


async def test_a_long_question_is_clipped_for_the_search(lab):
    question = f"{QUESTION} {'Please take your time over it. ' * 20}"
    report = await lab.research(question, model="none", max_iterations=1)

    assert 350 < max(map(len, lab.web.searches)) <= 400
    assert ANSWER in [fact.quote for fact in report.facts]
