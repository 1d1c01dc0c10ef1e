"""A number, date or name that the evidence holds, but in another place than the text does."""

import re
from collections import defaultdict
from typing import NamedTuple

from doggedly.core.claims.dates import Date, dates_in
from doggedly.core.claims.quantities import Quantity, quantities_in
from doggedly.core.text.terms import STOP_WORDS

_REACH = 5
_COPIED = 4


class _Item(NamedTuple):
    """A word, or a whole figure. All figures of a kind have the same `key`."""

    written: str
    key: str
    figure: Date | Quantity | None = None

    @property
    def kind(self) -> str:
        if self.figure:
            return self.key
        return "name" if self.written.istitle() and self.key not in STOP_WORDS else ""


_EDGE = _Item("", "")


def misplaced(text: str, pieces: list[str]) -> list[str]:
    """Where the text copies the words on both sides of something, and changes that thing."""
    own, theirs = _items(text), [item for piece in pieces for item in _items(piece)]
    by_kind = defaultdict(list)
    for place, item in enumerate(theirs):
        by_kind[item.kind].append(place)
    complaints = []
    for at, item in enumerate(own):
        same, rivals = [0], [(0, "")]
        for place in by_kind[item.kind] if item.kind else ():
            left, right = (_copied(own, at, theirs, place, way) for way in (-1, 1))
            if _same(item, theirs[place]):
                same.append(left + right)
            elif left and right and (item.figure or own[at - 1] is not _EDGE):
                rivals.append((left + right, theirs[place].written))
        copied, rival = max(rivals)
        # What the evidence lacks altogether is for the other rules to name.
        if copied >= max(_COPIED, max(same) + 2) and (len(same) > 1 or not item.figure):
            complaints.append(f'the quotes have "{rival}" where the sentence has "{item.written}"')
    return complaints


def _items(text: str) -> list[_Item]:
    items, done = [_EDGE], 0
    figures: list[Date | Quantity] = [*dates_in(text), *quantities_in(text)]
    for figure in sorted(figures, key=lambda figure: figure.start):
        items += _words(text[done : figure.start])
        items.append(_Item(text[figure.start : figure.end], f"<{type(figure).__name__}>", figure))
        done = figure.end
    return [*items, *_words(text[done:]), _EDGE]


def _words(text: str) -> list[_Item]:
    words = re.findall(r"\w+|[.!?](?=\s|\Z)", text)
    return [_EDGE if word in ".!?" else _Item(word, word.casefold()) for word in words]


def _copied(own: list[_Item], at: int, theirs: list[_Item], place: int, way: int) -> int:
    for distance in range(1, _REACH + 1):
        mine, other = own[at + way * distance], theirs[place + way * distance]
        if not _same(mine, other):
            return distance - 1
        if mine is _EDGE:
            return distance
    return _REACH


def _same(one: _Item, other: _Item) -> bool:
    a, b = one.figure, other.figure
    if isinstance(a, Date) and isinstance(b, Date):
        return a.includes(b) or b.includes(a)
    if isinstance(a, Quantity) and isinstance(b, Quantity):
        return a.agrees_with(b) or a.value / a.factor == b.value / b.factor
    return one.key == other.key
