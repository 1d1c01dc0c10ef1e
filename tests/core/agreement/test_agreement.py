from dataclasses import replace
from datetime import UTC, datetime

import pytest

from doggedly.core.agreement.corroboration import agreement_in
from doggedly.core.extractive.comparison import table_of
from doggedly.core.extractive.quoting import compose
from doggedly.core.extractive.rules import choose_by_rules, reflect_by_rules
from doggedly.core.plan import Comparison
from doggedly.core.report import Usage
from doggedly.core.run.steps import PromptContext, SynthesizeStep
from doggedly.core.run.working_memory import Cell, JournalEntry
from doggedly.core.writing.draft import Draft, finish_report
from tests.core.pages import memory_of

QUESTION = "How long is Marl Bridge?"
LENGTH = "Marl Bridge is 410 metres long."
ARTICLE = (
    f"{LENGTH} Ferries carried all traffic across the river until then. "
    "Its steel came by barge from a mill in the north. Painters need three summers for one coat."
)
OTHER = f"Walkers like the view over the old harbour cranes. {LENGTH} Parking nearby is scarce."


def with_source(memory, number, url=None, **fields):
    source = memory.sources[number]
    changes = {"url": url or source.url, "document": source.document.model_copy(update=fields)}
    return replace(memory, sources=memory.sources | {number: source.model_copy(update=changes)})


def report_of(memory, draft=None):
    step = SynthesizeStep(run_id="run", brief=memory.brief, stop_reason="criteria_met", version=1)
    return finish_report(draft or compose(memory), memory, step, Usage(), datetime.now(UTC))


def length_fact(memory):
    return next(fact for fact in report_of(memory).facts if fact.quote == LENGTH)


def on_the_web(memory):
    return replace(memory, spec=memory.spec.model_copy(update={"backends": ("tavily",)}))


def disputes(one, other, titles=("notes", "news")):
    filler = ("Gulls nest under the deck all spring.", "Nobody recalls a colder winter there.")
    texts = (f"{one} {filler[0]} {ARTICLE[len(LENGTH) :]}", f"{other} {filler[1]} {OTHER[:50]}")
    return agreement_in(memory_of(QUESTION, dict(zip(titles, texts, strict=True)))).disputes


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (LENGTH, "Marl Bridge is 520 metres long."),
        ("Marl Bridge was built in 1931.", "Marl Bridge, a landmark, was built in 1913."),
        ("Marl Bridge was designed by Ines Dorn.", "Marl Bridge was designed by Paul Holt."),
        ("Marl Bridge is open to lorries.", "Marl Bridge is not open to lorries."),
        ("Traffic on Marl Bridge rose 12% in 2020.", "Traffic on Marl Bridge fell 12% in 2020."),
    ],
)
def test_sources_that_cannot_both_be_right_are_a_dispute(one, other):
    (dispute,) = disputes(one, other)
    assert len(dispute.sides) == 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (LENGTH, "Marl Bridge is 0.41 km long."),
        (LENGTH, "Holt Bridge is 520 metres long."),
        (LENGTH, "Marl Bridge is 20 metres wide."),
        (LENGTH, "Marl Bridge is over 300 metres long."),
        ("Marl Bridge carried 900 cars in 2019.", "Marl Bridge carried 400 cars in 2020."),
        ("Marl Bridge was built in 1931.", "Marl Bridge was built on 4 May 1931."),
        ("Marl Bridge was painted in 1990.", "Marl Bridge was painted in 2005."),
    ],
)
def test_what_can_both_be_true_is_no_dispute(one, other):
    assert not disputes(one, other)


def test_namesakes_are_no_dispute():
    titles = ("Marl Bridge (Ohio)", "Marl Bridge (Kent)")
    assert not disputes(LENGTH, "Marl Bridge is 520 metres long.", titles)


def test_a_figure_without_a_year_is_for_that_of_its_page():
    pages = {"a": "Acme employs 500 people.", "b": "Acme employs 800 people."}
    memory = with_source(memory_of("How many work at Acme?", pages), 1, published="2015-01-01")
    assert agreement_in(with_source(memory, 2, published="2015-06-01")).disputes
    assert not agreement_in(with_source(memory, 2, published="2024-06-01")).disputes


def test_mirrors_count_once_and_an_altered_figure_is_disputed():
    pages = {"a": ARTICLE, "b": ARTICLE, "c": ARTICLE.replace("410", "140")}
    report = report_of(memory_of(QUESTION, pages))

    assert [source.copy_of for source in report.sources] == [None, "S1", "S1"]
    quotes = {fact.id: fact.quote for fact in report.facts}
    (dispute,) = report.disputes
    assert [[quotes[id] for id in side] for side in dispute.sides] == [
        [LENGTH, LENGTH],
        [LENGTH.replace("410", "140")],
    ]
    assert {fact.status for fact in report.facts if "long" not in fact.quote} == {"single_source"}
    assert report.answer_disputed and all(source.cited for source in report.sources)
    marked = [s for section in report.sections for s in section.sentences if s.disputed]
    assert marked and all("long" in s.text and s.confidence < 0.4 for s in marked)


