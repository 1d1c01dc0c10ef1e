"""Cuts a document's text into the sentences, headings, code blocks and rows that can be quoted."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Kind = Literal["prose", "heading", "code", "row"]

LONGEST_SENTENCE = 800
# A longer block of code is a whole text set as one, such as an RFC, and is quoted by the piece.
_LONGEST_LISTING, _LONGEST_PIECE = 8000, 1600
STRUCK = re.compile(r"\[struck out: [^\]\n]{1,300}\]")
# Thai ends a sentence with a space, but also puts one around names and between listed things.
_SHORTEST_THAI = 40


class Span(NamedTuple):
    """`text[start:end]`, without surrounding whitespace or a list or heading marker.

    `block` numbers the paragraphs, list items, tables, headings and code blocks.
    """

    start: int
    end: int
    kind: Kind
    block: int


_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}(?=[^~]*$)")
_HEADING_MARKER = re.compile(r"#{1,6}(?:\s+|$)")
_LIST_MARKER = re.compile(r"(?:(?:[-*+•>]|\d{1,3}[.)])(?:\s+|$))*")
_RULE = re.compile(r"[-|:=*_\s]+")
# Inline code and struck words are matched only so that the stops inside them are passed over.
_STOP = re.compile(
    r"""``.{1,300}?``|`[^`]{1,300}`|\[struck[ ]out:[^\]]{1,300}\]
    | (?P<latin>[.!?…؟।۔։።]{1,4}["'”’»)\]]{0,3}(?:\[\d[\d,–-]{0,12}\]|\^\d[\d,–-]{0,12}){0,9})(?=\s)
    | (?P<unspaced>[。！？｡។။]{1,4}[」』”’）】]{0,3})
    | (?P<thai>[\u0e01-\u0e45\u0e47-\u0e4e])(?=[ ][\u0e01-\u0e44])""",
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"(?<![\w.])[\w.]+$")
_NEXT_WORD = re.compile(r"""\s*["'“‘«(\[]*(\S{0,30})""")
_DOTTED_LETTERS = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]")
_IDENTIFIER = re.compile(r"\w+(?:\(|[._]\w)|[a-z]+[A-Z]")
_NEVER_LAST = frozenset(
    """
    Capt Col Dr Gen Gov Hon Lt Messrs Mr Mrs Ms Mt Prof Rep Rev Sen Sgt St
    Cf E.g I.e approx bzw cf e.g i.e incl resp v viz vs z.B
    """.split()  # noqa: SIM905
)
_BEFORE_NUMBERS = frozenset(
    """
    apr art aug b c ca ch chap d dec eq eqs est feb fig figs jan jul jun mar no nos nov nr oct op p
    pp ref refs sec sect sep sept suppl tab ver vol vols
    """.split()  # noqa: SIM905
)
_SOMETIMES_LAST = frozenset({"al", "bros", "co", "corp", "dept", "etc", "inc", "jr", "ltd", "sr"})
_OPENERS = frozenset(
    """
    A After Also Although An As At But By For From He Her His However If In It Its On She So Some
    That The Their Then There These They This Those To Use We When While You
    """.split()  # noqa: SIM905
)


def split_sentences(text: str) -> list[Span]:
    """The spans of a text in the format of `Document.text`, in order and without overlap."""
    spans: list[Span] = []
    block = -1
    for start, end, kind, continues in _lines(text):
        if not continues:
            block += 1
        if kind == "code" and end - start > _LONGEST_LISTING:
            spans.extend(Span(*part, kind, block) for part in _pieces(text, start, end))
            continue
        if kind != "prose":
            spans.append(Span(start, end, kind, block))
            continue
        for sentence in _sentences(text, start, end):
            if not _is_struck(text[slice(*sentence)]):
                spans.extend(Span(*part, kind, block) for part in _bounded(text, *sentence))
    return spans


def without_struck(text: str) -> str:
    """Removes crossed-out words, which a quote shows but does not state."""
    return STRUCK.sub(" ", text)


def _is_struck(sentence: str) -> bool:
    stated = without_struck(sentence)
    return stated != sentence and not any(map(str.isalnum, stated))


def _lines(text: str) -> Iterator[tuple[int, int, Kind, bool]]:
    """Each line or whole code block, and whether it continues the table before it."""
    lines = _LINE.finditer(text)
    last_row_end = -1
    for match in lines:
        line = match[0]
        start, end = match.span()
        if fence := _FENCE.match(line):
            for inner in lines:
                end = inner.end()
                if inner[0].startswith(fence[0]) and not inner[0].strip(fence[0][0]):
                    break
            yield start, end, "code", False
        elif _RULE.fullmatch(line):
            if last_row_end >= 0 and text.count("\n", last_row_end, start) == 1:
                last_row_end = end
            else:
                last_row_end = -1
            continue
        elif line.startswith("|"):
            yield start, end, "row", last_row_end >= 0 and text.count("\n", last_row_end, start) < 2
            last_row_end = end
            continue
        else:
            heading = _HEADING_MARKER.match(line)
            marker = heading or _LIST_MARKER.match(line)
            start += marker.end() if marker else 0
            if start < end:
                yield start, end, "heading" if heading else "prose", False
        last_row_end = -1


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for stop in _STOP.finditer(text, start, end):
        if (
            stop.lastgroup == "unspaced"
            or (stop.lastgroup == "thai" and stop.end() - start >= _SHORTEST_THAI)
            or (stop.lastgroup == "latin" and _ends_sentence(text, stop, end))
        ):
            yield start, stop.end()
            start = _skip_space(text, stop.end(), end)
    if start < end:
        yield start, end


def _ends_sentence(text: str, stop: re.Match[str], end: int) -> bool:
    after = _NEXT_WORD.match(text, stop.end(), end)
    following = after[1] if after else ""
    if following[:1].islower() and not _IDENTIFIER.match(following):
        return False
    before = _LAST_WORD.search(text[max(stop.start() - 20, 0) : stop.start()])
    if stop[0] != "." or not before:
        return True
    word = before[0]
    if word in _NEVER_LAST:
        return False
    if word.lower() in _BEFORE_NUMBERS and any(map(str.isdigit, following[:2])):
        return False
    is_initial = len(word) == 1 and word.isupper()
    if is_initial or word.lower() in _SOMETIMES_LAST or _DOTTED_LETTERS.fullmatch(word):
        return following.rstrip(",") in _OPENERS
    return True


def _bounded(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > LONGEST_SENTENCE:
        earliest, latest = start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE
        breaks = (text.rfind(mark, earliest, latest) for mark in ("; ", ", ", "，", " "))
        cut = next((found + 1 for found in breaks if found >= 0), latest)
        if (mark := text.rfind("[struck out: ", start + 1, cut + 12)) > text.rfind("]", start, cut):
            cut = mark
        yield start, start + len(text[start:cut].rstrip())
        start = _skip_space(text, cut, end)
    yield start, end


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > _LONGEST_PIECE:
        earliest, latest = start + _LONGEST_PIECE // 4, start + _LONGEST_PIECE
        breaks = (text.rfind(mark, earliest, latest) for mark in ("\n\n", "\n", " "))
        cut = next((found for found in breaks if found >= 0), latest)
        yield start, start + len(text[start:cut].rstrip())
        start = _skip_space(text, cut, end)
    yield start, end


def _skip_space(text: str, start: int, end: int) -> int:
    while start < end and text[start].isspace():
        start += 1
    return start
