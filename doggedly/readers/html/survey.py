"""Counts the letters in each part of a page: all of them, the linked, and the extracted."""

import re
import unicodedata
from collections import Counter, defaultdict
from itertools import islice

from lxml.html import HtmlElement

from doggedly.readers.html.tree import BLOCKS, LABEL

_NOT_LETTERS = re.compile(r"[\W_]+")
_PHRASE = 24  # letters that are unlikely to occur twice by chance
_SHORTEST_PROSE = 80


class Survey:
    """Each count includes an element's descendants. `prose` is in long paragraphs, and unlinked."""

    def __init__(self, body: HtmlElement) -> None:
        self.letters: Counter[HtmlElement] = Counter()
        self.linked: Counter[HtmlElement] = Counter()
        self.prose: Counter[HtmlElement] = Counter()
        self.found: Counter[HtmlElement] = Counter()
        self.echoed: Counter[HtmlElement] = Counter()  # found, or too short to be sure of
        self.found_blocks: set[HtmlElement] = set()
        self._elements = list(body.iter())
        self._lines: dict[HtmlElement, list[str]] = defaultdict(list)
        self._count(body, body, is_linked=False)
        self._texts = {block: "".join(parts) for block, parts in self._lines.items()}
        for block, text in self._texts.items():
            if len(text) - self.linked[block] >= _SHORTEST_PROSE:
                self.prose[block] = len(text) - self.linked[block]
        self._add_up(self.letters, self.linked, self.prose)

    def mark_found(self, lines: list[str]) -> None:
        """Finds an extractor's lines in the page."""
        squeezed = set(map(_squeezed, lines))
        whole = "".join(map(_squeezed, lines))
        phrases = {whole[start : start + _PHRASE] for start in range(len(whole) - _PHRASE + 1)}
        self.found, self.echoed = Counter(), Counter()
        for block, text in self._texts.items():
            starts = range(0, len(text) - _PHRASE + 1, _PHRASE)
            hits = sum(text[start : start + _PHRASE] in phrases for start in starts)
            if hits > len(starts) / 2 or hits > 3:
                self.found[block] = self.echoed[block] = len(text) * hits // len(starts)
            elif text in squeezed:
                self.echoed[block] = len(text)
        self._mark_kin()
        self.found_blocks = set(self.found)
        self._add_up(self.found, self.echoed)

    def _mark_kin(self) -> None:
        """Adds paragraphs set just as the found ones are: extractors may stop at an advert."""
        paragraphs = {block: _setting(block) for block in self._texts if block.tag == "p"}
        settings: Counter[object] = Counter()
        for block, setting in paragraphs.items():
            settings[setting] += self.found[block]
        most = self.found.total() / 3
        for block, setting in paragraphs.items():
            if settings[setting] > most and self.prose[block]:
                self.found[block] = self.echoed[block] = len(self._texts[block])

    def link_share(self, element: HtmlElement) -> float:
        return self.linked[element] / max(self.letters[element], 1)

    def is_prose(self, element: HtmlElement) -> bool:
        return self.prose[element] > self.letters[element] * 0.7

    def _count(self, element: HtmlElement, block: HtmlElement, *, is_linked: bool) -> None:
        if element.tag in BLOCKS or element.tag == LABEL:
            block = element
        is_linked = is_linked or (element.tag == "a" and element.get("href") is not None)
        self._add(element.text, element, block, is_linked)
        for child in element:
            self._count(child, block, is_linked=is_linked)
            self._add(child.tail, element, block, is_linked)

    def _add(self, text: str | None, owner: HtmlElement, block: HtmlElement, linked: bool) -> None:
        if text and (text := _squeezed(text)):
            self._lines[block].append(text)
            self.letters[owner] += len(text)
            if linked:
                self.linked[block] += len(text)

    def _add_up(self, *counts: Counter[HtmlElement]) -> None:
        for count in counts:
            for element in reversed(self._elements[1:]):
                if element in count:
                    count[element.getparent()] += count[element]


def _setting(block: HtmlElement) -> tuple[object, ...]:
    """A paragraph's class and those of its wrappers, and the element that holds them all."""
    line = [block, *islice(block.iterancestors(), 3)]
    return *((each.tag, each.get("class")) for each in line[:-1]), line[-1]


def _squeezed(text: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFC", text))
