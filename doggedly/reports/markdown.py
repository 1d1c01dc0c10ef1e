"""Writes blocks as CommonMark."""

import re

from doggedly.reports.blocks import (
    Address,
    Block,
    Callout,
    Citation,
    Code,
    Grid,
    Heading,
    Inline,
    ItemList,
    Mark,
    Paragraph,
    Quote,
    Remark,
    write_list,
)
from doggedly.reports.escaping import escape, escape_start
from doggedly.reports.links import link_to


def write(blocks: list[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading(level, text):
            # Hashes at the end would be read as closing the heading.
            return re.sub(r" (#+)$", r" \\\1", f"{'#' * level} {escape(text)}")
        case Paragraph(parts):
            line = " ".join(map(_inline, parts))
            return line if not isinstance(parts[0], str) else escape_start(line)
        case Code(text, language):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}{language}\n{text}\n{fence}"
        case Grid(rows):
            header, *body = ([_cell(cell) for cell in row] for row in rows)
            lines = (header, ["---"] * len(header), *body)
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        case Quote(blocks) | Callout(blocks):
            return "\n".join(f"> {line}" if line else ">" for line in write(blocks).split("\n"))
        case ItemList(items, numbered):
            return write_list([write(item) for item in items], numbered=numbered)


def _cell(cell: Paragraph) -> str:
    return " ".join(map(_inline, cell.parts)).replace("|", "\\|")


def _inline(part: Inline) -> str:
    match part:
        case str():
            return escape(part)
        case Mark(text, strong):
            return f"**{text}**" if strong else text
        case Remark() | Citation():
            return part.text
        case Address(url) if link := link_to(url):
            return f"<{link}>"
        case Address(url):
            return f"`{url.replace('`', '%60')}`"
