"""Joins the differently formatted runs of a paragraph into one line that keeps their meaning."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from lxml.etree import _Element as Element

from doggedly.readers import blocks
from doggedly.readers.office.equations import equation_text
from doggedly.readers.office.parts import attribute
from doggedly.readers.raised import CONTEXT, raised_text

Height = Literal["raised", "lowered", ""]

_PICTURE_FONTS = ("Symbol", "Webdings", "Wingdings", "Wingdings 2", "Wingdings 3")
_PRIVATE = re.compile("[\uf020-\uf0ff]")


class Run(NamedTuple):
    text: str
    struck: bool = False
    height: Height = ""
    bold: bool = False


def line_of(runs: Iterable[Run]) -> str:
    pieces = []
    for is_struck, group in groupby((run for run in runs if run.text), lambda run: run.struck):
        text = _on_the_line(group)
        if is_struck and text.strip():
            text = text.replace(text.strip(), blocks.struck(text), 1)
        pieces.append(text)
    return "".join(pieces)


def _on_the_line(runs: Iterable[Run]) -> str:
    # Editors cut runs anywhere, even between an exponent's sign and its digits.
    merged = [
        (height, "".join(run.text for run in group))
        for height, group in groupby(runs, lambda run: run.height)
    ]
    pieces, before = [], ""
    for at, (height, text) in enumerate(merged):
        if height == "raised":
            after = "".join(each[:CONTEXT] for _, each in merged[at + 1 : at + 4])
            text = raised_text(before, text, after)
        elif height == "lowered" and _would_run_on(before, text):
            text = f"_{text}"
        pieces.append(text)
        before = (before + text)[-CONTEXT:]
    return "".join(pieces)


def _would_run_on(before: str, lowered: str) -> bool:
    """Whether lowered text needs a mark. "CO2" is clear, but "xi" and "1012" are not."""
    is_joined = before[-1:].isalnum() and lowered[0].isalnum()
    return is_joined and (before[-1].isdigit() or not lowered[0].isdigit())


def shape_runs(paragraph: Element) -> Iterator[Run]:
    """Reads a paragraph of a shape on a slide or a sheet."""
    for run in paragraph.xpath("r | fld | br | m | AlternateContent/Choice[1]/*"):
        fonts = (attribute(run, f"rPr/{kind}", "typeface") for kind in ("latin", "sym"))
        text = equation_text(run) if run.tag == "m" else in_font(run.findtext("t") or "", *fonts)
        is_struck = attribute(run, "rPr", "strike") in ("sngStrike", "dblStrike")
        height = height_of(attribute(run, "rPr", "baseline"))
        yield Run("\n" if run.tag == "br" else text, is_struck, height)


def height_of(position: str) -> Height:
    """Reads a position that is given by name, such as "superscript", or as a signed offset."""
    if re.match(r"super|[0.]*[1-9]", position):
        return "raised"
    return "lowered" if position.startswith(("sub", "-")) else ""


def in_font(text: str, font: str, symbol_font: str = "") -> str:
    """Gives the characters that a font draws: in Symbol an "m" is a "μ".

    `symbol_font` draws only the private characters, as which Office saves inserted symbols.
    """
    if font.title() in _PICTURE_FONTS:
        return "".join(_drawn(character, font) for character in text)
    if text.isascii():
        return text
    return _PRIVATE.sub(lambda found: _drawn(found[0], symbol_font or font), text)


def _drawn(character: str, font: str) -> str:
    from mammoth.docx.dingbats import dingbats

    if not _PRIVATE.match(character):
        return chr(dingbats.get((font.title(), ord(character)), ord(character)))
    # A symbol that cannot be told must not vanish from between a figure and its unit.
    return chr(dingbats.get((font.title(), ord(character) - 0xF000), 0xFFFD))
