"""The paragraphs and tables of an office document, and how they become `Document.text`."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from doggedly.readers import blocks
from doggedly.readers.office.runs import Run
from doggedly.readers.source import unreadable
from doggedly.readers.tables import table_text

Role = Literal["title", "code", "caption", "note", "bold", ""]

LARGEST_TABLE = 2_000_000  # cells, with merged ones repeated
_LONGEST_HEADING = 200
_LONGEST_ANCHOR = 80
# A short line that is no sentence, no field of a form and no amount.
_HEADLINE = re.compile(r"(?=.*[^\W\d]{2})(?!.*:\s*\d)[^\n\t$€£¥%]{1,100}(?<![.,;:!。])")
_LETTERED = re.compile(r"\(\w{1,5}\)|[a-z]{1,5}[.)]")
_CLAUSE = re.compile(r"(?:\S+\s+){6}.*(?:[.;:,]|[;,] (?:and|or))$")
_BETWEEN_FIGURES = re.compile(r"(?<=\d) ?[\t\n]\s*(?=\d)")
_CODE_STYLE = re.compile(r"\bcode\b|preformatted")
_TABLE_LABEL = re.compile(r"Tab(?:le|elle|leau|la|ela|ella|el)? [A-Z]?[\d.-]+(?:$|\W ?\W|\s[A-Z])")
_FIGURE_LABEL = re.compile(r"fig|abb|illus|image|chart|graph|рис|图|図", re.I)
# Office adds a notice, after a blank line, to a description that it made up.
_MADE_UP_DESCRIPTION = re.compile(r"\n\n|automatically generated|^\S*$|\.\w{3,4}$|:\\")


class Paragraph(NamedTuple):
    """`label` is its bullet or number, and `level` is above 0 for a heading."""

    text: str
    label: str = ""
    level: int = 0
    role: Role = ""


class Table(NamedTuple):
    rows: list[list[str]]
    header_rows: int | None = None
    caption: str = ""
    expects_header: bool = False


Block = Paragraph | Table | str  # a string is already written
Cell = list[Block]


def role_of(style_name: str, runs: Iterable[Run]) -> Role:
    if _CODE_STYLE.search(style_name):
        return "code"
    if style_name == "title":
        return "title"
    if style_name.endswith("caption"):
        return "caption"
    return "bold" if {run.bold for run in runs if run.text.strip()} == {True} else ""


def with_bold_headings(flow: Sequence[Block]) -> list[Block]:
    """Makes a heading of each short line that only bold type sets above plain text.

    It takes the level of a heading that is numbered like it, or else goes below the last heading.
    """
    found = list(flow)
    level = 0
    levels: dict[str, int] = {}  # by the form of the number
    for at, block in enumerate(flow[:-1]):
        if not isinstance(block, Paragraph):
            continue
        form = re.sub(r"\d+", "1", block.label)
        if block.level or block.role == "title":
            level = levels[form] = block.level or 1
        elif _is_bold_heading(block, flow[at + 1]):
            found[at] = block._replace(level=(form and levels.get(form)) or level + 1)
    return found


def _is_bold_heading(line: Paragraph, below: Block) -> bool:
    if line.role != "bold" or line.label == "-" or _caption(line) or _FIGURE_LABEL.match(line.text):
        return False
    is_plain = not isinstance(below, Paragraph) or not (below.level or below.role == "bold")
    return is_plain and bool(_HEADLINE.fullmatch(line.text.strip()))


def picture(description: str) -> list[Block]:
    """Keeps what an author wrote to describe a picture, but no file name or program's guess."""
    is_made_up = _MADE_UP_DESCRIPTION.search(description.strip())
    return [] if is_made_up else [Paragraph(f"Picture: {blocks.unwrap(description)}")]


def chart(rows: list[list[str]], title: str) -> Table:
    return Table(rows, 1, f"{title} (chart)" if title.strip() else "Chart")


def comments_on(text: str, comments: Sequence[Block]) -> list[Block]:
    """Heads comments with the start of the paragraph that they are about."""
    start = text if len(text) <= _LONGEST_ANCHOR else f"{text[:_LONGEST_ANCHOR]}…"
    return section(f"On “{start.strip()}”", comments, 2)


def section(name: str, content: Sequence[Block], level: int = 1) -> list[Block]:
    return [blocks.heading(name, level), *content] if content else []


def note(mark: str, content: Sequence[Block]) -> list[Block]:
    """Labels the paragraphs of a footnote with its mark."""
    return [
        Paragraph(_line(each), mark, role="note") if isinstance(each, Paragraph) else each
        for each in content
    ]


def check_size(cells: int) -> None:
    if cells > LARGEST_TABLE:
        raise unreadable(f"It holds a table of more than {LARGEST_TABLE:,} cells.")


