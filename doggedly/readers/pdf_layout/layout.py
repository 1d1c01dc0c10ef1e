"""Which lines of a page are its content, and in which order they are read."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise, takewhile

from doggedly.readers.pdf_layout.lines import Line

_EDGE_LINES = 3
_PAGE_NUMBER = re.compile(r"\W*(?:page )?\d{1,4}(?: ?(?:/|of) ?\d{1,4})?\W*|[ivx]{1,5}", re.I)
_MOST_GUTTERS_TRIED = 40
_MOST_COMPARED = 12
_TITLE_SIZE = 14


def without_margins(pages: list[list[Line]]) -> list[list[Line]]:
    """Drops page numbers, and what recurs at the same height near the top or foot of the pages."""
    margins = [list(_margins(lines)) for lines in pages]
    seen: dict[str, list[Line]] = defaultdict(list)
    for line in (line for lines in margins for line in lines):
        seen[_wording(line)].append(line)
    least = 2 if len(pages) < 5 else 3

    def is_running(line: Line) -> bool:
        others = seen[_wording(line)]
        at = bisect_left(others, line.page, key=lambda other: other.page)
        near = others[max(at - _MOST_COMPARED, 0) : at + _MOST_COMPARED]
        alike = (other for other in near if abs(other.y - line.y) < line.size)
        found = {other.page for other in alike if _counts_pages(line, other)}
        # A title that is repeated over the pages of its section is a title on the first of them.
        stands_out = line.size >= _TITLE_SIZE or (line.bold and len(others) < len(pages) / 2)
        is_title = stands_out and line.page == min(found, default=0)
        return len(found) >= least and not is_title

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
        yield from takewhile(lambda line: not line.table, inward[: max(gaps, default=0)])


def _wording(line: Line) -> str:
    # Sorted, because facing pages mirror their headers.
    return "".join(sorted(filter(str.isalpha, line.text)))


def _counts_pages(line: Line, other: Line) -> bool:
    """Whether their numbers differ by no more than a page number does. A table's rows do."""
    ours, theirs = (set(map(int, re.findall(r"\d{1,9}", each.text))) for each in (line, other))
    return all(number - line.page + other.page in theirs for number in ours - theirs)


def in_reading_order(drawn: list[Line]) -> list[Line]:
    """Orders lines column by column. One that crosses the gutter ends the columns above it."""
    prose = sum(len(line.text) for line in drawn if line.is_prose)
    if prose < sum(len(line.text) for line in drawn) / 2:
        return drawn  # a form or a figure, whose parts are drawn one after the other
    parts = _parts(drawn, _side_by_side)
    if len(parts) == 1:
        return sorted(drawn, key=_place)
    return [line for part in parts for line in in_reading_order(part)]


def page_columns(drawn: list[Line]) -> list[list[Line]]:
    """Parts a page into the regions that a table cannot reach out of, such as its columns."""
    order = {id(line): at for at, line in enumerate(drawn)}

    def are_columns(left: list[Line], right: list[Line]) -> int:
        # The columns of a page are drawn one after the other, and those of a table in turns.
        worded = [[line for line in side if _is_worded(line)] for side in (left, right)]
        if min(map(len, worded)) < 3 or max(map(len, worded)) < 7 or not _are_level(left, right):
            return 0
        sides = sorted((order[id(line)], side is left) for side in (left, right) for line in side)
        turns = sum(before[1] != after[1] for before, after in pairwise(sides))
        return min(map(len, worded)) if turns <= 2 + min(map(len, worded)) // 5 else 0

    parts = _parts(drawn, are_columns)
    return parts if len(parts) == 1 else [each for part in parts for each in page_columns(part)]


def _is_worded(line: Line) -> bool:
    return line.is_prose or (line.spaced and line.text[0].isalpha())


def _place(line: Line) -> tuple[int, float]:
    return round(line.y), line.left


def _parts(drawn: list[Line], weigh: Callable[[list[Line], list[Line]], int]) -> list[list[Line]]:
    """Cuts lines at the gutter that `weigh` likes best. Each part keeps the order of drawing."""
    lines = sorted(drawn, key=_place)
    starts = defaultdict[int, int](int)
    for line in lines:
        starts[int(line.left - line.size / 2)] += len(line.text)
    gutters = sorted(starts, key=lambda x: -starts[x])[:_MOST_GUTTERS_TRIED]
    parted = {x: sum(weigh(*_sides(band, x)) for band in _bands(lines, x)) for x in gutters}
    if not any(parted.values()):
        return [drawn]
    gutter = max(parted, key=lambda x: parted[x])
    parts: list[list[Line]] = [[]]
    for band in _bands(lines, gutter):
        sides = _sides(band, gutter)
        if weigh(*sides):
            parts += [*sides, []]
        else:
            parts[-1] += band
    order = {id(line): at for at, line in enumerate(drawn)}
    return [sorted(part, key=lambda line: order[id(line)]) for part in parts if part]


def _bands(lines: list[Line], x: float) -> Iterator[list[Line]]:
    return (list(band) for _, band in groupby(lines, lambda line: line.left < x < line.right))


def _sides(band: list[Line], x: float) -> tuple[list[Line], list[Line]]:
    return [line for line in band if line.left < x], [line for line in band if line.left >= x]


def _are_level(left: list[Line], right: list[Line]) -> bool:
    pairs = ((left, right), (right, left))
    return all(a and b and b[0].y <= a[-1].bottom + a[-1].size for a, b in pairs)


def _side_by_side(left: list[Line], right: list[Line]) -> int:
    """How much prose stands beside other prose."""
    if not _are_level(left, right):
        return 0
    return min(sum(len(line.text) for line in side if line.is_prose) for side in (left, right))
