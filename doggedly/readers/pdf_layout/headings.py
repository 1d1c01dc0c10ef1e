"""Nests headings by the size of their type and by their numbers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from doggedly.readers.pdf_layout.paragraphs import Block

_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2})*)\.? ")
# Large type on a cover or in an exhibit does not head all that follows it.
_LONGEST_REACH_IN_PAGES = 40


class _Heading(NamedTuple):
    size: float
    depth: int | None
    page: int


def levels_of(blocks: list[Block]) -> Iterator[int]:
    """Gives the level of each heading in turn. Where the type does not tell, they are siblings."""
    path: list[_Heading] = []
    in_a_row = 0
    for block in blocks:
        in_a_row = in_a_row + 1 if block.kind == "heading" else 0
        if not in_a_row:
            continue
        first = block.lines[0]
        number = _NUMBER.match(first.text)
        heading = _Heading(first.size, number[1].count(".") if number else None, first.page)
        # A heading with nothing under it but another heading is that one's parent.
        is_child = in_a_row == 2 and heading.size <= 1.04 * path[-1].size and not number
        path = [*(path if is_child else _parents(path, heading)), heading]
        yield len(path)


def _parents(path: list[_Heading], heading: _Heading) -> list[_Heading]:
    for at, other in enumerate(path):
        is_stale = other.depth is None and heading.page - other.page > _LONGEST_REACH_IN_PAGES
        if other.depth is not None and heading.depth is not None:
            is_parent = other.depth < heading.depth
        else:
            is_parent = other.size > 1.04 * heading.size
        if is_stale or not is_parent:
            return path[:at]
    return path
