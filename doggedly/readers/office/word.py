"""Reads the paragraphs and tables of a Word document as Word shows them, with changes accepted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml.etree import _Element as Element

from doggedly.readers.embedded import read_embedded
from doggedly.readers.office import flow
from doggedly.readers.office.charts import graphic_blocks
from doggedly.readers.office.counters import counter
from doggedly.readers.office.equations import equation_text
from doggedly.readers.office.flow import Block, Cell, Paragraph
from doggedly.readers.office.parts import YES, Part, attribute, integer, is_on
from doggedly.readers.office.runs import Run, in_font, line_of
from doggedly.readers.office.word_styles import SERIES, Look, Numbering, Styles, setting
from doggedly.readers.progress import advance

_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deletions, the second copy of a text box, and the pronunciation above a Japanese word.
_UNSEEN = ("del", "moveFrom", "Fallback", "rt", "pPr", "sdtPr")
_WIDEST_TABLE = 64  # as in Word
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"?([^"\s]+)')
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL\s+(\d{2,3})\s+\\f\s+"?([\w ]+)')


@dataclass
class _Field:
    """Word shows a field's result, and not the instruction that comes before it."""

    instruction: list[str] = field(default_factory=list)
    result: list[str] | None = None


@dataclass
class _Line:
    """A paragraph being read. Its notes and text boxes are written after it."""

    style: str = ""
    runs: list[Run] = field(default_factory=list)
    following: list[Block] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)


class Word:
    """What the parts of one document share. `links` and `comments` fill as they are read."""

    def __init__(self, main: Part) -> None:
        def part(kind: str) -> Part:
            return Part(main.archive, main.related(kind) or f"word/{kind}.xml")

        self.styles = Styles(part("styles").root)
        self.numbering = Numbering(part("numbering").root, self.styles)
        self.links: list[tuple[str, str]] = []
        self.comments: list[Block] = []
        self._notes = {
            (note.tag, note.get("id")): (note, notes)
            for notes in map(part, ("footnotes", "endnotes", "comments"))
            for note in notes.root
        }
        self._counts = {"footnote": 0, "endnote": 0}
        self._series = {
            kind: attribute(main.root, f"body/sectPr/{kind}Pr/numFmt") or default
            for kind, default in (("footnote", "decimal"), ("endnote", "lowerRoman"))
        }

    def blocks(self, part: Part, parent: Element) -> list[Block]:
        return list(_Story(self, part).blocks(parent))

    def take_note(self, kind: str, key: str | None) -> list[Block]:
        """Reads a footnote, endnote or comment, the first time that it is referred to."""
        note, part = self._notes.pop((kind, key), (None, None))
        return [] if note is None or part is None else self.blocks(part, note)

    def next_mark(self, kind: str) -> str:
        self._counts[kind] += 1
        return f"[{counter(self._counts[kind], SERIES.get(self._series[kind], '1'))}]"


