from datetime import UTC, datetime

import pytest

from doggedly.core.evidence import Document, Snapshot
from doggedly.core.monitors.changes.across_sources import is_copy, reconcile
from doggedly.core.monitors.changes.edits import edit_between
from doggedly.core.monitors.changes.judging import has_relevant_edit, judge
from doggedly.core.monitors.records import Change, Quoted
from doggedly.core.run.working_memory import Cell, Finding

NOW = datetime(2026, 1, 1, tzinfo=UTC)
AIMS = ["What is known about the Arden Bridge?"]
OPENING = "The Arden Bridge crosses the river Lune at Kirkby."
CLOSING = "Anglers gather on the bank below in summer."
TOLL = "The toll for a lorry on the Arden Bridge is $12."
TABLE = "| Vehicle | Toll | State |\n|---|---|---|\n"


def page(*middle):
    return Document(title="Arden Bridge", text="\n\n".join([OPENING, *middle, CLOSING]))


def watch(document, quote, **more):
    start = document.text.index(quote)
    fields = {"claim": quote, "confidence": 0.7} | more
    return Finding(start=start, end=start + len(quote), **fields)


def outcome(before, after, quote=None, **more):
    old, new = page(before), page(after)
    edit = edit_between(old, [watch(old, quote or before, **more)], new)
    return judge(old, new, edit, AIMS)


def told(result):
    return [(s.kind, s.before and s.before.claim, s.after and s.after.claim) for s in result.shifts]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("It was built in 1932 by Ada Voss.", "Ada Voss constructed it in 1932."),
        ("It cost $2,500,000 to build.", "It cost 2.5 million dollars to build."),
        ("It carries 1,500 cars a day.", "It carries 1500 cars a day."),
        ("It has 12 stone arches.", "It has twelve stone arches."),
        ("It opened on May 3, 1932.", "It opened on 1932-05-03."),
        ("The deck is 1.2 km long.", "The deck is 1,200 metres long."),
        ('Locals call it "Old Grey" - fondly.', "Locals call it “Old Grey” — fondly.[3]"),
        ("The deck is not safe for lorries.", "The deck is unsafe for lorries."),
        ("Lorries cannot use the deck.", "Lorries can't use the deck."),
        ("Traffic rose by 4% in 2020.", "In 2020, traffic increased by 4 per cent."),
        ("Its steel came from the United States.", "Its steel came from the US."),
        ("It opened in 1932 and carries 900 cars.", "It opened in 1932. It carries 900 cars."),
        ("It opened in 1932. It carries 900 cars.", "It opened in 1932 and carries 900 cars."),
        ("It opened in 1932. It carries 900 cars.", "It carries 900 cars. It opened in 1932."),
        ("```\ntoll = rate('car')\n```", '```python\ntoll = rate( "car" )\n```'),
    ],
)
def test_a_rewording_is_no_change_and_stays_watched(before, after):
    result = outcome(before, after)
    assert told(result) == []
    assert [fact.claim for fact in result.facts] == [after]


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        ("revised", TOLL, TOLL.replace("12", "14")),
        ("revised", TOLL, TOLL.replace("$", "€")),
        ("revised", "It cost $5 million to build.", "Building it cost $5.2 million."),
        ("revised", "It reopens on 3 May 2027.", "It reopens on 9 May 2027."),
        ("revised", "Its chief engineer is Ada Voss.", "Its chief engineer is Tom Reed."),
        ("revised", "Kirkby maintains the deck.", "Sedbergh maintains the deck."),
        ("revised", "The gates run Tollware 3.1 now.", "The gates run Tollware 3.10 now."),
        ("revised", "The gates run version 3.1.4 now.", "The gates run version 3.1.5 now."),
        ("revised", "Cars pay $2 and vans pay $3.", "Cars pay $3 and vans pay $2."),
        ("revised", "Status: planned", "Status: cancelled"),
        ("revised", "Lanes: 2", "Lanes: 2 million"),
        ("revised", "```\ntoll = rate(car)\n```", "```\ntoll = rate(car, peak)\n```"),
        ("contradicted", "The deck is safe for lorries.", "The deck is not safe for lorries."),
        ("contradicted", "Cyclists may not use the deck.", "Cyclists may use the deck."),
        ("contradicted", "The deck carries trams.", "The deck no longer carries trams."),
        ("contradicted", "Traffic rose in 2020.", "Traffic fell in 2020."),
        ("contradicted", "Die Brücke ist für Autos frei.", "Die Brücke ist für Autos nicht frei."),
    ],
)
def test_a_change_is_cut_to_its_sentence(kind, before, after):
    result = outcome(
        f"Gulls nest on the piers.\n\n{before}", f"Gulls nest on the piers.\n\n{after}"
    )
    assert told(result) == [(kind, before, after)]


def test_a_removed_sentence_is_not_taken_for_its_reworded_neighbour():
    car = "The toll for a car on the Arden Bridge is $3."
    result = outcome(f"{TOLL} {car}", "On the Arden Bridge, the toll for a car is $3.")
    assert told(result) == [("withdrawn", TOLL, None)]


