"""Blocks as styled lines and tables, which is what a page is laid out from."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from doggedly.reports import blocks
from doggedly.reports.links import link_to, readable

INK, MUTED, ACCENT, RULE, SHADE = "1F2328", "59636E", "1A5FB4", "D1D9E0", "F3F5F7"

Style = Literal["plain", "strong", "quiet", "code"]
Kind = Literal["title", "heading", "body", "small", "code", "notice"]
_INLINE_CODE = re.compile(r"(?<!`)`([^`]+)`(?!`)")


class StyledText(NamedTuple):
    """`link` is a web address, or the number of a source."""

    text: str
    style: Style = "plain"
    link: str | int | None = None


@dataclass(frozen=True)
class StyledLine:
    """A paragraph. `marker` is a bullet, or the number of the source that it lists."""

    runs: list[StyledText]
    kind: Kind = "body"
    depth: int = 0
    quoted: bool = False
    marker: str | int | None = None


@dataclass(frozen=True)
class Cells:
    rows: list[list[list[StyledText]]]
    depth: int = 0

    def shares(self) -> list[float]:
        """Shares the width among the columns. Long text gets more, but less than in proportion."""
        longest = (
            max(sum(len(run.text) for run in cell) for cell in column)
            for column in zip(*self.rows, strict=True)
        )
        weights = [(min(length, 120) + 4) ** 0.6 for length in longest]
        return [weight / sum(weights) for weight in weights]


def flow(content: Sequence[blocks.Block], depth: int = 0) -> Iterator[StyledLine | Cells]:
    for block in content:
        match block:
            case blocks.Heading(level, text):
                yield StyledLine(runs_of(text), "title" if level == 1 else "heading")
            case blocks.Paragraph(parts, small):
                yield StyledLine(_joined(parts), "small" if small else "body", depth)
            case blocks.Code(text, _, ()):
                yield StyledLine([StyledText(text.expandtabs(4), "code")], "code", depth)
            case blocks.Code() | blocks.Grid():
                yield Cells([[_joined(c.parts) for c in row] for row in grid_of(block).rows], depth)
            case blocks.Callout(inner):
                yield from (
                    replace(each, kind="notice")
                    for each in flow(inner)
                    if isinstance(each, StyledLine)
                )
            case blocks.Quote():
                yield from _quote(block, depth)
            case blocks.ItemList(items, numbered):
                for number, item in enumerate(items, 1):
                    first, *rest = flow(item, depth + 1)
                    marker = number if numbered else "•"
                    yield replace(first, marker=marker) if isinstance(first, StyledLine) else first
                    yield from rest


def grid_of(block: blocks.Code | blocks.Grid) -> blocks.Grid:
    if isinstance(block, blocks.Grid):
        return block
    width = max(map(len, block.rows))
    return blocks.Grid(
        [
            [blocks.Paragraph((cell,)) for cell in (*row, *[""] * width)[:width]]
            for row in block.rows
        ]
    )


def runs_of(part: blocks.Inline) -> list[StyledText]:
    match part:
        case str():
            pieces = enumerate(_INLINE_CODE.split(part))
            return [StyledText(text, "code" if at % 2 else "plain") for at, text in pieces if text]
        case blocks.Mark(text, strong):
            return [StyledText(text, "strong" if strong else "plain")]
        case blocks.Remark(text):
            return [StyledText(text, "quiet")]
        case blocks.Address(url):
            link = link_to(url)
            return [StyledText(readable(url), "plain" if link else "quiet", link)]
        case blocks.Citation(sources):
            return [StyledText(source.label.rstrip(), link=source.number) for source in sources]


def is_right_to_left(text: str) -> bool:
    """Whether the text's first letter runs from right to left."""
    directions = map(unicodedata.bidirectional, text)
    return next((each for each in directions if each in ("L", "R", "AL")), "L") != "L"


def _joined(parts: Sequence[blocks.Inline]) -> list[StyledText]:
    runs: list[StyledText] = []
    for part in parts:
        # A citation stays on the line of the word before it.
        runs += [StyledText("\xa0" if isinstance(part, blocks.Citation) else " ")] if runs else []
        runs += runs_of(part)
    return runs


def _quote(quote: blocks.Quote, depth: int) -> Iterator[StyledLine | Cells]:
    pieces = [
        replace(p, quoted=True) if isinstance(p, StyledLine) else p
        for p in flow(quote.blocks, depth)
    ]
    if quote.link and pieces and isinstance(last := pieces[-1], StyledLine) and last.kind == "body":
        pieces[-1] = replace(
            last, runs=[*last.runs, StyledText("\xa0"), StyledText("»", link=quote.link)]
        )
    yield from pieces