class _Story:
    """Reads one run of text, such as the body, a note or a text box."""

    def __init__(self, word: Word, part: Part) -> None:
        self._word = word
        self._part = part
        self._fields: list[_Field] = []

    def blocks(self, parent: Element) -> Iterator[Block]:
        line = _Line()
        for child in parent.iterchildren("*"):
            if child.tag == "p":
                line.style = attribute(child, "pPr/pStyle")
                self._read_inline(child, line)
                # An instruction that never ends must not swallow the rest of the document.
                while self._fields and self._fields[-1].result is None:
                    self._fields.pop()
                # Without its end mark, a paragraph runs on into the next.
                if not _is_removed(child, "pPr/rPr") or not _is_before_paragraph(child):
                    yield from self._paragraph(child, line)
                    line = _Line()
            elif child.tag == "tbl":
                yield from self._table(child)
            elif child.tag == "altChunk":
                name = self._part.target(child.get("r_id"))
                yield read_embedded(self._part.archive.read(name), name).text
            elif child.tag not in _UNSEEN:
                yield from self.blocks(child)

    def _paragraph(self, paragraph: Element, line: _Line) -> Iterator[Block]:
        advance()
        styles = self._word.styles
        text, name = line_of(line.runs), styles.name(line.style)
        if not text.strip() and _is_removed(paragraph, "pPr/rPr"):
            return
        label = self._word.numbering.label(paragraph, line.style)
        role = flow.role_of(name, line.runs)
        if named := re.fullmatch(r"heading ?([1-9])", name):
            level = int(named[1])
        else:
            outline = setting(styles.of_paragraph(paragraph, line.style, "pPr"), "outlineLvl")
            level = int(outline) + 1 if re.fullmatch("[0-8]", outline) else 0
        if role == "code" or (text.strip() and not re.fullmatch(r"toc \d", name)):
            yield Paragraph(text, label, level, role)
        yield from line.following
        said = [each for key in line.comments for each in self._word.take_note("comment", key)]
        self._word.comments += flow.comments_on(text, said)

    def _read_inline(self, parent: Element, line: _Line) -> None:
        for child in parent.iterchildren("*"):
            start = len(line.runs)
            if child.tag == "r":
                self._read_run(child, line)
            elif child.tag in ("oMath", "oMathPara"):
                look = self._word.styles.look(child.find(".//r/rPr[strike]"), line.style)
                gap = " " if line.runs and line.runs[-1].text[-1:].isalnum() else ""
                line.runs.append(
                    Run("" if look.hidden else gap + equation_text(child), look.struck)
                )
            elif child.tag not in _UNSEEN:
                self._read_inline(child, line)
            if child.tag in ("hyperlink", "fldSimple"):
                url = _linked(child.get("instr", "")) or self._part.target(child.get("r_id"))
                self._word.links.append((url, line_of(line.runs[start:])))

    def _read_run(self, run: Element, line: _Line) -> None:
        look = self._word.styles.look(run.find("rPr"), line.style)
        for child in run.iterchildren("*"):
            if child.tag == "instrText" and self._fields:
                self._fields[-1].instruction.append(child.text or "")
            text = self._field_text(child) if child.tag == "fldChar" else ""
            is_instruction = self._fields and self._fields[-1].result is None and not text
            if look.hidden or is_instruction or child.tag == "rPr":
                continue
            if child.tag in ("footnoteReference", "endnoteReference"):
                line.runs.append(Run(self._note(child, line), look.struck))
            elif text := text or self._text(child, look, line):
                line.runs.append(Run(text, look.struck, look.height, look.bold))
                if self._fields and (result := self._fields[-1].result) is not None:
                    result.append(text)

    def _text(self, element: Element, look: Look, line: _Line) -> str:
        """Gives what one thing in a run shows on the line."""
        match element.tag:
            case "t":
                return in_font(element.text or "", look.font)
            case "sym" if re.fullmatch("[0-9A-Fa-f]{1,4}", code := element.get("char", "")):
                return in_font(chr(int(code, 16)), element.get("font", ""))
            case "AlternateContent" if element.find("Choice/symEx") is not None:
                return element.findtext("Fallback/t") or ""
            case "object" if "Equation" in attribute(element, "OLEObject", "ProgID"):
                return "[equation not read]"
            case "commentReference":
                line.comments.append(element.get("id", ""))
            case "ruby":
                self._read_inline(element, line)
            case _:
                line.following += self._drawn(element)
        return _MARKS.get(element.tag, "")

    def _field_text(self, mark: Element) -> str:
        """Follows the start, middle and end of a field. Gives what it shows without a result."""
        kind = mark.get("fldCharType")
        if kind == "begin":
            self._fields.append(_Field())
            return _form_value(mark)
        if kind == "separate" and self._fields:
            self._fields[-1].result = []
        elif kind == "end" and self._fields:
            ended = self._fields.pop()
            instruction = "".join(ended.instruction)
            self._word.links.append((_linked(instruction), "".join(ended.result or [])))
            if not ended.result and (symbol := _SYMBOL_FIELD.match(instruction)):
                return in_font(chr(int(symbol[1])), symbol[2].strip())
        return ""

    def _note(self, reference: Element, line: _Line) -> str:
        kind = reference.tag.removesuffix("Reference")
        has_own_mark = reference.get("customMarkFollows") in YES
        mark = "" if has_own_mark else self._word.next_mark(kind)
        line.following += flow.note(mark, self._word.take_note(kind, reference.get("id")))
        return mark

    def _drawn(self, element: Element) -> Iterator[Block]:
        """Reads the text boxes, charts and pictures in a drawing."""
        for child in element.iterchildren("*"):
            if child.tag == "docPr":
                if child.get("hidden") in YES:
                    return
                yield from flow.picture(child.get("descr", ""))
            elif child.tag == "txbxContent":
                yield from self._word.blocks(self._part, child)
            elif child.tag == "textpath" and child.get("string"):  # WordArt, such as a watermark
                yield Paragraph(child.get("string", ""))
            elif child.tag not in _UNSEEN:
                if child.tag == "graphicData":
                    yield from graphic_blocks(child, self._part)
                yield from self._drawn(child)

    def _table(self, table: Element) -> list[Block]:
        grid: list[list[Cell]] = []
        header_rows = size = 0
        for row in _own(table, "tr"):
            if _is_removed(row, "trPr"):
                continue
            skipped = min(integer(attribute(row, "trPr/gridBefore")), _WIDEST_TABLE)
            cells: list[Cell] = [[] for _ in range(skipped)]
            for cell in _own(row, "tc"):
                content = list(self.blocks(cell))
                if not content and _continues(cell, "vMerge") and grid[-1:]:
                    content = grid[-1][len(cells)] if len(cells) < len(grid[-1]) else content
                elif not content and _continues(cell, "hMerge") and cells:
                    content = cells[-1]
                span = integer(attribute(cell, "tcPr/gridSpan"), 1)
                cells += [content] * max(1, min(span, _WIDEST_TABLE))
            if header_rows == len(grid) and is_on(row.find("trPr/tblHeader")):
                header_rows += 1
            grid.append(cells)
            flow.check_size(size := size + len(cells))
        return flow.table_blocks(
            grid, header_rows, expects_header=self._word.styles.first_row_stands_out(table)
        )


