"""A comparison of things on attributes: recognising one, filling its cells, and its table."""

import re
from collections.abc import Iterator

from doggedly.core.evidence import Document
from doggedly.core.extractive.answers import finding_in
from doggedly.core.goal import Goal
from doggedly.core.plan import Comparison, Search
from doggedly.core.report import Row, Section, Sentence, Table
from doggedly.core.run.working_memory import Cell, Fact, Finding, WorkingMemory
from doggedly.core.text.context import parts_of
from doggedly.core.text.passages import SplitDocument, split_document
from doggedly.core.text.terms import root, terms

MOST_THINGS, MOST_ATTRIBUTES = 10, 8
UNKNOWN = "unknown"

_LONGEST_ITEM_WORDS = 6
_THINGS_FIRST = re.compile(r"(?:compare|contrast|how do(?:es)?)\s+(.+)", re.IGNORECASE)
_ON = re.compile(
    r"(?:\s+(?:compare|differ))?"
    r"(?::|\s+(?:in terms of|with respect to|according to|regarding|across|on|by|in|for))\s+"
)
_ATTRIBUTES_FIRST = re.compile(r"(?:compare|what (?:is|are)|list|give)\s+(.+)", re.IGNORECASE)
_OF = re.compile(r"\s+(?:of|for)\s+")
_BETWEEN = re.compile(r",?\s+(?:and|or|with|vs\.?|versus)\s+|\s*[,;]\s+")
_ARTICLE = re.compile(r"^(?:the|their|its)\s+|\s+(?:compare|differ)$", re.IGNORECASE)


def comparison_in(goal: Goal) -> Comparison | None:
    """Finds a comparison: two lists in an English question, or one there and the criteria."""
    question = re.split(r"[?]|(?<!\bvs)\.\s+(?=[A-Z])|\.$", goal.question)[0].strip()
    readings = []
    if asked := _THINGS_FIRST.fullmatch(question):
        readings += _splits(asked[1], _ON)
        if re.search(r"(?i)\b(compare|contrast|differ)\b", question):
            readings.append((_items(asked[1]), goal.criteria))
        else:
            readings = []
    if asked := _ATTRIBUTES_FIRST.fullmatch(question):
        readings += [(b, a) for a, b in _splits(asked[1], _OF) if len(a) > 1]
    for things, attributes in readings:
        if 1 < len(things) <= MOST_THINGS and 0 < len(attributes) <= MOST_ATTRIBUTES:
            return Comparison(things=things, attributes=attributes)
    return None


def cell_findings(document: Document, comparison: Comparison) -> list[Finding]:
    """For each cell, the sentence that best names its attribute while speaking of its thing."""
    page = split_document(document)
    best: dict[tuple[str, str], tuple[float, int]] = {}
    for index, span in enumerate(page.spans):
        sentence = page.sentence(index)
        places = (sentence, *reversed(parts_of(page.context(index))), document.title)
        things = next(filter(None, (_named(comparison, place) for place in places)), [])
        if span.kind in ("prose", "row") and len(things) == 1:
            for attribute, match in _attributes_in(page, index, things[0], comparison):
                has_figure = any(map(str.isdigit, sentence.replace(things[0], "")))
                score = match + 0.4 if has_figure else match
                if score > best.get((things[0], attribute), (0, 0))[0]:
                    best[things[0], attribute] = (score, index)
    findings = []
    for (thing, attribute), (score, index) in best.items():
        cell = Cell(thing=thing, attribute=attribute, value=page.sentence(index))
        found = finding_in(page, [index], round(0.3 + 0.35 * score, 2))
        findings.append(found.model_copy(update={"cells": (cell,)}))
    return findings


def filled_cells(memory: WorkingMemory) -> dict[tuple[str, str], tuple[Fact, Cell]]:
    filled: dict[tuple[str, str], tuple[Fact, Cell]] = {}
    for fact in sorted(memory.facts, key=lambda f: (-f.confidence, memory.sources[f.source].url)):
        for cell in fact.cells:
            filled.setdefault((cell.thing, cell.attribute), (fact, cell))
    return filled


def empty_cells(memory: WorkingMemory) -> list[tuple[str, str]]:
    comparison, filled = memory.brief.comparison, filled_cells(memory)
    every = ((t, a) for t in comparison.things for a in comparison.attributes) if comparison else ()
    return [place for place in every if place not in filled]


def searches_for_cells(memory: WorkingMemory) -> list[Search]:
    """Makes a search for each empty cell that has not been looked for yet."""
    queries = (f"{thing} {attribute}" for thing, attribute in empty_cells(memory))
    return [Search(query=query, take=1) for query in queries if query not in memory.queries]


def table_of(memory: WorkingMemory) -> Section | None:
    comparison, filled = memory.brief.comparison, filled_cells(memory)
    if comparison is None or len(empty_cells(memory)) == comparison.size:
        return None

    def sentence(thing: str, attribute: str) -> Sentence:
        if (thing, attribute) not in filled:
            return Sentence(text=UNKNOWN, fact_ids=())
        fact, cell = filled[thing, attribute]
        return Sentence(text=cell.value, fact_ids=(fact.id,), verbatim=cell.value == fact.quote)

    rows = (
        Row(label=thing, cells=tuple(sentence(thing, each) for each in comparison.attributes))
        for thing in comparison.things
    )
    table = Table(columns=comparison.attributes, rows=tuple(rows))
    return Section(heading=comparison.title, sentences=(), table=table)


def _splits(text: str, at: re.Pattern[str]) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    return [(_items(text[: m.start()]), _items(text[m.end() :])) for m in at.finditer(text)]


def _items(text: str) -> tuple[str, ...]:
    items = [_ARTICLE.sub("", item.strip()) for item in _BETWEEN.split(text.rpartition(": ")[2])]
    short = all(terms(item) and len(item.split()) <= _LONGEST_ITEM_WORDS for item in items)
    return tuple(dict.fromkeys(items)) if short else ()


def _named(comparison: Comparison, text: str) -> list[str]:
    named = [t for t in comparison.things if re.search(rf"(?i)(?<!\w){re.escape(t)}(?!\w)", text)]
    # "Nova Pro" is not a mention of "Nova".
    return [thing for thing in named if not any(thing in other != thing for other in named)]


def _attributes_in(
    page: SplitDocument, index: int, thing: str, comparison: Comparison
) -> Iterator[tuple[str, float]]:
    """Each attribute that the span names, with the share of its words that is there."""
    heading = page.heading_terms(index)
    opens = index > 0 and page.spans[index - 1].kind == "heading" and heading != page.title_terms
    words = {
        root(term)
        for term in (*page.terms[index], *terms(page.header(index)), *(heading if opens else ()))
    }
    words -= {root(term) for term in terms(thing)}
    wanted = {each: {root(term) for term in terms(each)} for each in comparison.attributes}
    for attribute, roots in wanted.items():
        own = roots.difference(*(others for name, others in wanted.items() if name != attribute))
        share = len(roots & words) / max(len(roots), 1)
        # Part of an attribute's name will do only beside a figure.
        has_figure = any(term[0].isdigit() for term in words)
        if share == 1 or (share >= 0.5 and has_figure and own & words):
            yield attribute, share
