"""A source whose baseline other readers made, when nothing says whether its bytes changed."""

import pytest

from doggedly.core.evidence import Document
from doggedly.core.monitors.changes.edits import edit_between
from doggedly.core.monitors.changes.judging import judge
from doggedly.core.monitors.changes.rereading import as_quoted_in, reread
from doggedly.core.run.working_memory import Cell
from tests.core.monitors.test_changes import AIMS, TOLL, page, watch

# What release 0.1.0 and later readers make of the same bytes.
READINGS = [
    ("The daily dose is 25 g for each animal.", "The daily dose is 25 µg for each animal."),
    ("The daily dose is 25 mg for each animal.", "The daily dose is 25 µg for each animal."),
    ("The lamp sells for $49^99 in every shop.", "The lamp sells for $49.99 in every shop."),
    ("Each flask holds 2×105 cells.", "Each flask holds 2×10^5 cells."),
    ("The share is 34 of the batch.", "The share is 3/4 of the batch."),
    ("Keep it at 20 degrees in the dark.", "Keep it at −20 degrees in the dark."),
    ("It carries 4,200 people a day.^3", "It carries 4,200 people a day.[3]"),
    ("The kettle costs $89 $59 in all.", "The kettle costs [struck out: $89] $59 in all."),
    ("The tenant may not sublet it.", "The tenant may [struck out: not] sublet it."),
    ("Entries close on at noon for all.", "Entries close on 14 February 2027 at noon for all."),
    ("Invoices are due in 30 days.", "2.1 Invoices are due in 30 days."),
    ("It has 12 GemÃ¼se stalls by the KÃ¶nig.", "It has 12 Gemüse stalls by the König."),
    ("It is sent to the caf=C3=A9 at 9.", "It is sent to the café at 9."),
    (
        "```\nThree Months | Six Months\n2023 | 2022 | 2023 | 2022\nSales | 5 | 6 | 7 | 8\n```",
        "| | Three Months 2023 | Three Months 2022 | Six Months 2023 | Six Months 2022 |\n"
        "| --- | --- | --- | --- | --- |\n| Sales | 5 | 6 | 7 | 8 |",
    ),
    ("| Raffle | 315.00 | 2,075.00 |", "| Raffle | | 315.00 | 2,075.00 |"),
    ("| Single sign-on | | |", "| Single sign-on | Not included | Included |"),
    ("| Sales | $ | 58,300 | | $ | 51,950 | |", "| Sales | $58,300 | $51,950 |"),
    ("```\nSales 583 519\nCosts 211 190\n```", "| Sales | 583 | 519 |\n| Costs | 211 | 190 |"),
]


def quote(document, finding):
    return finding and document.text[finding.start : finding.end]


def check(old, new, *quotes):
    """Gives the changes, the doubts and the facts to watch."""
    facts = [watch(old, each) for each in quotes]
    between, facts, doubts = reread(old, facts, new, AIMS, same_bytes=False)
    facts, shifts = judge(between, new, edit_between(between, facts, new), AIMS)
    shifts = as_quoted_in(old, between, shifts)
    return [(s.kind, quote(old, s.before), quote(new, s.after)) for s in shifts], doubts, facts


@pytest.mark.parametrize(("before", "after"), READINGS)
def test_another_reading_is_no_change_and_its_fact_moves(before, after):
    new = page(after)
    changes, _, facts = check(page(before), new, before)
    assert not changes
    assert [quote(new, fact) for fact in facts] == [after]


