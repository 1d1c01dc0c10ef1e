from datetime import timedelta

from doggedly.core.memory.reuse import Yield, goal_digest, max_age, poor_choices
from tests.core.pages import memory_of

YIELDS = [
    Yield("backend", "paid", 10, 40, 0.08),
    Yield("backend", "free", 10, 30, 0),
    Yield("backend", "useless", 10, 1, 0),
    Yield("backend", "untried", 2, 0, 0),
]


def spec(question, **options):
    return memory_of(question, {}, **options).spec


def test_only_a_backend_that_was_tried_and_yields_little_is_passed_over():
    assert poor_choices(YIELDS, "backend", runs=7) == ("useless",)


def test_every_fifth_run_explores():
    assert poor_choices(YIELDS, "backend", runs=10) == ()


def test_a_question_about_the_present_shortens_the_age():
    assert max_age(spec("Who built it?")) == timedelta(days=7)
    assert max_age(spec("What is its latest price?", max_age="30d")) == timedelta(hours=1)


def test_goals_are_the_same_despite_case_and_budget_but_not_another_word_or_criterion():
    same = goal_digest(spec("Who built it?"), ())
    assert goal_digest(spec("who built it", budget=5), ()) == same
    assert goal_digest(spec("Why built it?"), ()) != same
    assert goal_digest(spec("Who built it?", criteria=["When"]), ()) != same
    assert goal_digest(spec("Who built it?"), ("files",)) != same


def test_the_length_of_the_report_changes_no_digest_but_the_model_and_the_calls_do():
    same = goal_digest(spec("Who built it?"), ())
    assert goal_digest(spec("Who built it?", words=500), ()) == same
    for option in ({"model": "none"}, {"max_tool_calls": 3}, {"share_private": True}):
        assert goal_digest(spec("Who built it?", **option), ()) != same


def test_the_digests_that_the_first_release_stored_still_match():
    assert goal_digest(spec("Who built it?"), ()) == "59229466cb397f7fd4459c8ea924cf48"
    with_words = goal_digest(spec("Who built it?", words=500), (), 500)
    assert with_words == "7b0efadd8ad6dc2fb91a9825c4339951"
