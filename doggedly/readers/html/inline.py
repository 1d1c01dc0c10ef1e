"""Writes running text: code, and what is raised, lowered or crossed out."""

import re
from itertools import groupby
from typing import Literal, NamedTuple

from lxml.html import HtmlElement

from doggedly.readers import blocks
from doggedly.readers.html.pictures import PICTURE
from doggedly.readers.html.tree import BLOCKS, LABEL, text_of
from doggedly.readers.html.visibility import STRUCK
from doggedly.readers.raised import CONTEXT, raised_text


class _Run(NamedTuple):
    text: str
    is_struck: bool = False
    position: Literal["", "sup", "sub"] = ""


def one_line(element: HtmlElement) -> str:
    """Writes everything in an element on one line, with its blocks kept apart."""
    runs = Line(quotes_code=element.tag in ("td", "th", "caption"))
    runs.add_content(element)
    return blocks.unwrap(runs.take())


class Line:
    """Gathers running text. What is raised or crossed out is written once its neighbours are in."""

    def __init__(self, *, quotes_code: bool = True) -> None:
        self._runs: list[_Run] = []
        self._quotes_code = quotes_code

    def add_text(self, text: str | None, owner: HtmlElement) -> None:
        if text:
            self._runs.append(_Run(text, owner.get(STRUCK) is not None))

    def add_content(self, element: HtmlElement) -> None:
        self.add_text(element.text, element)
        for child in element:
            if child.tag in BLOCKS or child.tag in ("br", LABEL):
                self.add_text("; " if _follows_item(child) else " ", element)
                self.add_content(child)
                self.add_text(" ", element)
            elif child.tag == PICTURE:
                self.add_text(f" {child.get('alt')} " if self._quotes_code else "", child)
            elif not self.add_special(child):
                self.add_content(child)
            self.add_text(child.tail, element)

    def add_special(self, element: HtmlElement) -> bool:
        """Adds code, or raised or lowered text. Gives False for any other element."""
        tag, is_struck = element.tag, element.get(STRUCK) is not None
        if tag in ("sup", "sub"):
            text = one_line(element) if len(element) and not is_struck else element.text_content()
            if tag == "sup" and re.fullmatch(r"[\d,–-]{1,12}|[a-z]", text) and _is_linked(element):
                self._runs.append(_Run(f"[{text}]", is_struck))
            else:
                self._runs.append(_Run(text, is_struck, tag))
                if element.get("class"):  # a mark of its own, and no piece of the next one
                    self._runs.append(_Run("", is_struck))
        elif tag == "code" and self._quotes_code and element.find(".//p") is None:
            text = element.text_content()
            if len(element) and not is_struck:
                inner = Line(quotes_code=False)
                inner.add_content(element)
                text = inner.take()
            code = text.strip()
            quoted = f"`` {code} ``" if "`" in code else f"`{code}`"
            self._runs.append(_Run(text.replace(code, quoted) if code else text, is_struck))
        else:
            return False
        return True

    def take(self) -> str:
        runs, self._runs = self._runs, []
        if not any(run.is_struck or run.position for run in runs):
            return "".join(run.text for run in runs)
        parts = []
        for is_struck, group in groupby(runs, key=lambda run: run.is_struck):
            text = _on_the_line(list(group))
            parts.append(f" {blocks.struck(text)} " if is_struck and text.strip() else text)
        return "".join(parts)


def code_of(element: HtmlElement) -> str:
    """The text of a code block, whose lines may be parted by tags alone."""
    parts = [element.text or ""]
    for child in element:
        inner = code_of(child)
        if child.get(STRUCK) is not None and element.get(STRUCK) is None:
            inner = blocks.struck(inner)
        is_line = child.tag in ("br", "div", "p", "li", "tr") or is_named_line(child)
        is_ended = inner.endswith("\n") or (child.tag != "br" and (child.tail or "")[:1] == "\n")
        parts += [inner, "\n" if is_line and not is_ended else "", child.tail or ""]
    text = "".join(parts)
    return blocks.struck(text) if element.tag == "pre" and element.get(STRUCK) is not None else text


def is_named_line(element: HtmlElement) -> bool:
    return element.get("data-line") is not None or "line" in element.get("class", "").split()


def _on_the_line(runs: list[_Run]) -> str:
    merged = [
        (position, "".join(run.text for run in group))
        for position, group in groupby(runs, key=lambda run: run.position)
    ]
    parts, before = [], ""
    for number, (position, text) in enumerate(merged):
        if position == "sup":
            after = "".join(text[:CONTEXT] for _, text in merged[number + 1 : number + 3])
            text = raised_text(before, text, after)
        elif position == "sub" and _needs_index_mark(before, text):
            text = f"_{text}"
        elif number and merged[number - 1][0] == "sub" and (before[-1:] + text[:1]).isdigit():
            text = f" {text}"
        parts.append(text)
        before = (before + text)[-CONTEXT:]
    return "".join(parts)


def _needs_index_mark(before: str, lowered: str) -> bool:
    """Whether lowered text would run into what it follows. "CO2" is clear, but "xi" is not."""
    is_joined = before[-1:].isalnum() and lowered[:1].isalnum()
    return is_joined and (before[-1].isdigit() or not lowered[0].isdigit())


def _is_linked(element: HtmlElement) -> bool:
    return element.find(".//a") is not None or element.getparent().tag == "a"


def _follows_item(element: HtmlElement) -> bool:
    previous = element.getprevious()
    if element.tag != "li" or previous is None:
        return False
    return text_of(previous)[-1:] not in ".,;:!?"