def test_rows_are_known_by_their_first_cell():
    car, van, bus = "| Car | $3 | open |", "| Van | $5 | open |", "| Bus | $9 | open |"
    dearer = "| Car | $5 | open |"
    result = outcome(f"{TABLE}{car}\n{van}\n{bus}", f"{TABLE}{bus}\n{dearer}", f"{car}\n{van}")
    assert told(result) == [("revised", car, dearer), ("withdrawn", van, None)]
    assert result.facts[0].header == "| Vehicle | Toll | State |"


def test_a_models_claim_and_cells_last_as_long_as_they_hold():
    cell = Cell(thing="Arden Bridge", attribute="toll", value="$12")
    more = {"claim": "Lorries pay $12.", "cells": (cell,), "sub_question": 2}
    (same,) = outcome(TOLL, "On the Arden Bridge, a lorry's toll is $12.", **more).facts
    assert (same.claim, same.cells, same.sub_question) == ("Lorries pay $12.", (cell,), 2)
    (other,) = outcome(TOLL, TOLL.replace("12", "14"), **more).facts
    assert (other.claim, other.cells, other.sub_question) == (TOLL.replace("12", "14"), (), 2)


def test_a_moved_fact_is_kept_and_noise_is_not_fresh():
    old = page(TOLL, "Last updated 3 May 2025 at 10:15 UTC")
    noise = ["Last updated 4 May 2025 at 09:00 UTC", "1,204 views", "Advertisement"]
    noise += ["Partner content: tours of the Arden Bridge.", "You may also like the Tay Bridge."]
    new = page(*noise, "Book your Arden Bridge tour today!", TOLL.replace(" is ", "  is "))
    edit = edit_between(old, [watch(old, TOLL)], new)
    assert (edit.disturbed, edit.fresh) == ([], [])
    assert new.text[edit.kept[0].start : edit.kept[0].end].split() == TOLL.split()
    assert not has_relevant_edit(new, edit, AIMS)


def test_only_fresh_text_on_the_topic_is_new():
    news, aside = "The Arden Bridge will close for repairs.", "Plums ripen late this autumn."
    assert told(outcome(TOLL, f"{TOLL} {news}\n\n{aside}")) == [("new", None, news)]


def test_a_first_seen_source_gives_its_few_best_or_nothing():
    new = page(*(f"The Arden Bridge was painted in {year}." for year in range(1950, 1960)))
    edit = edit_between(None, [], new)
    assert [shift.kind for shift in judge(None, new, edit, ["Arden Bridge"]).shifts] == ["new"] * 3
    elsewhere = ["How high is the Tay Bridge at Dundee?"]
    assert judge(None, new, edit, elsewhere) == ([], [])


def test_a_mirror_is_a_copy():
    def at(host, document):
        return Snapshot(url=f"https://{host}.example/", document=document, fetched_at=NOW)

    known = [at("one", page(TOLL))]
    assert is_copy(at("two", page(TOLL, "Mirrored with permission.")), known)
    assert not is_copy(at("two", Document(text="The Arden Bridge is to get a new toll.")), known)


def quoted(text, host, title="Arden Bridge"):
    place = {"url": f"https://{host}.example/", "title": title, "sha256": host, "fetched_at": NOW}
    return Quoted(claim=text, quote=text, confidence=0.5, **place)


def test_what_another_source_says_is_neither_new_nor_withdrawn():
    new = Change(kind="new", after=quoted("On the Arden Bridge a lorry's toll is $12.", "b"))
    gone = Change(kind="withdrawn", before=quoted(TOLL, "c"))
    assert reconcile([new], [quoted(TOLL, "a")]) == reconcile([gone], [quoted(TOLL, "a")]) == []
    assert reconcile([new, gone], []) == []
    assert reconcile([gone], [quoted(OPENING, "a")]) == [gone]


def test_one_change_on_several_sources_is_told_once():
    dearer = TOLL.replace("12", "14")
    twins = [Change(kind="revised", before=quoted(TOLL, h), after=quoted(dearer, h)) for h in "ab"]
    assert reconcile([Change(kind="new", after=quoted(dearer, "c")), *twins], []) == twins[:1]


def test_a_new_claim_contradicts_another_source_unless_it_is_of_another_thing_or_year():
    old = quoted("The Arden Bridge carried 900 cars a day in 2020.", "a", "Arden Bridge (Kirkby)")
    crowd = [quoted(f"Pier {n} of the Tay Bridge is sound.", "t", "Tay Bridge") for n in range(999)]

    def kinds(text, title="Arden Bridge"):
        changes = reconcile([Change(kind="new", after=quoted(text, "b", title))], [*crowd, old])
        return [(change.kind, change.before) for change in changes]

    other = "The Arden Bridge carried 400 cars a day in 2020."
    assert kinds(other) == [("contradicted", old)]
    assert kinds(other, "Arden Bridge (Ohio)") == [("new", None)]
    assert kinds(other.replace("2020", "2021")) == [("new", None)]