def _own(parent: Element, tag: str) -> Iterator[Element]:
    """Finds a table's rows or a row's cells: those in a content control, but no inner table's."""
    for child in parent.iterchildren("*"):
        if child.tag == tag:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _own(child, tag)


def _continues(cell: Element, merge: str) -> bool:
    found = cell.find(f"tcPr/{merge}")
    return found is not None and found.get("val") != "restart"


def _is_removed(element: Element, properties: str) -> bool:
    return any(each.tag in ("del", "moveFrom") for each in element.iterfind(f"{properties}/*"))


def _is_before_paragraph(element: Element) -> bool:
    following = next(element.itersiblings("p", "tbl", "sdt"), None)
    return following is not None and following.tag == "p"


def _linked(instruction: str) -> str:
    return found[1] if (found := _LINK_FIELD.match(instruction)) else ""


def _form_value(mark: Element) -> str:
    """Reads a check box or a drop-down list of the kind that is a field."""
    if (box := mark.find("ffData/checkBox")) is not None:
        state = box.find("checked")
        return "☒" if is_on(box.find("default") if state is None else state) else "☐"
    entries: list[str] = [each.get("val", "") for each in mark.iterfind("ffData/ddList/listEntry")]
    chosen = attribute(mark, "ffData/ddList/result") or attribute(mark, "ffData/ddList/default")
    return dict(enumerate(entries)).get(integer(chosen), "")