@pytest.mark.parametrize(
    ("urls", "dois", "status"),
    [
        (("https://a.co.uk/1", "https://b.co.uk/1"), (None, None), "corroborated"),
        (("https://www.a.com/1", "https://news.a.com/2"), (None, None), "single_source"),
        (("https://a.com/1", "https://b.com/1"), ("10.1000/X", "10.1000/x"), "single_source"),
        (("https://a.org/1", "https://a.org/2"), ("10.1000/x", "10.1000/y"), "corroborated"),
        (("file:///a.txt", "file:///b.txt"), (None, None), "corroborated"),
    ],
)
def test_only_independent_sources_corroborate(urls, dois, status):
    memory = memory_of(QUESTION, {"a": ARTICLE, "b": OTHER})
    for number, (url, doi) in enumerate(zip(urls, dois, strict=True), 1):
        memory = with_source(memory, number, url, doi=doi)
    assert length_fact(memory).status == status


@pytest.mark.parametrize(
    ("one", "other", "status"),
    [
        ("alice.github.io", "bob.github.io", "corroborated"),
        ("alice.github.io", "docs.alice.github.io", "single_source"),
        ("www.interieur.gouv.fr", "www.economie.gouv.fr", "corroborated"),
        ("sat.gob.mx", "imss.gob.mx", "corroborated"),
        ("www.gov.uk", "gov.uk", "single_source"),
        ("a.example.co.uk", "b.example.co.uk", "single_source"),
        ("10.0.1.1", "10.1.1.1", "corroborated"),
        ("[2001:db8::1]", "[2001:db8::2]", "corroborated"),
        ("localhost:8000", "localhost:9000", "single_source"),
        ("alpha.test", "beta.test", "corroborated"),
        ("wiki.corp.internal", "docs.corp.internal", "single_source"),
    ],
)
def test_a_site_is_a_registrable_domain(one, other, status):
    memory = memory_of(QUESTION, {"a": ARTICLE, "b": OTHER})
    memory = with_source(with_source(memory, 1, f"https://{one}/1"), 2, f"https://{other}/2")
    assert length_fact(memory).status == status


def test_two_figures_for_one_cell_are_disputed():
    brief = PromptContext(comparison=Comparison(things=("Nova", "Orion"), attributes=("weight",)))
    memory = memory_of("Nova", {"a": "Nova weighs 3 kg.", "b": "It tips the scale at 5 kg."})
    facts = (
        fact.model_copy(update={"cells": (Cell(thing="Nova", attribute="weight", value=value),)})
        for fact, value in zip(memory.facts, ("3 kg", "5 kg"), strict=True)
    )
    memory = replace(memory, facts=tuple(facts), brief=brief)
    table = report_of(memory, Draft(sections=(table_of(memory),))).sections[0].table
    cells = [(row.cells[0].disputed, row.cells[0].confidence) for row in table.rows]
    assert cells == [(True, 0.33), (False, None)]


def test_confidence_follows_the_evidence():
    alone = memory_of(QUESTION, {"a": ARTICLE})
    memories = {
        0.65: alone,
        0.8: memory_of(QUESTION, {"a": ARTICLE, "b": OTHER}),
        0.75: with_source(alone, 1, "https://roads.gov.uk/marl"),
        0.5: with_source(alone, 1, "https://www.reddit.com/r/bridges"),
        0.6: with_source(alone, 1, published="1999"),
        0.45: replace(alone, brief=PromptContext(doubted=(1,))),
    }
    assert [length_fact(memory).confidence for memory in memories.values()] == list(memories)


def test_a_retracted_paper_is_flagged_and_confirms_nothing():
    memory = with_source(memory_of(QUESTION, {"a": ARTICLE, "b": OTHER}), 2, retracted=True)
    report = report_of(memory)
    sound, retracted = (fact for fact in report.facts if fact.quote == LENGTH)
    assert (sound.status, retracted.confidence) == ("single_source", 0.05)
    assert "A cited paper has been retracted: b" in report.gaps


def test_a_lone_key_claim_gets_one_last_search():
    memory = on_the_web(memory_of(QUESTION, {"a": ARTICLE}))
    decision = choose_by_rules(memory)
    (search,) = decision.batch.searches
    assert decision.done and "Marl Bridge" in search.query and "410" not in search.query
    assert not reflect_by_rules(memory).done

    made = JournalEntry(iteration=2, activity="search", target=search.query, failed=True)
    assert not choose_by_rules(replace(memory, actions=(made,))).batch


def test_no_second_source_is_sought_in_vain():
    for memory in (
        memory_of(QUESTION, {"a": ARTICLE}),
        on_the_web(memory_of(QUESTION, {"a": ARTICLE}, depth="quick")),
        on_the_web(memory_of(QUESTION, {"a": ARTICLE, "b": OTHER})),
    ):
        decision = choose_by_rules(memory)
        assert decision.done and not decision.batch


def test_a_page_read_as_a_second_source_is_shown_only_if_it_disagrees():
    first = on_the_web(memory_of(QUESTION, {"a": ARTICLE}))
    actions = (
        JournalEntry(
            iteration=2, activity="search", target=choose_by_rules(first).batch.searches[0].query
        ),
        JournalEntry(iteration=2, activity="fetch", target="https://site2.example/"),
    )
    memory = memory_of(QUESTION, {"a": ARTICLE, "b": OTHER.replace("410", "520")}, actions=actions)
    assert compose(memory) == compose(first)
    assert report_of(memory).answer_disputed
