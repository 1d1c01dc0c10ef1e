"""Divides a document into the windows that a model reads, and chooses among its passages.

Sizes are in bytes, which follow tokens more closely than characters do across scripts.
"""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from doggedly.core.text.passages import SplitDocument, span_at

# From one offset in a text to another. Unlike the numbers of spans, offsets outlive an upgrade.
Stretch = tuple[int, int]

# A sentence's number and the line break.
_LINE_BYTES = 8
_PASSAGES_TO_CHOOSE, _LONGEST_PASSAGE = 12, 3000
# A passage with several good sentences is about the subject; one with a single one mentions it.
_SENTENCE_WEIGHTS = (1.0, 0.3, 0.15)
# A window may end this early in order to end with its section.
_LEAST_FILL = 0.75


def size_of(page: SplitDocument, spans: Iterable[int]) -> int:
    return sum(len(page.sentence(at).encode()) + _LINE_BYTES for at in spans)


def worth(scores: Sequence[float], spans: Iterable[int]) -> float:
    best = heapq.nlargest(len(_SENTENCE_WEIGHTS), (scores[at] for at in spans))
    return sum(score * weight for score, weight in zip(best, _SENTENCE_WEIGHTS, strict=False))


def best_spans(
    page: SplitDocument, scores: Sequence[float], among: Sequence[int], size: int
) -> list[int]:
    """Returns all of the spans if they fit, or else those of the best passages, in order."""
    if size_of(page, among) <= size:
        return list(among)
    passages = _cut(page, among, min(size // _PASSAGES_TO_CHOOSE, _LONGEST_PASSAGE), least_fill=0.3)
    chosen: list[int] = []
    for passage in sorted(passages, key=lambda passage: -worth(scores, passage)):
        if (needed := size_of(page, passage)) <= size:
            size -= needed
            chosen += passage
    return sorted(chosen)


def windows_of(page: SplitDocument, spans: Sequence[int], size: int) -> list[list[int]]:
    """Deals the spans out, in order, to windows of about one size."""
    total = size_of(page, spans)
    even = total / max(math.ceil(total / size), 1)
    return list(_cut(page, spans, min(size, math.ceil(even / _LEAST_FILL)), _LEAST_FILL))


def with_contexts(page: SplitDocument, spans: Iterable[int]) -> list[int]:
    """Adds the headings, captions and header rows that the spans stand under."""
    return sorted(set(chain.from_iterable((at, *page.contexts[at].spans) for at in spans)))


def spans_in(page: SplitDocument, stretches: Iterable[Stretch]) -> list[int]:
    ranges = (range(span_at(page, start), span_at(page, end)) for start, end in stretches)
    return sorted(set(chain.from_iterable(ranges)))


def stretches_of(page: SplitDocument, spans: Iterable[int]) -> tuple[Stretch, ...]:
    """Each span reaches to the next, so that all of a document's spans make up all of its text."""

    def offset(at: int) -> int:
        return len(page.text) if at == len(page.spans) else page.spans[at].start if at else 0

    return joined((offset(at), offset(at + 1)) for at in spans)


def joined(stretches: Iterable[Stretch]) -> tuple[Stretch, ...]:
    """Sorts stretches, and makes one of those that touch."""
    whole: list[Stretch] = []
    for start, end in sorted(stretches):
        if whole and start <= whole[-1][1]:
            whole[-1] = (whole[-1][0], max(whole[-1][1], end))
        else:
            whole.append((start, end))
    return tuple(whole)


def _cut(
    page: SplitDocument, spans: Sequence[int], size: int, least_fill: float
) -> Iterator[list[int]]:
    """Cuts before a heading if it can, or else between two blocks. A longer span stands alone."""
    first = 0
    while first < len(spans):
        end, filled, breaks = first + 1, size_of(page, [spans[first]]), []
        while end < len(spans):
            if filled >= least_fill * size:
                breaks.append((_strength_of_break(page, spans[end - 1], spans[end]), end))
            filled += size_of(page, [spans[end]])
            if filled > size:
                end = max(breaks, default=(0, end))[1]
                break
            end += 1
        yield list(spans[first:end])
        first = end


def _strength_of_break(page: SplitDocument, before: int, after: int) -> int:
    one, other = page.spans[before], page.spans[after]
    if other.kind == "heading" or after > before + 1:
        return 0 if one.kind == "heading" else 3
    if one.kind == "heading":
        return 0
    # A table or a listing needs the words that introduce it.
    return 2 if one.block != other.block and other.kind == "prose" else 1
