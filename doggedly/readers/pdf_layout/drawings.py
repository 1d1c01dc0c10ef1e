"""What a page draws besides its text: the rules of tables, areas of paint, and bullets."""

import ctypes
import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix, PdfPage

# In points.
_THICKEST_RULE, _SAME_PLACE, _WIDEST_BREAK, _WIDEST_DOT = 2.6, 1.2, 2.0, 6.5
_MOST_SEGMENTS = 2000
_DEEPEST_FORM = 8

Rectangle = tuple[float, float, float, float]
"""Left, bottom, right and top, in the page's own coordinates."""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


class Frame(NamedTuple):
    """Coordinates in which the text runs to the right and down, however the page sets it."""

    angle: float = 0
    mirrored: bool = False

    def point(self, x: float, y: float) -> tuple[float, float]:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        along = x * cos + y * sin
        return -along if self.mirrored else along, x * sin - y * cos

    def box(self, rectangle: Rectangle) -> Box:
        (x1, y1), (x2, y2) = self.point(*rectangle[:2]), self.point(*rectangle[2:])
        return Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))


class Rule(NamedTuple):
    """A straight line. `at` is the y of one that runs across, or the x of one that runs down."""

    at: float
    start: float
    end: float


class Rules(NamedTuple):
    """Each list is sorted."""

    across: list[Rule]
    down: list[Rule]


class Drawings(NamedTuple):
    strokes: list[Rectangle]
    fills: list[Rectangle]
    pictures: list[Rectangle]
    dots: list[Rectangle]

    def rules(self, frame: Frame) -> Rules:
        across, down = [], []
        for left, top, right, bottom in map(frame.box, self.strokes):
            if right - left > bottom - top:
                across.append(Rule((top + bottom) / 2, left, right))
            else:
                down.append(Rule((left + right) / 2, top, bottom))
        return Rules(_joined(across), _joined(down))


def drawings_of(page: PdfPage) -> Drawings:
    found = Drawings([], [], [], [])
    count = pdfium.FPDFPage_CountObjects(page.raw)
    for at in range(count):
        _collect(pdfium.FPDFPage_GetObject(page.raw, at), PdfMatrix(), found, 0)
    return found


def _collect(part: object, outer: PdfMatrix, found: Drawings, depth: int) -> None:
    kind = pdfium.FPDFPageObj_GetType(part)
    if kind == pdfium.FPDF_PAGEOBJ_TEXT:
        return
    if kind == pdfium.FPDF_PAGEOBJ_FORM:
        inner = _matrix(part).multiply(outer)
        for at in range(pdfium.FPDFFormObj_CountObjects(part) if depth < _DEEPEST_FORM else 0):
            _collect(pdfium.FPDFFormObj_GetObject(part, at), inner, found, depth + 1)
        return
    edges = [ctypes.c_float() for _ in range(4)]
    pdfium.FPDFPageObj_GetBounds(part, *edges)
    bounds: Rectangle = outer.on_rect(*(edge.value for edge in edges))
    if kind != pdfium.FPDF_PAGEOBJ_PATH:
        (found.pictures if kind == pdfium.FPDF_PAGEOBJ_IMAGE else found.fills).append(bounds)
        return
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(part, filled, stroked)
    is_painted = filled.value and not is_white(part)
    if _is_thin(bounds):
        found.strokes.extend([bounds] if is_painted or stroked.value else [])
        return
    width, height = bounds[2] - bounds[0], bounds[3] - bounds[1]
    if 2 < width < _WIDEST_DOT and abs(width - height) < 0.5 and (is_painted or stroked.value):
        found.dots.append(bounds)
    if is_painted:
        found.fills.append(bounds)
    if stroked.value:
        sides = (_around(side) for outline in _outlines(part, outer) for side in pairwise(outline))
        found.strokes.extend(filter(_is_thin, sides))
    elif is_painted and pdfium.FPDFPath_CountSegments(part) > 5:
        found.strokes.extend(filter(_is_thin, map(_around, _outlines(part, outer))))


def is_white(part: object) -> bool:
    """Whether an object is filled with white, or with nothing that can be seen."""
    red, green, blue, opacity = (ctypes.c_uint() for _ in range(4))
    if not pdfium.FPDFPageObj_GetFillColor(part, red, green, blue, opacity):
        return False
    return min(red.value, green.value, blue.value) > 252 or not opacity.value


def _matrix(part: object) -> PdfMatrix:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(part, matrix)
    return PdfMatrix.from_raw(matrix)


def _outlines(path: object, outer: PdfMatrix) -> Iterator[list[tuple[float, float]]]:
    """The corners of each run of straight segments in a path."""
    matrix, x, y = _matrix(path).multiply(outer), ctypes.c_float(), ctypes.c_float()
    corners: list[tuple[float, float]] = []
    for at in range(min(pdfium.FPDFPath_CountSegments(path), _MOST_SEGMENTS)):
        segment = pdfium.FPDFPath_GetPathSegment(path, at)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        if pdfium.FPDFPathSegment_GetType(segment) != pdfium.FPDF_SEGMENT_LINETO:
            if len(corners) > 1:
                yield corners
            corners = []
        corners.append(matrix.on_point(x.value, y.value))
    if len(corners) > 1:
        yield corners


def _around(points: Sequence[tuple[float, float]]) -> Rectangle:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _is_thin(bounds: Rectangle) -> bool:
    short, long = sorted((bounds[2] - bounds[0], bounds[3] - bounds[1]))
    return short <= _THICKEST_RULE and long > 1.5 * short


def _joined(pieces: list[Rule]) -> list[Rule]:
    """Joins the pieces of each rule, which is often drawn cell by cell."""
    levels: list[list[Rule]] = []
    for piece in sorted(pieces):
        if not levels or piece.at - levels[-1][0].at > _SAME_PLACE:
            levels.append([])
        levels[-1].append(piece)
    rules: list[Rule] = []
    for level in levels:
        at = level[0].at
        for _, start, end in sorted(level, key=lambda piece: piece.start):
            if rules and rules[-1].at == at and start - rules[-1].end <= _WIDEST_BREAK:
                rules[-1] = Rule(at, rules[-1].start, max(end, rules[-1].end))
            else:
                rules.append(Rule(at, start, end))
    return rules


def between(rules: list[Rule], low: float, high: float) -> list[Rule]:
    """Picks the sorted rules that lie from `low` to `high`."""
    return rules[bisect_left(rules, (low,)) : bisect_left(rules, (high,))]
