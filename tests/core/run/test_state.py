import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal
from doggedly.core.plan import Batch, Read, Search, SubQuestion
from doggedly.core.report import Usage
from doggedly.core.run.reading import ReadParts
from doggedly.core.run.state import ResearchState
from doggedly.core.run.steps import AnalyzeResult, PromptContext
from doggedly.core.spec import limits_for

URL = "https://a.example/page"
ITEM = SubQuestion(number=1, text="Why?")


def new_state(**fields):
    limits = limits_for(Goal(question="Why?", max_sources=2, max_tool_calls=10), 50, 0)
    return ResearchState(**{"limits": limits, "brief": PromptContext(plan=(ITEM,))} | fields)


def test_a_claimed_page_holds_a_place_until_it_is_read():
    state = new_state()
    with state.claim_page(f"{URL}#top"):
        assert (state.sources_left, state.tool_calls_left, state.may_read(URL)) == (1, 9, False)
    assert state.page_read(URL, 1, reused=False)
    assert (state.sources, state.sources_left, state.unanalysed) == ([1], 1, [1])
    assert not state.page_read("https://mirror.example/", 1, reused=True)


def test_a_released_page_costs_nothing_and_may_wait_for_a_later_round():
    state = new_state()
    with state.claim_page(URL):
        state.release_page(Read(url=URL), still_wanted=True)
    assert state == new_state(pending=Batch(reads=(Read(url=URL),)))


def test_a_page_that_failed_is_not_tried_again_and_frees_its_place():
    state = new_state()
    with state.claim_page(URL):
        state.page_failed(URL, DoggedlyError(ErrorKind.UNAVAILABLE, "It is down."))
    assert (state.was_tried(URL), state.was_read(URL), state.sources_left) == (True, False, 2)
    assert state.evidence_was_lost


def test_a_feed_is_read_but_is_no_source():
    state = new_state()
    state.feed_read(URL, "entries")
    assert (state.is_feed(URL), state.was_read(URL), state.sources) == (True, True, [])


def test_three_rounds_without_a_fact_stall_a_run():
    state, reasons = new_state(), []
    for facts in ((), (), (1,), (), (), ()):
        state.start_round()
        state.facts_taken(1, AnalyzeResult(facts=facts))
        state.observe(acted=True)
        reasons.append(state.stop_reason(1))
    assert reasons == [None] * 5 + ["stalled"]


# A researcher's value for each field that its parent takes in.
MERGED = {
    "brief": PromptContext(fact_mark=3),
    "pending": Batch(searches=(Search(query="why", take=1),)),
    "tool_calls": 2,
    "capped_at": 0.5,
    "out_of_tokens": True,
    "search_worked": True,
    "branch_lost": True,
    "tried_urls": {URL: 1},
    "page_outage": True,
    "fetched": [1],
    "unanalysed": [1],
    "facts_found": 3,
    "gaps": ["A gap."],
    "withheld": ["secret"],
    "usage": Usage(cost_usd=0.1),
    "fruitful": {1},
    "empty": [1],
    "parts": {1: ReadParts(length=9, read=((0, 3),))},
}
# What each workflow keeps for itself.
OWN = {
    *("limits", "version", "seconds", "iteration", "round_unfinished", "dry_rounds"),
    *("facts_before_round", "planned", "second_guessed", "model_failures", "verdict", "reading"),
    *("dry_searches", "lagging", "nothing_to_recall", "recalled", "searched_at"),
    *("researchers", "delegated", "costs", "round_limit", "portion"),
}


def test_a_new_field_is_not_silently_lost_in_a_deep_run():
    assert ResearchState.model_fields.keys() == MERGED.keys() | OWN


@pytest.mark.parametrize("field", MERGED)
def test_a_parent_takes_in_what_its_researcher_found(field):
    parent = new_state()
    parent.merge_child(new_state(**{field: MERGED[field]}), ITEM, None)
    assert getattr(parent, field) != getattr(new_state(), field)
