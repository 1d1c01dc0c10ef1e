"""Lexical ranking of a document's sentences, and the passages cut around the best of them."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from doggedly.core.evidence import Document
from doggedly.core.text.context import Context, contexts_of, describe
from doggedly.core.text.sentences import Span, split_sentences, without_struck
from doggedly.core.text.terms import terms, wanted_terms

# How much a wanted word counts when it is not in the sentence itself but around it.
IN_HEADING, NEXT_DOOR, IN_TITLE = 0.6, 0.35, 0.35
PHRASE_BONUS = 0.3
NOT_PROSE = 0.8
# A sentence in a section and a document that are about the subject beats one that mentions it.
SENTENCE_SHARE, SECTION_SHARE, DOCUMENT_SHARE = 0.6, 0.25, 0.15
TYPICAL_SECTION_TERMS = 120
TYPICAL_TERMS = 14
LONGEST_CODE = 900
_WHOLE_SENTENCE = re.compile(r"[^:]{20}.*[.:!?][\"”’)]?|.{8,}[。！？][」』”）]?", re.DOTALL)
_LEANS_BACK = re.compile(r"(This|That|These|Those|It|Its|They|Their|Such|Otherwise|Instead)\b")


class SplitDocument(NamedTuple):
    """A document taken apart. `terms` and `contexts` have one entry for each span.

    `spread` has how many spans hold each term, and `counts` how often it occurs.
    `headers` leads from each row of a table's body to its header row.
    """

    text: str
    title_terms: frozenset[str]
    spans: list[Span]
    terms: list[tuple[str, ...]]
    contexts: list[Context]
    spread: Counter[str]
    counts: Counter[str]
    headers: dict[int, int]

    def sentence(self, index: int) -> str:
        return self.text[self.spans[index].start : self.spans[index].end]

    def context(self, index: int) -> str:
        return describe(self.text, self.spans, self.contexts[index])

    def heading(self, index: int) -> str:
        """Gives the nearest heading above a span. A heading has its own."""
        return "".join(map(self.sentence, self.contexts[index].headings[-1:]))

    def header(self, index: int) -> str:
        return self.sentence(self.headers[index]) if index in self.headers else ""

    def heading_terms(self, index: int) -> set[str]:
        return self.terms_of(self.contexts[index].headings[-1:])

    def terms_of(self, spans: Iterable[int]) -> set[str]:
        return {term for at in spans for term in self.terms[at]}

    def names_rows(self, index: int) -> bool:
        """Whether a span is a table's header or sub-heading, which tells nothing by itself."""
        following = self.contexts[index + 1 : index + 2]
        return self.spans[index].kind == "row" and any(index in each.spans for each in following)


# Room for a deep run's pages: one too few, and each pass over them misses every time.
@lru_cache(maxsize=96)
def split_document(document: Document) -> SplitDocument:
    text, spans = document.text, split_sentences(document.text)
    span_terms = [tuple(terms(without_struck(text[span.start : span.end]))) for span in spans]
    contexts = contexts_of(text, spans)
    spread = Counter(term for found in span_terms for term in set(found))
    title = frozenset(terms(document.title))
    headers = {at: each.header for at, each in enumerate(contexts) if each.header is not None}
    counts = Counter(chain.from_iterable(span_terms))
    return SplitDocument(text, title, spans, span_terms, contexts, spread, counts, headers)


def context_at(document: Document, offset: int) -> str:
    """Gives the context of the quote that starts at an offset, such as "Pricing > Pro"."""
    page = split_document(document)
    index = span_at(page, offset)
    return page.context(index) if index < len(page.spans) else ""


