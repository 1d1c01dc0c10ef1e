"""Writes blocks as plain text, wrapped for a terminal or an e-mail."""

import textwrap

from rich.cells import cell_len

from doggedly.reports.blocks import (
    Address,
    Block,
    Code,
    Heading,
    Inline,
    Listing,
    Mark,
    Paragraph,
    Quote,
    write_list,
)

WIDTH = 80


def write(blocks: list[Block], width: int = WIDTH) -> str:
    return "\n\n".join(_block(block, width) for block in blocks)


def _block(block: Block, width: int) -> str:
    match block:
        case Heading(level, text):
            rule = ("=" if level == 1 else "-") * min(cell_len(text), width)
            return f"{_wrap(text, width)}\n{rule}"
        case Paragraph(parts):
            return _wrap(" ".join(map(_inline, parts)), width)
        case Code(text):
            return textwrap.indent(text, "    ")
        case Quote(blocks):
            return "\n".join(f"| {line}".rstrip() for line in write(blocks, width - 2).split("\n"))
        case Listing(items, numbered):
            return write_list([write(item, width - 4) for item in items], numbered=numbered)


def _inline(part: Inline) -> str:
    match part:
        case str():
            return part
        case Mark(text) | Address(text):
            return text


def _wrap(text: str, width: int) -> str:
    # An address must stay in one piece to be copied.
    return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
