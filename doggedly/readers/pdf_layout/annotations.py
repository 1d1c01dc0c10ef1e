"""What is laid over a page: the values in a form, typed notes, strokes through words, and links."""

import ctypes
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfPage

from doggedly.core.evidence import Link
from doggedly.readers.blocks import unwrap
from doggedly.readers.pdf_layout.drawings import Box, Frame, Rule
from doggedly.readers.pdf_layout.words import Word

TICKED, UNTICKED = "[x]", "[ ]"
_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)
_HIDDEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13


class Annotations(NamedTuple):
    values: list[tuple[Box, str]]
    strokes: list[Rule]
    links: list[tuple[Box, str]]


def annotations_of(page: PdfPage, frame: Frame) -> Annotations:
    found = Annotations([], [], [])
    for at in range(pdfium.FPDFPage_GetAnnotCount(page.raw)):
        note = pdfium.FPDFPage_GetAnnot(page.raw, at)
        kind, edges = pdfium.FPDFAnnot_GetSubtype(note), pdfium.FS_RECTF()
        if pdfium.FPDFAnnot_GetRect(note, edges) and not pdfium.FPDFAnnot_GetFlags(note) & _HIDDEN:
            box = frame.box((edges.left, edges.bottom, edges.right, edges.top))
            if kind == pdfium.FPDF_ANNOT_WIDGET:
                found.values.append((box, _value(page, note)))
            elif kind == pdfium.FPDF_ANNOT_FREETEXT:
                found.values.append((box, _entry(note, b"Contents")))
            elif kind == pdfium.FPDF_ANNOT_STRIKEOUT:
                found.strokes.extend(_strokes(note, frame))
            elif kind == pdfium.FPDF_ANNOT_LINK:
                found.links.append((box, _address(page, note)))
        pdfium.FPDFPage_CloseAnnot(note)
    return found


def with_values(words: list[Word], values: list[tuple[Box, str]]) -> list[Word]:
    """Puts each value of a form among the words, next to its label."""
    placed: dict[int, list[Word]] = {}
    for box, text in values:
        if not text:
            continue
        first_line = box._replace(bottom=min(box.bottom, box.top + 24))
        level = [at for at, word in enumerate(words) if _is_level(word, first_line)]
        before = [at for at in level if words[at].left < box.left]
        if before:
            near = max(before, key=lambda at: words[at].left)
        elif level:
            near = min(level, key=lambda at: words[at].left)
        else:
            near = min(range(len(words)), key=lambda at: _distance(words[at], box), default=-1)
        size = words[near].size if words else 10
        y = words[near].y if level else (first_line.top + first_line.bottom + 0.7 * size) / 2
        right = min(box.right, box.left + 0.5 * size * len(text))
        after = near - 1 if level and not before else near
        placed.setdefault(after, []).append(Word(text, box.left, right, y, size))
    return [
        word
        for at in range(-1, len(words))
        for word in (*words[max(at, 0) : at + 1], *sorted(placed.get(at, []), key=_place))
    ]


def _place(word: Word) -> tuple[int, float]:
    return round(word.y), word.left


def _is_level(word: Word, box: Box) -> bool:
    return box.top - 1 <= word.y - 0.3 * word.size <= box.bottom + 1


def _distance(word: Word, box: Box) -> tuple[bool, float, float]:
    """Ranks the words above a box, so that the end of the nearest line comes first."""
    is_above = word.y < box.bottom and word.left < box.right and box.left - word.size < word.right
    return not is_above, round(abs(box.top - word.y)), -word.left


def links_of(words: list[Word], links: list[tuple[Box, str]]) -> list[Link]:
    found = []
    for box, url in links:
        if url.lower().startswith(("http://", "https://")):
            shown = (
                word.text
                for word in words
                if _is_level(word, box) and word.left < box.right - 1 and box.left + 1 < word.right
            )
            found.append(Link(url=url, text=" ".join(shown)))
    return found


def _value(page: PdfPage, widget: object) -> str:
    form = page.formenv
    if not form:
        return _entry(widget, b"V")
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in _BOXES:
        return TICKED if pdfium.FPDFAnnot_IsChecked(form, widget) else UNTICKED
    if kind in _CHOICES:
        options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
        chosen = [at for at in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, at)]
        if chosen:
            label = partial(pdfium.FPDFAnnot_GetOptionLabel, form, widget)
            return ", ".join(_string(partial(label, at)) for at in chosen)
    is_secret = pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD
    if is_secret or kind not in (pdfium.FPDF_FORMFIELD_TEXTFIELD, *_CHOICES):
        return ""
    return _string(partial(pdfium.FPDFAnnot_GetFormFieldValue, form, widget))


def _entry(note: object, key: bytes) -> str:
    return _string(partial(pdfium.FPDFAnnot_GetStringValue, note, key))


def _string(fill: Callable[[object, int], int]) -> str:
    """Calls a function of PDFium's once for the length of its answer, and again for the text."""
    buffer = (pdfium.FPDF_WCHAR * (fill(None, 0) // 2 + 1))()
    fill(buffer, ctypes.sizeof(buffer))
    return unwrap(bytes(buffer).decode("utf-16-le", "replace").rstrip("\0"))


def _strokes(note: object, frame: Frame) -> Iterator[Rule]:
    corners = pdfium.FS_QUADPOINTSF()
    for at in range(pdfium.FPDFAnnot_CountAttachmentPoints(note)):
        pdfium.FPDFAnnot_GetAttachmentPoints(note, at, corners)
        xs = (corners.x1, corners.x2, corners.x3, corners.x4)
        ys = (corners.y1, corners.y2, corners.y3, corners.y4)
        box = frame.box((min(xs), min(ys), max(xs), max(ys)))
        yield Rule((box.top + box.bottom) / 2, box.left, box.right)


def _address(page: PdfPage, note: object) -> str:
    action = pdfium.FPDFLink_GetAction(pdfium.FPDFAnnot_GetLink(note))
    length = pdfium.FPDFAction_GetURIPath(page.pdf.raw, action, None, 0)
    buffer = ctypes.create_string_buffer(length + 1)
    pdfium.FPDFAction_GetURIPath(page.pdf.raw, action, buffer, length)
    return buffer.value.decode("utf-8", "replace").strip()
