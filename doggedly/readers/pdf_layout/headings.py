"""Nests headings by the size of their type and by their numbers."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from doggedly.readers.pdf_layout.paragraphs import Block

_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2})*)\.? ")
# In pages. Large type on a cover or in an exhibit does not head all that follows it.
_REACH = 40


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
    parents = list(takewhile(lambda other: _outranks(other, heading), path))
    while parents and parents[-1].depth is None and heading.page - parents[-1].page > _REACH:
        parents.pop()
    return parents


def _outranks(one: _Heading, other: _Heading) -> bool:
    if one.depth is not None and other.depth is not None:
        return one.depth < other.depth
    return one.size > 1.04 * other.size
