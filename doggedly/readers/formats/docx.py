"""Word documents. The XML is read directly: python-docx bounds no inflation and numbers no list."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from doggedly.core.evidence import Document
from doggedly.readers import blocks
from doggedly.readers.source import Evidence, Format, Source, unreadable
from doggedly.readers.tables import record_blocks

LARGEST_PART = 50_000_000
_MAIN_PART = re.compile(r"word/document\d?\.xml")
_OLE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_MARKS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_WIDEST_TABLE = 64  # as in Word
_CODE_STYLE = re.compile(r"\bcode\b|preformatted")


def _recognises(source: Source) -> bool:
    if source.data.startswith(_OLE):
        return _ENCRYPTED in source.data
    return source.data.startswith(b"PK\x03\x04") and b"word/document" in source.data


def _read(source: Source) -> Document:
    if source.data.startswith(_OLE):
        raise unreadable("It is an encrypted Office document, which needs a password.")
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            main = next(filter(_MAIN_PART.fullmatch, archive.namelist()), "")
            writer = _Writer(
                _part(archive, "word/styles.xml"), _part(archive, "word/numbering.xml")
            )
            names = (main, "word/footnotes.xml", "word/endnotes.xml")
            parts = [block for name in names for block in writer.blocks(_part(archive, name))]
            stated = _part(archive, "docProps/core.xml")
    except (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, EOFError, RuntimeError):
        raise unreadable("It is a damaged or incomplete Word document.") from None
    text = "\n\n".join(filter(None, parts))
    return Document(
        text=text,
        title=stated.findtext("{*}title") or blocks.first_heading(text),
        authors=tuple((stated.findtext("{*}creator") or "").split(";")),
    )


def _part(archive: zipfile.ZipFile, name: str) -> Element:
    if name not in archive.namelist():
        return etree.Element("missing")
    entry = archive.getinfo(name)
    # Word uses no other method, and zipfile inflates only these within a bound.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    if entry.file_size > LARGEST_PART:
        raise unreadable(f"It inflates to more than {LARGEST_PART // 1_000_000} MB.")
    with archive.open(entry) as part:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        root = etree.fromstring(part.read(LARGEST_PART), parser)
    # Tracked deletions, and the second copy of each text box.
    etree.strip_elements(root, "{*}del", "{*}moveFrom", "{*}Fallback")
    return root


def _attribute(element: Element | None, name: str) -> str:
    """Reads an attribute by its local name, because strict documents have another namespace."""
    pairs = () if element is None else element.items()
    return next((str(value) for key, value in pairs if key.endswith(f"}}{name}")), "")


def _setting(element: Element | None, path: str) -> str:
    found = None if element is None else element.find("{*}" + path.replace("/", "/{*}"))
    return _attribute(found, "val")


def _number(text: str, default: int) -> int:
    return int(text) if text.isdecimal() else default


def _text(paragraph: Element) -> str:
    pieces = []
    for run in paragraph.iter("{*}r"):
        if next(run.iterancestors("{*}p")) is paragraph:  # a text box has paragraphs of its own
            marks = ((etree.QName(each).localname, each) for each in run.iterchildren("{*}*"))
            text = "".join(e.text or "" if tag == "t" else _MARKS.get(tag, "") for tag, e in marks)
            is_power = text.isdigit() and _setting(run, "rPr/vertAlign") == "superscript"
            pieces.append(f"^{text}" if is_power else text)
    return "".join(pieces)


class _Writer:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {_attribute(each, "styleId"): each for each in styles.iter("{*}style")}
        kinds = {_attribute(e, "abstractNumId"): e for e in numbering.iter("{*}abstractNum")}
        self._levels = {
            (_attribute(each, "numId"), _number(_attribute(level, "ilvl"), 0)): level
            for each in numbering.iter("{*}num")
            for level in kinds.get(_setting(each, "abstractNumId"), each).iter("{*}lvl")
        }
        self._counts: dict[str, dict[int, int]] = {}

    def blocks(self, parent: Element) -> Iterator[str]:
        code: list[str] = []
        for child in parent.iterchildren("{*}*"):
            tag = etree.QName(child).localname
            if tag == "p" and _CODE_STYLE.search(self._style_name(child)):
                code.append(_text(child))
                continue
            if code:
                yield blocks.code_block("\n".join(code))
                code = []
            if tag == "tbl":
                yield from self._table(child)
                continue
            if tag == "p":
                yield self._paragraph(child)
            yield from self.blocks(child)
        if code:
            yield blocks.code_block("\n".join(code))

    def _style_name(self, paragraph: Element) -> str:
        return _setting(self._styles.get(_setting(paragraph, "pPr/pStyle")), "name").lower()

    def _inherited(self, paragraph: Element, path: str) -> str:
        value, style = _setting(paragraph, path), _setting(paragraph, "pPr/pStyle")
        for _ in range(10):  # styles may be based on each other in a circle
            if value or style not in self._styles:
                break
            value = _setting(self._styles[style], path)
            style = _setting(self._styles[style], "basedOn")
        return value

    def _paragraph(self, paragraph: Element) -> str:
        text, style = _text(paragraph), self._style_name(paragraph)
        if not text.strip() or re.fullmatch(r"toc \d", style):
            return ""
        if named := re.fullmatch(r"title|heading ([1-9])", style):
            return blocks.heading(text, int(named[1] or 1))
        if (outline := _number(self._inherited(paragraph, "pPr/outlineLvl"), 9)) < 9:
            return blocks.heading(text, outline + 1)
        marker = self._marker(paragraph)
        return marker + blocks.unwrap(text) if marker else blocks.paragraph(text)

    def _marker(self, paragraph: Element) -> str:
        list_id = self._inherited(paragraph, "pPr/numPr/numId")
        if list_id in ("", "0"):
            return ""
        depth = _number(self._inherited(paragraph, "pPr/numPr/ilvl"), 0)
        level = self._levels.get((list_id, depth))
        counts = {at: n for at, n in self._counts.get(list_id, {}).items() if at <= depth}
        counts[depth] = counts.get(depth, _number(_setting(level, "start"), 1) - 1) + 1
        self._counts[list_id] = counts
        return f"{counts[depth]}. " if _setting(level, "numFmt") == "decimal" else "- "

    def _table(self, table: Element) -> Iterator[str]:
        rows: list[list[str]] = []
        for row in _own(table, "tr"):
            cells = [""] * min(_number(_setting(row, "trPr/gridBefore"), 0), _WIDEST_TABLE)
            for cell in _own(row, "tc"):
                text = " ".join(map(_text, cell.iter("{*}p"))).strip()
                is_merged = cell.find("{*}tcPr/{*}vMerge") is not None
                if is_merged and _setting(cell, "tcPr/vMerge") != "restart" and rows:
                    text = "".join(rows[-1][len(cells) : len(cells) + 1])
                span = min(_number(_setting(cell, "tcPr/gridSpan"), 1), _WIDEST_TABLE)
                cells += [text, *["" if rows else text] * (span - 1)]
            if any(cells):
                rows.append(cells)
        if len(rows) > 1 and max(map(len, rows)) > 1:
            yield from record_blocks(rows[0], rows[1:])
        else:  # a frame around ordinary text
            yield from self.blocks(table)


def _own(parent: Element, tag: str) -> Iterator[Element]:
    """Finds an element's own parts: those in a content control, but not a nested table's."""
    for each in parent.iter(f"{{*}}{tag}"):
        if next(each.iterancestors(parent.tag)) is parent:
            yield each


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