class Relevance:
    """Scores sentences against some wanted words, each weighted by its rarity.

    Pages that were found for these very words make them look common, so `rarity` from a whole
    corpus is preferred where there is one.
    """

    def __init__(
        self, wanted: str, pages: Iterable[SplitDocument], rarity: Mapping[str, float] | None = None
    ) -> None:
        pages = list(pages)
        words = wanted_terms(wanted, lambda word: any(word in page.spread for page in pages))
        sentences = sum(len(page.spans) for page in pages)
        self.weights: Mapping[str, float] = {
            word: math.log(1 + (sentences + 10) / (1 + sum(page.spread[word] for page in pages)))
            for word in words
        }
        if rarity and rarity.keys() >= self.weights.keys():
            self.weights = {word: rarity[word] for word in words}
        self._phrases = set(pairwise(words))
        self._total = sum(self.weights.values()) or 1

    def scores(self, page: SplitDocument) -> list[float]:
        """For each span, about the share of the wanted weight that is in or around it."""
        present = [self.weights.keys() & found for found in page.terms]
        own = [self._score(page, index, present) for index in range(len(page.spans))]
        sections = [
            (part, self._about(page, part) if any(own[part.start : part.stop]) else 0)
            for part in _sections(page)
        ]
        whole = DOCUMENT_SHARE * self._about(page, range(len(page.spans)))
        return [
            own[index] and SENTENCE_SHARE * own[index] + SECTION_SHARE * about + whole
            for part, about in sections
            for index in part
        ]

    def coverage(self, found: Iterable[str]) -> float:
        return sum(self.weights.get(term, 0) for term in sorted(set(found))) / self._total

    def _about(self, page: SplitDocument, part: range) -> float:
        """BM25 of a stretch of the page, from 0 to 1, with its heading or title counted often."""
        if not part:
            return 0
        whole = len(part) == len(page.spans)
        name = page.title_terms if whole else page.heading_terms(part[0])
        words = (
            page.counts
            if whole
            else Counter(chain.from_iterable(page.terms[part.start : part.stop]))
        )
        damping = 0.6 + 0.6 * words.total() / TYPICAL_SECTION_TERMS
        score = 0.0
        for word, weight in self.weights.items():
            count = words[word] / damping + (2 if word in name else 0)
            count += 0.5 if word in page.title_terms else 0
            score += weight * count / (count + 1)
        return score / self._total

    def _score(self, page: SplitDocument, index: int, present: list[set[str]]) -> float:
        span, own = page.spans[index], present[index]
        context = page.contexts[index]
        opens_section = index > 0 and page.spans[index - 1].kind == "heading"
        introduces = (opens_section and present[index - 1]) or (
            index < 2 and not page.title_terms.isdisjoint(self.weights)
        )
        if span.kind == "heading" or not (own or introduces):
            return 0
        # A caption or a column's name is to its cells what a heading is to its sentences, and a
        # heading further out is what the title is.
        outer = context.headings[:-1]
        heading = set().union(*(present[at] for at in context.spans[len(outer) :]))
        title = page.title_terms.union(*(present[at] for at in outer))
        goes_on = all(each.kind != "heading" for each in page.spans[index + 1 : index + 2])
        nearby = set().union(*present[max(index - 1, 0) : index + (2 if goes_on else 1)])
        length = len(page.terms[index])
        in_heading = 1 if opens_section else IN_HEADING
        dilution = 0.85 + 0.15 * max(length / TYPICAL_TERMS, 1)
        score = 0.0
        for word, weight in self.weights.items():
            score += weight * max(
                1 / dilution if word in own else 0,
                in_heading if word in heading else 0,
                NEXT_DOOR if word in nearby else 0,
                IN_TITLE if word in title else 0,
            )
        if len(own) > 1:
            phrases = sorted(self._phrases.intersection(pairwise(page.terms[index])))
            score += PHRASE_BONUS * sum(min(map(self.weights.__getitem__, p)) for p in phrases)
        # A few words alone are a label or a link, and tell a reader nothing.
        telling = min(1, 0.4 + 0.15 * length) * (1 if span.kind == "prose" else NOT_PROSE)
        return telling * score / self._total


def _sections(page: SplitDocument) -> Iterable[range]:
    starts = [at for at, span in enumerate(page.spans) if span.kind == "heading" or at == 0]
    return (range(start, end) for start, end in pairwise([*starts, len(page.spans)]))


def opening_of(page: SplitDocument, index: int) -> int | None:
    """The first whole sentence under the span's heading. Labels and links are passed over."""
    headings = (at for at in range(index, -1, -1) if page.spans[at].kind == "heading")
    start = next(headings, -1) + 1
    for at in range(start, min(start + 4, len(page.spans))):
        if page.spans[at].kind == "heading":
            break
        if page.spans[at].kind == "prose" and _WHOLE_SENTENCE.fullmatch(page.sentence(at)):
            return at
    return None


def passage_around(page: SplitDocument, index: int, taken: Set[int]) -> range:
    """The spans that a reader needs to make sense of one: what it refers to or introduces.

    Neighbours that another passage has `taken` are left to it.
    """
    spans = page.spans
    first = last = index

    def joined(left: int) -> bool:
        if left < 0 or left + 1 >= len(spans):
            return False
        return "heading" not in (spans[left].kind, spans[left + 1].kind)

    if joined(first - 1) and spans[first - 1].kind == "prose":
        same_block = spans[first - 1].block == spans[first].block
        leans = same_block and _LEANS_BACK.match(page.sentence(first))
        if leans or spans[first].kind == "code":
            first -= 1
    if spans[last].kind == "prose" and joined(last):
        following = spans[last + 1]
        introduced = page.sentence(last).endswith(":") or following.kind == "code"
        if introduced and following.end - following.start <= LONGEST_CODE:
            last += 1
    return range(index if first in taken else first, (index if last in taken else last) + 1)


def best_passages(
    page: SplitDocument, scores: list[float], limit: int, taken: set[int]
) -> list[tuple[range, float]]:
    """The best passages among the spans not yet `taken`, the best first. It takes theirs."""
    passages: list[tuple[range, float]] = []
    for index in sorted(range(len(scores)), key=lambda index: -scores[index]):
        if len(passages) == limit or scores[index] <= 0:
            break
        span = page.spans[index]
        is_short = span.end - span.start <= LONGEST_CODE
        if is_short and index not in taken and not page.names_rows(index):
            passage = passage_around(page, index, taken)
            taken.update(passage, (page.headers[at] for at in passage if at in page.headers))
            passages.append((passage, scores[index]))
    return passages


def span_at(page: SplitDocument, offset: int) -> int:
    return bisect_left(page.spans, offset, key=lambda span: span.start)
