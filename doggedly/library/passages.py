"""Cuts a document into the passages that search ranks, and counts their terms."""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from doggedly.core.evidence import Document
from doggedly.core.text.sentences import Span, split_sentences
from doggedly.core.text.terms import terms

# A passage ends with the paragraph that takes it past the first size, or at the second.
_ENOUGH_CHARACTERS, _MOST_CHARACTERS = 700, 1400
_HEADING_WEIGHT = 2


class IndexedPassage(NamedTuple):
    start: int
    end: int
    length: int  # in terms


class DocumentTerms(NamedTuple):
    passages: list[IndexedPassage]
    frequencies: Counter[str]
    occurrences: dict[str, list[tuple[int, int]]]  # each term's passages, and its count in them


def analyse(document: Document) -> DocumentTerms:
    """Every passage also counts the words of its heading and of the title."""
    title = terms(document.title)
    analysis = DocumentTerms([], Counter(title + terms(document.text)), defaultdict(list))
    groups = [(g[0].start, g[-1].end, g[0].heading) for g in _groups(document.text)]
    for number, (start, end, heading) in enumerate(groups or [(0, len(document.text), "")]):
        counts = Counter(terms(document.text[start:end]))
        if heading != document.title:
            counts.update(list(set(terms(heading))) * _HEADING_WEIGHT)
        counts.update(set(title))
        analysis.passages.append(IndexedPassage(start, end, counts.total()))
        for term, count in counts.items():
            analysis.occurrences[term].append((number, count))
    return analysis


def pack(rows: Iterable[tuple[int, ...]]) -> bytes:
    numbers = list(chain.from_iterable(rows))
    return struct.pack(f"<{len(numbers)}I", *numbers)


def unpack(data: bytes, width: int) -> Iterator[tuple[int, ...]]:
    return struct.iter_unpack(f"<{width}I", data)


def _groups(text: str) -> Iterator[list[Span]]:
    group: list[Span] = []
    for span in split_sentences(text):
        if group:
            size = group[-1].end - group[0].start
            is_full = size > _ENOUGH_CHARACTERS and span.block != group[-1].block
            if span.kind == "heading" or is_full or size > _MOST_CHARACTERS:
                yield group
                group = []
        if span.kind != "heading":
            group.append(span)
    if group:
        yield group
