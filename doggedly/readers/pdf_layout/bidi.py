"""Puts Arabic, Persian and Hebrew in the order in which they are typed, from where glyphs stand."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

_LETTERS = (
    "\u05d0-\u05f4\u0620-\u064a\u066e-\u06d5\u0750-\u07bf\u08a0-\u08c9\ufb1d-\ufdff\ufe70-\ufefc"
)
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_OTHER_LETTER = re.compile(rf"[^\W\d_{_LETTERS}]")
_SHAPED = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]+")

# Classes of glyphs: L and R are letters, N digits, S separators, M plus or minus, T signs like %.
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N", "CS": "S", "ES": "M", "ET": "T"}
_NUMBER = r"T*N+(?:[SM]N+)*T*"
_LEFT_TO_RIGHT_RUN = re.compile(rf"(?:N+[SM]?)?L(?:[^R]*[LN])?T*|{_NUMBER}")
_RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[^L]*R)?")
_LAM, _ALEFS = "ل", "اأإآ"
_PAIRS = {"(": ")", "[": "]", "{": "}", "«": "»"}

# In font sizes.
_NO_GAP, _SPACE, _PHRASE_GAP = 0.15, 0.3, 0.65


class Glyph(NamedTuple):
    """The letters of a ligature have the same `origin`. `word` numbers the words PDFium found."""

    text: str
    origin: float
    left: float
    right: float
    word: int


def is_right_to_left(text: str) -> bool:
    count = len(RIGHT_TO_LEFT.findall(text))
    return count > 0 and count > len(_OTHER_LETTER.findall(text))


def phrases_of(
    row: list[Glyph], size: float, right_to_left: bool
) -> Iterator[tuple[str, float, float]]:
    """Cuts a row at its wide gaps, and gives each part's text, left edge and right edge."""
    phrases: list[list[Glyph]] = []
    for glyph in _with_marks(row):
        if not phrases or glyph.left - phrases[-1][-1].right > _PHRASE_GAP * size:
            phrases.append([glyph])
            continue
        last = phrases[-1][-1]
        if glyph.origin - last.right > (_SPACE if glyph.word == last.word else _NO_GAP) * size:
            phrases[-1].append(last._replace(text=" "))
        phrases[-1].append(glyph._replace(right=max(glyph.right, last.right)))
    for phrase in phrases:
        text = _in_logical_order([glyph.text for glyph in phrase], right_to_left)
        yield text, phrase[0].left, phrase[-1].right


def _with_marks(row: list[Glyph]) -> list[Glyph]:
    """Sorts glyphs from left to right, with each vowel mark joined to the letter that bears it."""
    shown: list[Glyph] = []
    for _, same in groupby((glyph for glyph in row if glyph.text), lambda glyph: glyph.word):
        word = list(same)
        # Where PDFium has turned a word around, it has also turned the letters of its ligatures.
        steps = [b.origin - a.origin for a, b in pairwise(word)]
        is_turned = sum(step < 0 for step in steps) > sum(step > 0 for step in steps)
        shown += word[::-1] if is_turned else word
    letters = sorted((each for each in shown if not _is_mark(each)), key=lambda each: each.origin)
    for at, (one, other) in enumerate(pairwise(letters[:])):
        if one.origin == other.origin and one.text == _LAM and other.text in _ALEFS:
            letters[at : at + 2] = one._replace(text=other.text), other._replace(text=_LAM)
    origins = {letter.origin: at for at, letter in enumerate(letters)}
    edges = [letter.right for letter in letters[:-1]]
    for mark in filter(_is_mark, shown if letters else []):
        is_drawn_with_it = mark.origin in origins
        middle = (mark.left + mark.right) / 2
        at = origins[mark.origin] if is_drawn_with_it else bisect_left(edges, middle)
        right = max(letters[at].right, mark.right) if is_drawn_with_it else letters[at].right
        letters[at] = letters[at]._replace(text=letters[at].text + mark.text, right=right)
    return letters


def _is_mark(glyph: Glyph) -> bool:
    return unicodedata.category(glyph.text[0]) == "Mn"


def _in_logical_order(shown: list[str], right_to_left: bool) -> str:
    """Undoes the order of display, in which numbers and Latin words run to the right."""
    classes = "".join(_CLASSES.get(unicodedata.bidirectional(each[0]), " ") for each in shown)
    if right_to_left and re.fullmatch(f"{_NUMBER}M", classes):
        return "".join([shown[-1], *shown[:-1]])  # the sign is typed first, so it stands right
    if "R" not in classes:
        return "".join(shown)
    if any(unicodedata.bidirectional(each[0]) == "AL" for each in shown):
        # Among Arabic letters, a minus or per cent sign does not hold to its number.
        classes = re.sub("(?<!N)T|M", " ", classes)
    if classes.count("R") * (2 if right_to_left else 1) > classes.count("L"):
        return _reversed(shown, classes)
    for run in _RIGHT_TO_LEFT_RUN.finditer(classes):
        start, end = run.span()
        shown[start:end] = [_reversed(shown[start:end], run[0]), *[""] * (end - start - 1)]
    return "".join(shown)


def _reversed(shown: list[str], classes: str) -> str:
    units, done = [], 0
    for run in _LEFT_TO_RIGHT_RUN.finditer(classes):
        units += [*shown[done : run.start()], "".join(shown[run.start() : run.end()])]
        done = run.end()
    text = "".join(reversed(units + shown[done:]))
    return _with_brackets(_SHAPED.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text))


def _with_brackets(text: str) -> str:
    """Turns each bracket towards its words. Files differ in whether they name it as it looks."""
    for opening, closing in _PAIRS.items():
        either = f"[{re.escape(opening + closing)}]"
        text = re.sub(rf"(?<!\S){either}(?=\w)", opening, text)
        text = re.sub(rf"(?<=\S){either}(?!\w)", closing, text)
    return text
