"""Equal or similar sentences under different headings are different matters."""

import pytest

from doggedly.core.evidence import Document, Snapshot
from doggedly.core.monitors.change_report import quote_of
from doggedly.core.monitors.changes.across_sources import reconcile
from doggedly.core.monitors.changes.edits import edit_between
from doggedly.core.monitors.changes.judging import judge
from doggedly.core.monitors.records import Change
from doggedly.core.run.working_memory import Finding
from doggedly.core.text.passages import split_document
from tests.core.monitors.test_changes import NOW

PRICES = ["{}", "{} per user / month", "This plan costs {} for each user, billed every month."]


def pricing(title="Pricing", **plans):
    sections = (f"## {name}\n\n{text}" for name, text in plans.items())
    document = Document(title="Pricing", text="\n\n".join([f"# {title}", *sections]))
    return Snapshot(url="https://example.org/", document=document, fetched_at=NOW)


def told(old, new, *, watched=True):
    """Lists the changes of a page whose every sentence is watched, or only the first."""
    page = split_document(old.document)
    facts = [
        Finding(start=span.start, end=span.end, claim=page.sentence(at), confidence=0.7)
        for at, span in enumerate(page.spans)
        if span.kind != "heading"
    ][: None if watched else 1]
    edit = edit_between(old.document, facts, new.document)
    shifts = judge(old.document, new.document, edit, ["What is the pricing of Pro?"]).shifts
    changes = [
        Change(
            kind=kind,
            before=before and quote_of(before, old, NOW),
            after=after and quote_of(after, new, NOW),
        )
        for kind, before, after in shifts
    ]
    return [
        (c.kind, (c.after or c.before).context, *(s and s.quote for s in (c.before, c.after)))
        for c in reconcile(changes, [quote_of(fact, new, NOW) for fact in edit.kept])
    ]


@pytest.mark.parametrize("price", PRICES)
@pytest.mark.parametrize(
    ("before", "after"),
    [((29, 79), (79, 99)), ((29, 79), (79, 29)), ((29, 79), (79, 79)), ((29, 29), (35, 35))],
)
def test_each_price_is_held_against_its_own_plan(price, before, after):
    old, new = ([price.format(f"${each}") for each in both] for both in (before, after))
    found = told(pricing(Pro=old[0], Business=old[1]), pricing(Pro=new[0], Business=new[1]))
    plans = zip(("Pricing > Pro", "Pricing > Business"), old, new, strict=True)
    assert found == [("revised", *each) for each in plans if each[1] != each[2]]


@pytest.mark.parametrize("price", PRICES)
def test_renamed_and_reordered_headings_are_no_change(price):
    low, high = price.format("$29"), price.format("$79")
    assert not told(pricing(Pro=low, Business=high), pricing("Plans", Business=high, Team=low))


def test_a_sentence_may_move_to_another_section():
    since = "It opened in 1990."
    assert not told(pricing(Past=since, Now="Ask us."), pricing(Past="Ask us.", Now=since))


def test_one_plan_loses_what_another_keeps():
    feature = "SAML single sign-on"
    old = pricing(Pro=f"For teams.\n\n- {feature}", Business=f"- {feature}")
    new = pricing(Pro="For teams.", Business=f"- {feature}")
    assert told(old, new) == [("withdrawn", "Pricing > Pro", feature, None)]


def test_a_price_that_was_no_fact_is_relevant_by_its_heading():
    old, new = (pricing(About="Ask us for more.", Pro=price) for price in ("$29", "$35"))
    assert told(old, new, watched=False) == [("revised", "Pricing > Pro", "$29", "$35")]
