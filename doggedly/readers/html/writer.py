"""Writes a simplified tree as `Document.text`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

from lxml.html import HtmlElement

from doggedly.readers import blocks
from doggedly.readers.html.inline import Line, code_of, one_line
from doggedly.readers.html.pictures import PICTURE
from doggedly.readers.html.tables import holds_data, write_table
from doggedly.readers.html.tree import BLOCKS, HEADINGS, LABEL, SCOPE

_DEEPEST_INDENT = 4
_ROMAN = (("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1))


class _Heading(NamedTuple):
    level: int
    name: str


def render(root: HtmlElement, title: str = "") -> str:
    """Writes everything in an element. `title` heads text that resumes under no other heading."""
    writer = _Writer(title)
    writer.write(root)
    writer.end_paragraph()
    return "\n\n".join(writer.blocks)


class _Writer:
    def __init__(self, title: str) -> None:
        self.blocks: list[str] = []
        self._title = title
        self._line = Line()
        self._pictures: list[str] = []
        self._bullet = ""
        self._lists = 0
        self._path: tuple[_Heading, ...] = ()  # the headings that the next block belongs under
        self._written_path: tuple[_Heading, ...] = ()
        self._floor = 0  # the level that new headings must stay below
        self._shift = 0  # how far they are moved down for that

    def write(self, element: HtmlElement) -> None:
        if (scope := element.get(SCOPE)) is None:
            self._write(element)
        else:
            with self._scope(is_nested=scope == "nested"):
                self._write(element)

    def _write(self, element: HtmlElement) -> None:
        tag = element.tag
        if tag == "br":
            self._break_line(element)
        elif tag == PICTURE:
            self._pictures.append(element.get("alt"))
        elif tag == LABEL:
            self._start_section(one_line(element), self._floor + 1)
        elif tag in BLOCKS:
            self.end_paragraph()
            self._write_block(element)
            self.end_paragraph()
        elif not self._line.add_special(element):
            self._write_children(element)

    def _write_block(self, element: HtmlElement) -> None:
        tag = element.tag
        if tag in HEADINGS and element.find("p") is None:
            self._write_heading(element)
        elif tag == "pre":
            self._add(blocks.code_block(code_of(element)))
        elif tag in ("ol", "ul", "menu"):
            self._write_list(element)
        elif tag == "li":
            self._write_item(element, "-")
        elif tag == "dl":
            self._write_definitions(element)
        elif tag == "table" and holds_data(element):
            self._add(write_table(element, one_line))
        else:
            self._write_children(element)

    def _write_children(self, element: HtmlElement) -> None:
        self._line.add_text(element.text, element)
        for child in element:
            self.write(child)
            self._line.add_text(child.tail, element)

    def _break_line(self, line_break: HtmlElement) -> None:
        if (line_break.tail or "").lstrip()[:1].islower():  # the sentence goes on
            self._line.add_text("\n", line_break)
        else:
            self.end_paragraph()

    def _write_list(self, items: HtmlElement) -> None:
        """Writes a list with its numbers, by which other text may refer to its items."""
        step = 1 if items.get("reversed") is None else -1
        number = _number(items.get("start"), 1 if step > 0 else len(items.findall("li")))
        outer = self._lists
        self._line.add_text(items.text, items)
        for item in items:
            self._lists = outer + 1
            if item.tag == "li":
                number = _number(item.get("value"), number)
                bullet = _marker(number, items.get("type", "")) if items.tag == "ol" else "-"
                with self._scope(is_nested=True):
                    self._write_item(item, bullet)
                number += step
            else:
                self.write(item)
            self._line.add_text(item.tail, items)
        self._lists = outer

    def _write_item(self, item: HtmlElement, bullet: str) -> None:
        self._bullet = f"{'  ' * min(max(self._lists - 1, 0), _DEEPEST_INDENT)}{bullet} "
        self._write_children(item)
        self.end_paragraph()
        self._bullet = ""

    def _write_definitions(self, definitions: HtmlElement) -> None:
        """Makes each term the heading of its description. A note's number is no heading."""
        children = [
            inner
            for child in definitions
            for inner in (child if child.tag == "div" and child.find("dt") is not None else [child])
        ]
        self._line.add_text(definitions.text, definitions)
        terms: list[str] = []
        for is_term, group in groupby(children, key=lambda child: child.tag == "dt"):
            if is_term:
                terms = list(filter(None, map(_term, group)))
                continue
            name, described = "; ".join(terms), list(group)
            with self._scope(is_nested=True):
                if any(map(str.isalpha, name)) and any(map(_has_text, described)):
                    self._start_section(name, self._floor + 1)
                    self._floor, self._shift = self._path[-1].level, 0
                else:
                    self._add(blocks.paragraph(name))
                for child in described:
                    self.write(child)
                    self._line.add_text(child.tail, definitions)
            terms = []
        self.end_paragraph()
        for term in terms:
            self._add(blocks.paragraph(term))

    @contextmanager
    def _scope(self, *, is_nested: bool) -> Iterator[None]:
        """Ends the headings that start inside, so that later text is not under them."""
        self.end_paragraph()
        outer = self._path, self._floor, self._shift
        if is_nested and self._path:
            self._floor, self._shift = self._path[-1].level, 0
        yield
        self.end_paragraph()
        self._path, self._floor, self._shift = outer

    def _write_heading(self, heading: HtmlElement) -> None:
        level = int(heading.tag[1])
        self._shift = max(self._shift, self._floor + 1 - level)
        number = self._bullet.strip() if self._bullet.strip()[:1].isdigit() else ""
        if name := one_line(heading):
            self._start_section(f"{number} {name}", level + self._shift)

    def _start_section(self, name: str, level: int) -> None:
        self.end_paragraph()
        if name:
            self._bullet, self._lists = "", 0
            self._path = tuple(each for each in self._path if each.level < level)
            self._write_path(sibling_level=level)
            self._path = self._written_path = (*self._path, _Heading(level, name))
            self.blocks.append(blocks.heading(name, level))

    def _write_path(self, sibling_level: int = 99) -> None:
        """Repeats the headings that text resumes under, after a term or a box."""
        written = tuple(each for each in self._written_path if each.level < sibling_level)
        if written != self._path:
            path = self._path or ((_Heading(1, self._title),) if self._title else ())
            missing = [each for each in path if each not in written] or path[-1:]
            self.blocks += [blocks.heading(each.name, each.level) for each in missing]
            self._path = self._written_path = path

    def end_paragraph(self) -> None:
        line = self._line.take()
        if line.strip() and (text := blocks.paragraph(line)):
            self._add(self._bullet + text)
            self._bullet = ""
        while self._pictures:
            self._add(f"Picture: {self._pictures.pop(0)}")

    def _add(self, block: str) -> None:
        if block:
            self._write_path()
            self.blocks.append(block)


def _has_text(element: HtmlElement) -> bool:
    return any(text.strip() for text in element.itertext())


def _number(stated: str | None, otherwise: int) -> int:
    return int(stated) if stated and re.fullmatch("[0-9]{1,3}", stated) else otherwise


def _marker(number: int, style: str) -> str:
    if style in ("a", "A") and 0 < number <= 26:
        return f"- ({chr(ord(style) + number - 1)})"
    if style in ("i", "I") and 0 < number < 40:
        numeral = ""
        for sign, value in _ROMAN:
            times, number = divmod(number, value)
            numeral += sign * times
        return f"- ({numeral if style == 'i' else numeral.upper()})"
    return f"{number}."


def _term(term: HtmlElement) -> str:
    """Names a member with its owner, which an anchor such as `asyncio.Task.cancel` gives."""
    text = one_line(term)
    if member := re.fullmatch(r"(?:\w+\.)+(\w+)\.(\w+)", term.get("id", "")):
        return re.sub(rf"(?<![\w.]){member[2]}(?![\w.])", f"{member[1]}.{member[2]}", text, count=1)
    return text
