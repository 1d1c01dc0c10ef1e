"""Puts the shapes of a slide in the order in which they are read, under the slide's heading."""

from collections.abc import Sequence
from typing import NamedTuple

from doggedly.readers import blocks
from doggedly.readers.office import flow
from doggedly.readers.office.flow import Block

_DEEPEST_CUT = 12
_NEARLY = 0.8
_OVERLAP = 0.05  # text boxes are drawn larger than their text


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Shape(NamedTuple):
    box: Box
    content: list[Block]


def slide_text(number: int, title: str, body: Sequence[Block], notes: Sequence[Block]) -> str:
    name = f"Slide {number}: {title}" if title.strip() else f"Slide {number}"
    content = [*body, *flow.section("Speaker notes", notes, 2)]
    return flow.write([blocks.heading(name, 1), *content]) if content or title.strip() else ""


def in_reading_order(shapes: Sequence[Shape], depth: int = 0) -> list[Block]:
    """Cuts the slide at its widest gaps, again and again, so that what is near stays together."""
    shapes = [shape for shape in shapes if shape.content]
    groups = _cut(shapes) if len(shapes) > 1 and depth < _DEEPEST_CUT else []
    if len(groups) > 1:
        return [block for group in groups for block in in_reading_order(group, depth + 1)]
    ordered = sorted(shapes, key=lambda shape: (shape.box.top, shape.box.left))
    return [block for shape in ordered for block in shape.content]


def _cut(shapes: Sequence[Shape]) -> list[list[Shape]]:
    down = _gaps([(each.box.top, each.box.height, each) for each in shapes])
    across = _gaps([(each.box.left, each.box.width, each) for each in shapes])
    gaps = max(down, across, key=lambda found: max(gap for gap, _ in found))
    widest = max(gap for gap, _ in gaps)
    groups: list[list[Shape]] = [[]]
    for gap, shape in gaps:
        if gap > 0 and gap >= widest * _NEARLY:
            groups.append([])
        groups[-1].append(shape)
    return groups


def _gaps(extents: list[tuple[float, float, Shape]]) -> list[tuple[float, Shape]]:
    """Orders shapes along one axis, each with the empty space before it."""
    found: list[tuple[float, Shape]] = []
    reach = None
    for start, size, shape in sorted(extents, key=lambda each: each[0]):
        found.append((0 if reach is None else start - reach, shape))
        end = start + size * (1 - _OVERLAP)
        reach = end if reach is None else max(reach, end)
    return found
