"""Writes blocks as CommonMark."""

import re
from urllib.parse import quote

from doggedly.core.urls import is_web_url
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
from doggedly.reports.escaping import escape, escape_start


def write(blocks: list[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading(level, text):
            # Hashes at the end would be read as closing the heading.
            return re.sub(r" (#+)$", r" \\\1", f"{'#' * level} {escape(text)}")
        case Paragraph(parts):
            line = " ".join(map(_inline, parts))
            return line if isinstance(parts[0], Mark) else escape_start(line)
        case Code(text, language):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}{language}\n{text}\n{fence}"
        case Quote(blocks):
            return "\n".join(f"> {line}" if line else ">" for line in write(blocks).split("\n"))
        case Listing(items, numbered):
            return write_list([write(item) for item in items], numbered=numbered)


def _inline(part: Inline) -> str:
    match part:
        case str():
            return escape(part)
        case Mark(text, strong):
            return f"**{text}**" if strong else text
        case Address(url) if is_web_url(url):
            return "<" + quote(url, safe="%/:?#@!$&'()*+,;=[]") + ">"
        case Address(url):
            return f"`{url.replace('`', '%60')}`"