@pytest.mark.parametrize(("before", "after"), READINGS)
def test_an_edit_beside_another_reading_is_told(before, after):
    raised = TOLL.replace("$12", "$15")
    changes, *_ = check(page(before, TOLL), page(after, raised), before, TOLL)
    assert changes == [("revised", TOLL, raised)]


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        ("revised", "The dose is 25 g for each animal.", "The dose is 40 µg for each animal."),
        ("revised", "The dose is 25 g for each animal.", "The dose is 25 mg for each animal."),
        ("revised", "The lamp sells for $49^99 here.", "The lamp sells for $59.99 here."),
        ("revised", "The lamp sells for $9 here.", "The lamp sells for $19 here."),
        ("revised", "The lamp sells for $9 here.", "The lamp sells for €9 here."),
        ("revised", "It costs $89 in all.", "It costs [struck out: $89] $59 in all."),
        ("revised", "It is made in Zürich by hand.", "It is made in Berlin by hand."),
        ("revised", "| | 14:00 | £6 |", "| Tuesday | 14:00 | £8 |"),
        ("revised", "$29", "$35"),
        ("contradicted", "The deck is safe for lorries.", "The deck is not safe for lorries."),
        ("contradicted", "Traffic rose by 4% in 2020.", "Traffic fell by 4% in 2020."),
    ],
)
def test_a_replaced_word_or_figure_is_an_edit(kind, before, after):
    assert check(page(before), page(after), before)[0] == [(kind, before, after)]


def test_prices_are_told_apart_although_the_old_readers_lost_their_headings():
    def plans(pro, business, marker):
        cards = (("Pro", pro, "For growing teams."), ("Business", business, "For large firms."))
        names = {name: f"{marker} {name}\n\n" if marker else "" for name, *_ in cards}
        return page(*(f"{names[name]}${n} per user a month\n\n{rest}" for name, n, rest in cards))

    prices = [f"${n} per user a month" for n in (29, 79, 99)]
    changes, *_ = check(plans(29, 79, ""), plans(79, 99, "##"), *prices[:2])
    assert changes == [("revised", *prices[:2]), ("revised", *prices[1:])]


def test_what_comes_goes_or_grows_is_a_doubt_and_is_watched_from_then_on():
    dose, fixed = READINGS[0]
    shown = "The Arden Bridge is closed to lorries in winter."
    new = page(fixed, shown, "Buy our calendar of birds.")
    changes, doubts, facts = check(page(dose, TOLL), new, dose, TOLL)
    assert not changes
    assert doubts == [
        f"“{dose}” reads “{fixed}”",
        f"“{TOLL}” is gone",
        f"“{shown}” was not seen before",
    ]
    assert [quote(new, fact) for fact in facts] == [fixed, shown]


def test_a_models_claim_is_kept_unless_its_quote_was_misread():
    dose, fixed = READINGS[0]
    old, cells = page(dose, TOLL), (Cell(thing="it", attribute="dose", value="25 g"),)
    facts = [
        watch(old, dose, claim="It is 25 g.", cells=cells),
        watch(old, TOLL, claim="It is $12."),
    ]
    moved = reread(old, facts, page("## Rules", fixed, TOLL), [], same_bytes=True)
    assert [(fact.claim, fact.cells) for fact in moved.facts] == [(fixed, ()), ("It is $12.", ())]
    assert not moved.doubts


def test_a_new_layout_title_and_date_leave_no_doubt():
    old = page(TOLL)
    text = "\n\n".join(f"- {line}" for line in reversed(old.text.split("\n\n")))
    new = Document(text=f"# Crossings\n\n{text}", title="Arden Bridge", published="2020")
    assert check(old, new, TOLL)[:2] == ([], [])


@pytest.mark.parametrize("copy", [0, 1])
def test_a_sentence_that_the_old_readers_gave_twice_stays_watched(copy):
    twice = "The toll for a heavy lorry on the old Arden Bridge is $12 in winter."
    old, new = page(twice, "Share", twice), page(twice)
    start = (old.text.index, old.text.rindex)[copy](twice)
    fact = watch(old, twice).model_copy(update={"start": start, "end": start + len(twice)})
    found = reread(old, [fact], new, [], same_bytes=False)
    assert ([quote(new, each) for each in found.facts], found.doubts) == ([twice], [])
