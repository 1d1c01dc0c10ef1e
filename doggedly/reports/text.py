"""Writes blocks as plain text, wrapped for a terminal or an e-mail."""

import textwrap

from rich.cells import cell_len, set_cell_size

from doggedly.reports import blocks

WIDTH = 80


def write(content: list[blocks.Block], width: int = WIDTH) -> str:
    return "\n\n".join(_block(block, width) for block in content)


def _block(block: blocks.Block, width: int) -> str:
    match block:
        case blocks.Heading(level, text):
            rule = ("=" if level == 1 else "-") * min(cell_len(text), width)
            return f"{_wrap(text, width)}\n{rule}"
        case blocks.Paragraph(parts):
            return _wrap(" ".join(map(_inline, parts)), width)
        case blocks.Code(text):
            return textwrap.indent(text, "    ")
        case blocks.Grid(rows):
            return _grid([[" ".join(map(_inline, c.parts)) for c in row] for row in rows], width)
        case blocks.Quote(content) | blocks.Callout(content):
            return "\n".join(f"| {line}".rstrip() for line in write(content, width - 2).split("\n"))
        case blocks.ItemList(items, numbered):
            return blocks.write_list([write(item, width - 4) for item in items], numbered=numbered)


def _grid(rows: list[list[str]], width: int) -> str:
    """A table too wide for the page becomes one list for each row."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    header, *body = rows
    if sum(widths) + 2 * (len(widths) - 1) <= width:
        lines = (header, ["-" * each for each in widths], *body)
        return "\n".join("  ".join(map(set_cell_size, line, widths)).rstrip() for line in lines)
    records = []
    for label, *cells in body:
        pairs = zip(header[1:], cells, strict=True)
        items = [_wrap(f"{column}: {cell}", width - 2) for column, cell in pairs]
        records.append(f"{_wrap(label, width)}\n{blocks.write_list(items, numbered=False)}")
    return "\n\n".join(records)


def _inline(part: blocks.Inline) -> str:
    match part:
        case str():
            return part
        case blocks.Address(url):
            return url
        case blocks.Mark() | blocks.Remark() | blocks.Citation():
            return part.text


def _wrap(text: str, width: int) -> str:
    # An address must stay in one piece to be copied.
    return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
