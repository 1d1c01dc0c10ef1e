"""Which lines of a page are its content, and in which order they are read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from doggedly.readers.pdf_layout.lines import Line

_EDGE_LINES = 3
_PAGE_NUMBER = re.compile(r"\W*(?:page )?\d{1,4}(?: ?(?:/|of) ?\d{1,4})?\W*|[ivx]{1,5}", re.I)
_MOST_GUTTERS_TRIED = 40


def without_margins(pages: list[list[Line]]) -> list[list[Line]]:
    """Drops page numbers, and what recurs at the same height near the top or foot of the pages."""
    margins = [list(_margins(lines)) for lines in pages]
    seen: dict[tuple[str, ...], list[Line]] = defaultdict(list)
    for line in (line for lines in margins for line in lines):
        seen[_wording(line)].append(line)
    least = 2 if len(pages) < 5 else 3

    def is_running(line: Line) -> bool:
        alike = (other for other in seen[_wording(line)] if abs(other.y - line.y) < line.size)
        return len({other.page for other in alike if _counts_pages(line, other)}) >= least

    kept = []
    for lines, margin in zip(pages, margins, strict=True):
        dropped = {line for line in margin if _PAGE_NUMBER.fullmatch(line.text) or is_running(line)}
        kept.append([line for line in lines if line not in dropped])
    return kept if any(kept) else pages


def _margins(lines: list[Line]) -> Iterator[Line]:
    """The few lines at either end that a gap sets off from the rest."""
    downward = sorted(lines, key=lambda line: line.y)
    for inward in (downward, downward[::-1]):
        ends = range(1, min(_EDGE_LINES + 2, len(inward)))
        gaps = [at for at in ends if abs(inward[at].y - inward[at - 1].y) > 1.8 * inward[at].size]
        yield from inward[: max(gaps, default=0)]


def _wording(line: Line) -> tuple[str, ...]:
    # Sorted, because facing pages mirror their headers.
    return tuple(sorted(re.findall(r"[^\W\d]+", line.text)))


def _counts_pages(line: Line, other: Line) -> bool:
    """Whether their numbers differ by no more than a page number does. A table's rows do."""
    ours, theirs = (set(map(int, re.findall(r"\d{1,9}", each.text))) for each in (line, other))
    return all(number - line.page + other.page in theirs for number in ours - theirs)


def in_reading_order(drawn: list[Line]) -> list[Line]:
    """Orders lines column by column. One that crosses the gutter ends the columns above it."""
    prose = sum(len(line.text) for line in drawn if line.is_prose)
    if prose < sum(len(line.text) for line in drawn) / 2:
        return drawn  # a table or a figure, whose parts are drawn one after the other
    lines = sorted(drawn, key=lambda line: (round(line.y), line.left))
    starts = defaultdict[int, int](int)
    for line in lines:
        starts[int(line.left - line.size / 2)] += len(line.text)
    gutters = sorted(starts, key=lambda x: -starts[x])[:_MOST_GUTTERS_TRIED]
    parted = {x: sum(_side_by_side(*_sides(band, x)) for band in _bands(lines, x)) for x in gutters}
    if not any(parted.values()):
        return lines
    gutter = max(parted, key=lambda x: parted[x])
    parts: list[list[Line]] = []
    for band in _bands(lines, gutter):
        sides = _sides(band, gutter)
        parts += sides if _side_by_side(*sides) else [band]
    order = {line: at for at, line in enumerate(drawn)}
    return [
        line for part in parts for line in in_reading_order(sorted(part, key=order.__getitem__))
    ]


def _bands(lines: list[Line], x: float) -> Iterator[list[Line]]:
    return (list(band) for _, band in groupby(lines, lambda line: line.left < x < line.right))


def _sides(band: list[Line], x: float) -> tuple[list[Line], list[Line]]:
    return [line for line in band if line.left < x], [line for line in band if line.left >= x]


def _side_by_side(left: list[Line], right: list[Line]) -> int:
    """How much prose stands beside other prose."""
    if not (left and right) or right[0].y > left[-1].y + left[-1].size:
        return 0
    return min(sum(len(line.text) for line in side if line.is_prose) for side in (left, right))
