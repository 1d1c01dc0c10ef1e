"""EPUB books: the chapters in reading order, each under its name in the table of contents."""

import re

from lxml import etree
from lxml.etree import _Element as Element

from doggedly.core.evidence import Document
from doggedly.core.text.decoding import clean, decode
from doggedly.readers import blocks
from doggedly.readers.archives import Archive, member_names, stated_type
from doggedly.readers.embedded import with_top_level
from doggedly.readers.html.markup import html_to_text, parse, text_of
from doggedly.readers.office.flow import page_links
from doggedly.readers.office.parts import attribute, plain_xml, resolve
from doggedly.readers.progress import advance
from doggedly.readers.source import Evidence, Format, Source, unreadable

_CONTAINER = "META-INF/container.xml"
# Chapters are XML, in which <title/> is whole. To an HTML parser it would only begin.
_EMPTY_ELEMENT = re.compile(r"<(?!br\b)([A-Za-z][\w:-]*+)([^<>]*)/>")
_NAMESPACE_PREFIX = re.compile(r"<(/?)\w+:")
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding=["']([\w-]+)""")
_DOI = re.compile(r"\b10\.\d{4,9}/\S+")


def _recognises(source: Source) -> bool:
    return stated_type(source).startswith("application/epub") or _CONTAINER in member_names(source)


def _read(source: Source) -> Document:
    archive = Archive(source, "EPUB book")
    name = attribute(plain_xml(archive, _CONTAINER), ".//rootfile", "full-path")
    package = plain_xml(archive, name, required=True)
    files = {each.get("id"): resolve(name, each.get("href", "")) for each in package.iter("item")}
    spine = dict.fromkeys(files.get(each.get("idref"), "") for each in package.iter("itemref"))
    locked = plain_xml(archive, "META-INF/encryption.xml").iter("CipherReference")
    if any(resolve("", each.get("URI", "")) in spine for each in locked):  # fonts often are
        raise unreadable("It is an EPUB book that is locked with DRM.")
    navigation = next(iter(package.xpath(".//item[contains(@properties, 'nav')]/@id")), None)
    contents = _contents(archive, files.get(navigation, ""))
    contents = contents or _old_contents(archive, files.get(attribute(package, "spine", "toc"), ""))
    chapters, pages, level = [], [], 0
    for file in spine:
        advance()
        if file not in archive.names:
            raise archive.damaged()
        if file == files.get(navigation):
            continue
        pages.append(_markup(archive, file))
        label, level = contents.get(file, ("", level))
        chapters.append(_chapter(html_to_text(pages[-1]), label, level))
    text = "\n\n".join(filter(None, chapters))
    return _described(Document(text=text, links=page_links(pages)), package)


def _markup(archive: Archive, file: str) -> str:
    """Gives a chapter as HTML, with its style sheets inside: they may hide or strike text."""
    markup = _EMPTY_ELEMENT.sub(r"<\1\2></\1>", _NAMESPACE_PREFIX.sub(r"<\1", _text(archive, file)))
    page = parse(markup)
    for link in page.iterfind(".//link[@rel='stylesheet']"):
        link.tag, link.text = "style", _text(archive, resolve(file, link.get("href", "")))
    return str(etree.tostring(page, method="html", encoding="unicode"))


def _text(archive: Archive, file: str) -> str:
    data = archive.read(file)
    declared = _DECLARED.match(data)
    try:
        return clean(decode(data, declared[1].decode() if declared else "utf-8").text)
    except UnicodeError:  # a picture
        return ""


def _contents(archive: Archive, file: str) -> dict[str, tuple[str, int]]:
    """Finds the name and depth of each chapter's file in the table of contents."""
    found: dict[str, tuple[str, int]] = {}
    for link in parse(_markup(archive, file)).xpath("(//nav)[1]//a[@href]"):
        depth = max(1, len(link.xpath("ancestor::li")))
        found.setdefault(resolve(file, link.get("href")), (text_of(link), depth))
    return found


def _old_contents(archive: Archive, file: str) -> dict[str, tuple[str, int]]:
    found: dict[str, tuple[str, int]] = {}
    for point in plain_xml(archive, file).iter("navPoint"):
        entry = point.findtext("navLabel/text") or "", len(point.xpath("ancestor::navPoint")) + 1
        found.setdefault(resolve(file, attribute(point, "content", "src")), entry)
    return found


def _chapter(text: str, label: str, level: int) -> str:
    """Fits a file's headings into the book. One that the contents do not name keeps its own."""
    if not label.strip() or not text:
        return text
    opening = re.match(r"#{1,6} (.*)", text)
    if opening and _words(label) <= _words(opening[1]):
        return with_top_level(text, level)
    if opening and _words(opening[1]) <= _words(label):
        text = text[opening.end() :].lstrip()
    return f"{blocks.heading(label, level)}\n\n{with_top_level(text, level + 1)}".strip()


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _described(document: Document, package: Element) -> Document:
    def stated(name: str) -> list[str]:
        return [each.text or "" for each in package.iterfind(f"metadata//{name}")]

    def refined(element: Element, name: str) -> str:
        path = "metadata/meta[@refines=$id][@property=$name]/text()"
        found = package.xpath(path, id=f"#{element.get('id')}", name=name)
        return str(element.get(name) or "".join(found[:1]))

    authors = [
        sorted_as if "," in (sorted_as := refined(each, "file-as")) else each.text or ""
        for each in package.findall("metadata//creator")[:100]
        if refined(each, "role") in ("", "aut")
    ]
    dates = package.xpath("metadata//date[not(@event) or contains(@event, 'publication')]/text()")
    date = re.match(r"[12]\d{3}(?:-\d\d){0,2}", "".join(dates[:1]).strip())
    doi = _DOI.search(" ".join(stated("identifier")))
    title = "".join(stated("title")[:1])
    return document.model_copy(
        update={
            "title": blocks.first_heading(document.text) if title in ("", "Unknown") else title,
            "authors": tuple(name for name in authors if name != "Unknown"),
            "published": date[0] if date else None,
            "venue": "".join(stated("publisher")[:1]),
            "doi": doi[0] if doi else None,
        }
    )


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
