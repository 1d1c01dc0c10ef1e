import pytest

from doggedly.core.run.controls import MOST_NOTICES, MOST_WAITING_REDIRECTS, Controls

JUNK = [None, True, [], [1], {}, {"a": 1}, "", "\x00", "\ud800", -1, 10**400, float("nan")]


@pytest.mark.parametrize("signal", ["redirect", "set_budget"])
@pytest.mark.parametrize("junk", JUNK, ids=lambda junk: ascii(junk)[:12])
def test_junk_changes_nothing_but_a_notice_that_can_be_stored(signal, junk):
    controls = Controls(budget_usd=1, awaiting_approval=True)
    getattr(controls, signal)(junk)

    (notice,) = controls.notices
    assert notice.startswith("Ignored")
    expected = Controls(budget_usd=1, awaiting_approval=True, notices=[notice])
    assert Controls.model_validate_json(controls.model_dump_json()) == expected


@pytest.mark.parametrize("amount", [2.5, "2.5", " $2.50", {"usd": 2.5}, {"budget": "2.5"}])
def test_a_budget_has_several_spellings(amount):
    controls = Controls()
    controls.set_budget(amount)
    assert controls.budget_usd == 2.5


def test_a_flood_of_redirects_stays_bounded():
    controls = Controls()
    for number in range(100):
        controls.redirect(f"Direction {number}")
    assert len(controls.redirects) == MOST_WAITING_REDIRECTS
    assert len(controls.notices) == MOST_NOTICES and "too many" in controls.notices[-1]


def test_nothing_holds_up_a_cancelled_run():
    controls = Controls(paused=True, awaiting_approval=True)
    controls.cancel()
    controls.pause()
    controls.redirect("Go on")
    assert not controls.waiting and not controls.redirects


def test_only_what_was_not_followed_is_reported_as_dropped():
    controls = Controls()
    controls.redirect({"ban": "example.com"})
    controls.redirect({"text": "Costs", "ban": "example.org"})
    controls.drop_redirects()
    assert controls.notices[2:] == ["The run had to end, so this was not followed: Costs"]
