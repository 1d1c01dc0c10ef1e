"""Word documents. The XML is read directly: converters lose clause numbers and equations."""

import re

from doggedly.core.evidence import Document
from doggedly.readers.archives import Archive, member_names
from doggedly.readers.links import web_links
from doggedly.readers.office import flow
from doggedly.readers.office.flow import Block
from doggedly.readers.office.parts import Part
from doggedly.readers.office.properties import with_properties
from doggedly.readers.office.word import Word
from doggedly.readers.source import Evidence, Format, Source

_MAIN_PART = "word/document.xml"
_PAGE_NUMBER = re.compile(r"\W*(?:page\W*)?\d*\W*(?:of\W*\d*\W*)?", re.I)


def _recognises(source: Source) -> bool:
    return any(name.startswith("word/") for name in member_names(source))


def _read(source: Source) -> Document:
    archive = Archive(source, "Word document")
    name = Part(archive, "").related("officeDocument")
    main = Part(archive, name if name in archive else _MAIN_PART, required=True)
    word = Word(main)
    body = word.blocks(main, main.root)
    text = flow.write(flow.with_bold_headings(body))
    document = Document(text=text, title=flow.title_of(body), links=web_links(word.links))
    margins = _margins(word, main)
    beside = flow.section("Comments", word.comments) + flow.section("Page margins", margins)
    document = with_properties(document, archive, flow.opening_heading(body))
    return document.model_copy(update={"text": flow.write([document.text, *beside])})


def _margins(word: Word, main: Part) -> list[Block]:
    """Reads each page header and footer once: they may say "Draft", or whose letter it is."""
    references = main.root.iter("headerReference", "footerReference")
    parts = map(main.follow, dict.fromkeys(each.get("r_id") for each in references))
    found = (flow.write([block]) for part in parts for block in word.blocks(part, part.root))
    return [each for each in dict.fromkeys(found) if not _PAGE_NUMBER.fullmatch(each[:40])]


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
