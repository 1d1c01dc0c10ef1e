"""Finds each quote's context: what stands above it and is needed to understand it."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from doggedly.core.text.sentences import Span

SEPARATOR = " > "

_CAPTION_MARK = "Table: "
_LONGEST_PART = 240
_MOST_CAPTION_LINES = 3
_MOST_LABELS = 6
_STOP = re.compile(r"[.!?。！？][\"”’]?$")
_ABOUT_A_TABLE = re.compile(r"\btables?\b|\)\.$", re.IGNORECASE)
_SUB_HEADING = re.compile(r"\| *([^|]*[^\W\d][^|]*)\|(?: *\|)+")
# Accounts have a corner that is blank or gives the units, or years over their columns.
_OF_ACCOUNTS = re.compile(r"^\| *[|(]|\b(?:19|20)\d\d\b")
_WORD = re.compile(r"\w+")


class Context(NamedTuple):
    """The numbers of the spans that one span stands under, outermost first.

    `headings` include definition terms, and a heading is the last of its own. `labels` are a
    table's caption and units and its sub-heading rows, or the line that introduces a list and
    the items that an item is nested in.
    """

    headings: tuple[int, ...] = ()
    labels: tuple[int, ...] = ()
    header: int | None = None

    @property
    def spans(self) -> tuple[int, ...]:
        return (*self.headings, *self.labels, *(() if self.header is None else (self.header,)))


def contexts_of(text: str, spans: Sequence[Span]) -> list[Context]:
    """Gives the context of each span of a text in the format of `Document.text`."""
    contexts: list[Context] = []
    levels: dict[int, int] = {}
    section = Context()
    items: dict[int, int] = {}  # by indentation; the line that introduces the list is at -1
    groups: dict[int, str] = {}
    continuation = None
    for _, group in groupby(range(len(spans)), lambda at: spans[at].block):
        block = list(group)
        first = spans[block[0]]
        labels: tuple[int, ...] = ()
        marker = _marker(text, first)
        if first.kind == "heading":
            levels = _nested(levels, marker.count("#"), block[0])
            section = Context(tuple(levels.values()))
        if first.kind == "prose" and marker.strip():
            indent = len(marker) - len(marker.lstrip())
            items = _nested(items or _lead_in(text, spans, block[0]), indent, block[0])
            labels = tuple(items.values())[-_MOST_LABELS - 1 : -1]
        else:
            items = {}
        if first.kind == "row":
            of_table = section._replace(labels=_caption(text, spans, block[0]))
            top = [text[spans[at].start : spans[at].end] for at in (*of_table.labels, block[0])]
            # A table that runs on to another page repeats its caption and header.
            if (top, min(of_table.labels, default=block[0])) != continuation:
                groups = {}
            contexts += _rows(text, spans, block, of_table, groups)
            continuation = (top, block[-1] + 1)
        else:
            contexts += [section._replace(labels=labels) if labels else section] * len(block)
    return contexts


def describe(text: str, spans: Sequence[Span], context: Context) -> str:
    """Writes a context as a path, such as "Pricing > Pro". A row's ends with the header row."""
    parts = (text[spans[at].start : spans[at].end] for at in (*context.headings, *context.labels))
    labels = (_sub_heading(part) or part.removeprefix(_CAPTION_MARK) for part in parts)
    path = [each if len(each) <= _LONGEST_PART else f"{each[:_LONGEST_PART]}…" for each in labels]
    if context.header is not None:
        path.append(text[spans[context.header].start : spans[context.header].end])
    return SEPARATOR.join(dict.fromkeys(path))


def parts_of(context: str | None) -> list[str]:
    """Splits a described context into pieces that each occur in the document's text."""
    return [part.removesuffix("…") for part in (context or "").split(SEPARATOR) if part]


def _sub_heading(row: str) -> str:
    """Gives the words of a row that has only its first cell filled, and so names those below."""
    found = _SUB_HEADING.fullmatch(row) if row.endswith(" |") and len(row) < 1000 else None
    return found[1].strip() if found else ""


def _marker(text: str, span: Span) -> str:
    """What precedes the first span of a line: the mark of a heading or of a list item."""
    return text[text.rfind("\n", 0, span.start) + 1 : span.start]


def _nested(open_spans: dict[int, int], depth: int, span: int) -> dict[int, int]:
    """Opens a span at a depth, which closes those that are as deep or deeper."""
    return {outer: at for outer, at in open_spans.items() if outer < depth} | {depth: span}


def _lead_in(text: str, spans: Sequence[Span], item: int) -> dict[int, int]:
    above = spans[item - 1] if item else None
    return (
        {-1: item - 1} if above and above.kind == "prose" and text[above.end - 1] in ":：" else {}
    )


def _caption(text: str, spans: Sequence[Span], row: int) -> tuple[int, ...]:
    """Finds the lines right above a table that name it: a caption, a title, units, a lead-in."""
    found: list[int] = []
    at = row - 1
    while at >= 0 and spans[at].kind == "prose" and len(found) < _MOST_CAPTION_LINES:
        first = at
        while first and spans[first - 1].block == spans[at].block:
            first -= 1
        line = text[spans[at].start : spans[at].end]
        if text.startswith(_CAPTION_MARK, spans[first].start):
            found += range(at, first - 1, -1)
        elif _marker(text, spans[first]).strip() or (
            _STOP.search(line) and not _ABOUT_A_TABLE.search(line)
        ):
            break
        else:
            found.append(at)
            if first < at or line.endswith((":", ".")):  # prose, which no title continues
                break
        at = first - 1
    return tuple(sorted(found)[:_MOST_LABELS])


def _rows(
    text: str, spans: Sequence[Span], rows: list[int], table: Context, groups: dict[int, str]
) -> Iterator[Context]:
    """Gives the contexts of a table's rows. `groups` is kept up with the open sub-headings."""
    lines = {at: text[spans[at].start : spans[at].end] for at in rows}
    header = ""
    if len(rows) > 1 and "---" in text[spans[rows[0]].end : spans[rows[1]].start]:
        yield table
        table, header, rows = table._replace(header=rows[0]), lines[rows[0]], rows[1:]
    # In a list of records, a row with only its first cell filled is a record with blanks.
    opens_with_group = _sub_heading(lines[rows[0]]) and lines[rows[0]].count("|") > 3
    is_grouped = bool(groups or opens_with_group or _OF_ACCOUNTS.search(header))
    for at in rows:
        name = _sub_heading(lines[at])
        if name and (is_grouped or name.endswith(":")):
            # It is inside the one that opens the table right above it, or, if it ends in a colon,
            # inside those that do not.
            for each, outer in list(groups.items()):
                if not (each == rows[0] == at - 1 or (name[-1] == ":" and outer[-1] != ":")):
                    del groups[each]
            yield table._replace(labels=(*table.labels, *groups))
            groups[at] = name
        elif groups:
            opened, summed = list(groups), _summed_up(lines[at], list(groups.values()))
            yield table._replace(labels=(*table.labels, *opened[: summed + 1]))
            for each in opened[summed:]:
                del groups[each]
        else:
            yield table


def _summed_up(row: str, groups: list[str]) -> int:
    """Finds the group that a row closes, as "Total current assets" does "Current assets".

    If there is none, it gives the number of groups.
    """
    label = _WORD.findall(row.split("|")[1].casefold())
    for place in reversed(range(len(groups))):
        ending = _WORD.findall(groups[place].casefold())[-2:]
        if label[-len(ending) :] == ending:
            return place
    return len(groups) - 1 if label[:1] == ["total"] else len(groups)
