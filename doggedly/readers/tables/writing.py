"""Writes named columns and their rows as Markdown, in rows that are short enough to quote."""

from collections.abc import Iterator

from doggedly.core.text.sentences import LONGEST_SENTENCE, split_sentences
from doggedly.readers.blocks import paragraph
from doggedly.readers.tables.cells import Row, is_figure, is_subheading

ELSEWHERE = "…"
_MOST_KEYS, _LONGEST_KEY = 4, 80
MOST_COLUMNS = 50
_LONGEST_SUBHEADING = 200
_LONGEST_CAPTION = 600


def table_blocks(names: list[str], rows: list[Row], caption: str) -> Iterator[str]:
    """Writes a table. One that is too wide is cut into several, which share its first columns."""
    keys = _key_columns(rows, len(names))
    bands = _bands(names, keys)
    if len(bands) == 1:
        yield from _blocks(names, rows, keys, caption)
        return
    for columns, part in zip(bands, _rows_by_band(rows, bands, keys), strict=True):
        yield from _blocks([*names[:keys], *(names[at] for at in columns)], part, keys, caption)


def shortened_caption(caption: str) -> str:
    """Cuts a caption to what is worth repeating above each part of a table."""
    return _shortened(caption, _LONGEST_CAPTION)


def _key_columns(rows: list[Row], width: int) -> int:
    """Counts the leading columns that say what a row is about."""
    for at in range(min(_MOST_KEYS, width - 1)):
        texts = [row[at] for row in rows if at in row and not is_subheading(row)]
        are_figures = at > 0 and sum(map(is_figure, texts)) > len(texts) / 2
        if are_figures or sum(map(len, texts)) > _LONGEST_KEY * len(texts):
            return at
    return max(min(_MOST_KEYS, width - 1), 0)


def _bands(names: list[str], keys: int) -> list[list[int]]:
    bands: list[list[int]] = [[]]
    length = 0
    for at in range(keys, len(names)):
        length += len(names[at]) + 3
        if length > LONGEST_SENTENCE or len(bands[-1]) == MOST_COLUMNS:
            bands.append([])
            length = len(names[at]) + 3
        bands[-1].append(at)
    return bands


def _rows_by_band(rows: list[Row], bands: list[list[int]], keys: int) -> list[list[Row]]:
    band_of = {at: number for number, columns in enumerate(bands) for at in columns}
    parts: list[list[Row]] = [[] for _ in bands]
    subheading: Row = {}
    headed = {0}  # the bands that have the current sub-heading
    for row in rows:
        if is_subheading(row):
            subheading, headed = row if len(row[0]) <= _LONGEST_SUBHEADING else {}, {0}
        key = {at: text for at, text in row.items() if at < keys}
        cut = {0: key}
        for at, text in row.items():
            if (band := band_of.get(at)) is not None:
                if band not in cut:
                    cut[band] = {place: _shortened(name) for place, name in key.items()}
                cut[band][keys + at - bands[band][0]] = text
        if len(cut) > 1 and len(cut[0]) <= 1 and 1 not in cut[0]:
            cut[0] = cut[0] | {1: ELSEWHERE}  # so that it is not taken for a sub-heading
        for band, cells in cut.items():
            if subheading and band not in headed:
                parts[band].append(subheading)
                headed.add(band)
            parts[band].append(cells)
    return parts


def _blocks(names: list[str], rows: list[Row], keys: int, caption: str) -> Iterator[str]:
    """Writes one table, which a long note across it interrupts as a paragraph."""
    width = len(names)
    top = f"{_line(dict(enumerate(names)), width)}\n|{' --- |' * width}"
    if caption:
        top = f"Table: {caption}\n\n{top}"
    lines: list[str] = []
    is_written = False
    for row in rows:
        if not is_subheading(row) or len(row[0]) <= _LONGEST_SUBHEADING or width == 1:
            lines.extend(_line(part, width) for part in _parts(row, keys))
            continue
        if lines:
            yield "\n".join([top, *lines])
            lines, is_written = [], True
        yield paragraph(row[0])
    if lines or (not is_written and (caption or any(names))):
        yield "\n".join([top, *lines])


def _parts(row: Row, keys: int) -> Iterator[Row]:
    """Cuts a long row into several. Each names its subject, and has "…" for what others hold."""
    if sum(map(len, row.values())) + 3 * len(row) <= LONGEST_SENTENCE:
        yield row
        return
    named = {at: text for at, text in row.items() if at < keys and len(text) <= _LONGEST_KEY}
    frame = {at: _shortened(text) if at < keys else ELSEWHERE for at, text in row.items()}
    room = max(LONGEST_SENTENCE - len(_line(frame, max(row) + 1)), LONGEST_SENTENCE // 4)
    part: Row = {}
    for at, text in row.items():
        for piece in [] if at in named else _sentences(text):
            if part and sum(map(len, part.values())) + len(piece) > room:
                yield frame | part
                part = {}
            part[at] = (part.get(at, "") + piece).lstrip()
    yield frame | part


def _sentences(text: str) -> list[str]:
    """Cuts text after each sentence, and loses nothing."""
    lead = "a "  # so that the text is taken for prose, whatever it starts with
    ends = [span.end - len(lead) for span in split_sentences(lead + text)][:-1]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]


def _shortened(text: str, length: int = _LONGEST_KEY) -> str:
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + ELSEWHERE


def _line(row: Row, width: int) -> str:
    cells = (row.get(at, "").replace("|", "\\|") for at in range(width))
    return f"| {' | '.join(cells)} |"
