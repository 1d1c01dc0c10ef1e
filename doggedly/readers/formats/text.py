"""Plain text. Its layout shows the headings, lists, tables, code and wrapped paragraphs."""

import re
from collections.abc import Iterator
from textwrap import dedent

from doggedly.core.evidence import Document
from doggedly.readers import blocks
from doggedly.readers.source import Evidence, Format, Source

_UNDERLINED = re.compile(r"\A(?:([=\-~^*#])\1{2,}\n)?(?=.*\w)(.*)\n([=\-~^*#\"])\3{2,}(?:\n|\Z)")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")
_COLUMNS = re.compile(r"[^\s.:!?] {3,}\S.*| \| ")
_CODE = re.compile(r"^\s*(?:>>>|\$) |[{}]$|\);?$|\w\):$| = ", re.M)
_WRAP_WIDTHS = range(35, 121)


def _read(source: Source) -> Document:
    text = "\n\n".join(filter(None, _blocks(source.text)))
    return Document(text=text, title=blocks.first_heading(text))


def _blocks(text: str) -> Iterator[str]:
    trimmed = "\n".join(line.rstrip() for line in text.expandtabs(4).split("\n"))
    underlines: list[str] = []
    code: list[str] = []
    margin, announced = 0, False
    for chunk in re.split(r"\n{2,}", dedent(trimmed).strip("\n")):
        indent = min(len(line) - len(line.lstrip()) for line in chunk.split("\n"))
        if indent > margin and (code or announced or _CODE.search(chunk)):
            code.append(chunk)
            continue
        yield blocks.code_block(dedent("\n\n".join(code)))
        code, margin, announced = [], indent, chunk.endswith("::") and ".. " not in chunk
        if title := _UNDERLINED.match(chunk):
            if title[3] not in underlines:
                underlines.append(title[3])
            yield blocks.heading(title[2], underlines.index(title[3]) + 1)
            chunk = chunk[title.end() :]
        lines = chunk.split("\n")
        is_table = len(lines) > 1 and sum(bool(_COLUMNS.search(x)) for x in lines) > len(lines) / 2
        if is_table or chunk.lstrip().startswith(">>> "):
            yield blocks.code_block(dedent(chunk))
        else:
            yield from _paragraphs(lines)
    yield blocks.code_block(dedent("\n\n".join(code)))


def _paragraphs(lines: list[str]) -> Iterator[str]:
    width = max(map(len, lines))
    start = 0
    for end in range(1, len(lines) + 1):
        if end == len(lines) or not _is_wrapped(lines[end - 1], lines[end], width):
            text = "\n".join(lines[start:end])
            yield blocks.paragraph(re.sub(r"\A\s*[*+•]\s", "- ", text))
            start = end


def _is_wrapped(line: str, following: str, width: int) -> bool:
    """Whether the line ended only because the next word did not fit."""
    if _BULLET.match(following):
        return False
    word = following.split()[0]
    is_full = width in _WRAP_WIDTHS and len(line) + len(word) >= width * 0.8
    is_unspaced = blocks.unwrap(f"{line[-1]}\n{word[0]}") == line[-1] + word[0]
    return is_full or word[0].islower() or (is_unspaced and len(line) >= width - 2)


FORMAT = Format(Evidence.NONE, lambda source: source.is_prose, _read)
