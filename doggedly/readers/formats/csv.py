"""CSV and TSV, also as spreadsheets save them. Values stay as they are written."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from doggedly.core.evidence import Document
from doggedly.readers import blocks
from doggedly.readers.sheets.layout import Line, sheet_blocks
from doggedly.readers.source import Evidence, Format, Source, unreadable

# A comma comes last: it wins no tie, since it is also found in numbers and sentences.
_DELIMITERS = "\t;|,"
_DECLARED = re.compile(r'"?sep=(.)"?\n')
_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 100_000, 200


def _recognises(source: Source) -> bool:
    if source.suffix in (".csv", ".tsv") or re.search("csv|separated-values", source.media_type):
        return bool(source.text)
    if not source.is_prose or source.suffix in (".md", ".markdown"):
        return False
    delimiter, text = _dialect(source.text)
    rows = _sample(text, delimiter)
    width, count = _usual_width(rows)
    if count < 3 or count < 0.9 * len(rows) - 2 or count <= len(rows) / 2:
        return False
    # Prose has a space after its commas, and indented text or a drawn table nothing before them.
    header = next(row for row in rows if len(row) == width)
    line = next((line for line in text.split("\n", 20) if delimiter in line), "")
    is_tight = delimiter != "," or ", " not in re.sub('"[^"]*"', "", line) or '"' in line
    is_named = all(header[1:]) and max(map(len, header)) <= 60 and not header[-1].endswith(".")
    return is_tight and is_named and delimiter != "|"


def _read(source: Source) -> Document:
    delimiter, text = _dialect(source.text)
    lines = [
        Line(number, cells)
        for number, row in enumerate(_all_rows(text, delimiter))
        if (cells := {at: blocks.unwrap(cell) for at, cell in enumerate(row) if cell})
    ]
    if not lines:
        raise unreadable("It holds no text.")
    has_title = len(lines[0].cells) == 1 and any(len(line.cells) > 1 for line in lines)
    return Document(
        text="\n\n".join(sheet_blocks(lines, expects_header=True)),
        title="".join(lines[0].cells.values()).lstrip("# ") if has_title else "",
    )


def _dialect(text: str) -> tuple[str, str]:
    """The delimiter that gives most rows one width. csv.Sniffer is misled by titles and notes."""
    if declared := _DECLARED.match(text):
        return declared[1], text[declared.end() :]
    agreeing = {each: _usual_width(_sample(text, each))[1] for each in _DELIMITERS}
    best = max(agreeing, key=lambda each: agreeing[each])
    return best if agreeing[best] > 1 or agreeing[best] > agreeing[","] else ",", text


def _sample(text: str, delimiter: str) -> list[list[str]]:
    return list(islice(filter(any, _rows(text[:_SAMPLE_CHARACTERS], delimiter)), _SAMPLE_ROWS))


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def _rows(text: str, delimiter: str, quote: str | None = '"') -> Iterator[list[str]]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    for row in csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, quotechar=quote
    ):
        yield [cell.strip() for cell in row]


def _all_rows(text: str, delimiter: str) -> list[list[str]]:
    """Splits the rows, so that an unclosed quotation mark does not swallow those after it."""
    *rows, last = _rows(f"{text}\nend", delimiter)
    if last == ["end"]:
        return rows
    if delimiter == "\t":  # which is often written without any quoting
        return list(_rows(text, delimiter, quote=None))
    raise unreadable(f"It is CSV in which row {len(rows) + 1} never closes a quotation mark.")


FORMAT = Format(Evidence.HABIT, _recognises, _read)
