"""Whether a hyphen at the end of a line belongs to the word. The document itself is the guide."""

import re
from collections.abc import Iterable

from doggedly.readers.blocks import unwrap

_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN = re.compile(r"[\w-]*\w(?=-$)")
_OPEN_ADDRESS = re.compile(r"(?:https?:|www\.)(?:\S*[/_=-])?$")
_SHORTEST_PART = 3


class Hyphens:
    def __init__(self, lines: Iterable[str]) -> None:
        whole = re.sub(r"\w{1,40}-\n\w+", " ", "\n".join(lines).lower())
        compounds = set(_WORD.findall(whole))
        self._words = {part for word in compounds for part in word.split("-")}
        self._pairs = set(re.findall(r"\b(?=(\w+-\w+))", " ".join(compounds)))

    def ending(self, line: str, following: str) -> str:
        """The line as it stands before the next one in a paragraph."""
        if _OPEN_ADDRESS.search(line) and re.match(r"\S*[/._-]\w", following):
            return line
        start, end = _BROKEN.search(line[-60:]), re.match(r"\w+", following)
        if start and end:
            if end[0] in ("and", "or") and (start[0] + end[0]).lower() not in self._words:
                return f"{line} "  # as in "pre- and post-war"
            return line if self._is_compound(start[0], end[0]) else line[:-1]
        is_closed_up = re.search(r"\S[–—]$", line) or " " not in unwrap(
            f"{line[-1]}\n{following[0]}"
        )
        return line if is_closed_up else f"{line} "

    def _is_compound(self, start: str, end: str) -> bool:
        left, right = start.rpartition("-")[2].lower(), end.lower()
        if left + right in self._words and not (left[-1].isdigit() or right[0].isdigit()):
            return False
        if f"{left}-{right}" in self._pairs or not (left[-1].isalpha() and right[0].isalpha()):
            return True
        if end[0].isupper() != start[-1].isupper():
            return True
        return all(len(part) >= _SHORTEST_PART and part in self._words for part in (left, right))