def table_blocks(grid: list[list[Cell]], header_rows: int, *, expects_header: bool) -> list[Block]:
    """Turns cells into a table, unless they only frame text. A merged cell is one list, repeated.

    `expects_header` says that the first row stands out. Notes and inner tables follow the table.
    """
    cells = {id(cell): cell for row in grid for cell in row}
    inside = [block for cell in cells.values() for block in cell]
    is_one_column = all(len(set(map(id, row))) <= 1 for row in grid)
    passages = [cell for cell in cells.values() if len(cell) > 1]
    has_sections = any(isinstance(cell[0], Paragraph) and cell[0].level for cell in passages)
    if is_one_column or has_sections or (len(grid) == 1 and passages):
        return inside
    texts = {key: _cell_text(cell) for key, cell in cells.items()}
    rows = [[texts[id(cell)] for cell in row] for row in grid]
    # Some writers mark every row as a header.
    stated = header_rows if 0 < header_rows < len(rows) else None
    is_bold = [all(has_role(e, "bold") for cell in row for e in cell) for row in grid[:2]]
    stands_out = expects_header or is_bold == [True, False]
    table = [Table(rows, stated, expects_header=stands_out)] if any(texts.values()) else []
    return [*table, *(block for block in inside if not _is_cell_text(block))]


def _is_cell_text(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.role != "note"


def _cell_text(cell: Cell) -> str:
    lines = [_line(each) for each in cell if isinstance(each, Paragraph) and _is_cell_text(each)]
    # Figures on two lines must not read as one figure, or the second as negative.
    return re.sub(r"(?<=\d)\n(?=\d)|\n- ", "; ", "\n".join(lines)).removeprefix("- ").strip()


def _line(paragraph: Paragraph) -> str:
    text = _BETWEEN_FIGURES.sub("; ", paragraph.text.strip())
    return blocks.unwrap(f"{paragraph.label} {text}")


def write(flow: Iterable[Block]) -> str:
    written: list[str] = []
    for is_code, group in groupby(_with_captions(list(flow)), lambda each: has_role(each, "code")):
        if is_code:
            lines = (each.text for each in group if isinstance(each, Paragraph))
            written.append(blocks.code_block("\n".join(lines)))
        else:
            written += map(_written, group)
    return "\n\n".join(filter(None, written))


def title_of(flow: Sequence[Block]) -> str:
    """Finds the paragraph near the top that is styled as the title."""
    return next((e.text for e in flow[:10] if isinstance(e, Paragraph) and e.role == "title"), "")


def opening_heading(flow: Sequence[Block]) -> str:
    return blocks.first_heading(write(flow[:5]))


def has_role(block: Block, role: Role) -> bool:
    return isinstance(block, Paragraph) and block.role == role


def _with_captions(flow: list[Block]) -> list[Block]:
    """Moves into each table the caption above it, or else the one below."""
    for step in (-1, 1):
        for at, table in enumerate(flow):
            if not isinstance(table, Table) or table.caption or not 0 <= at + step < len(flow):
                continue
            if caption := _caption(flow[at + step]):
                flow[at], flow[at + step] = table._replace(caption=caption), ""
    return flow


def _caption(block: Block) -> str:
    if not isinstance(block, Paragraph) or block.level or _FIGURE_LABEL.match(line := _line(block)):
        return ""
    return line if block.role == "caption" or _TABLE_LABEL.match(line) else ""


def _lines(text: str) -> str:
    """Writes a paragraph. A line break in it begins a new one, unless the sentence goes on."""
    parts: list[list[str]] = []
    for line in filter(None, map(str.strip, text.split("\n"))):
        if not parts or not line[0].islower():
            parts.append([])
        parts[-1].append(line)
    return "\n\n".join(blocks.paragraph(_line(Paragraph("\n".join(each)))) for each in parts)


def _written(block: Block) -> str:
    if isinstance(block, str):
        return block
    if isinstance(block, Table):
        return table_text(
            block.rows,
            header_rows=block.header_rows,
            caption=block.caption,
            expects_header=block.expects_header,
        )
    line = _line(block)
    if block.role == "title":
        return blocks.heading(line, block.level or 1)
    if not block.level and _LETTERED.fullmatch(block.label):
        return f"- {line}"  # as an item, it has the line that introduces it in its context
    if not block.level:
        return blocks.paragraph(line) if block.label else _lines(block.text)
    if len(line) <= _LONGEST_HEADING and not _CLAUSE.match(blocks.unwrap(block.text)):
        return blocks.heading(line, block.level)
    # Contracts set whole clauses in heading styles. Only the number heads what follows.
    number = f"{blocks.heading(block.label, block.level)}\n\n" if block.label else ""
    return number + blocks.paragraph(line)
