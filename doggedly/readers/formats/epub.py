"""EPUB books: the chapters in reading order, each under its name in the table of contents."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lxml.etree import _Element as Element
from lxml.html import HtmlElement

from doggedly.core.evidence import Document
from doggedly.core.text.decoding import clean, clean_line, decode
from doggedly.readers import blocks
from doggedly.readers.archives import Archive, member_names, stated_type
from doggedly.readers.embedded import read_markup
from doggedly.readers.html.tree import HEADINGS, parse, set_text, text_of
from doggedly.readers.links import web_links
from doggedly.readers.metadata.authors import fields, one_author
from doggedly.readers.office.parts import attribute, resolve
from doggedly.readers.progress import advance
from doggedly.readers.source import Evidence, Format, Source, unreadable

_CONTAINER = "META-INF/container.xml"
# Chapters are XML, in which <title/> is whole. To an HTML parser it would only begin.
_EMPTY_ELEMENT = re.compile(r"<(?!br\b)([A-Za-z][\w:-]*+)([^<>]*)/>")
_NAMESPACE_PREFIX = re.compile(r"<(/?)\w+:")
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding=["']([\w-]+)""")
_NO_TITLES = ("", "Unknown", "Unknown Title", "UNTITLED")
_DOI = re.compile(r"\b10\.\d{4,9}/\S+")


class _Entry(NamedTuple):
    """A line of the table of contents."""

    label: str
    depth: int
    listed_in: str
    address: str


def _recognises(source: Source) -> bool:
    return stated_type(source).startswith("application/epub") or _CONTAINER in member_names(source)


def _read(source: Source) -> Document:
    archive = Archive(source, "EPUB book")
    name = attribute(archive.xml(_CONTAINER), ".//rootfile", "full-path")
    package = archive.xml(name, required=True)
    files = {each.get("id"): resolve(name, each.get("href", "")) for each in package.iter("item")}
    spine = dict.fromkeys(files.get(each.get("idref"), "") for each in package.iter("itemref"))
    locked = archive.xml("META-INF/encryption.xml").iter("CipherReference")
    if any(resolve("", each.get("URI", "")) in spine for each in locked):  # fonts often are
        raise unreadable("It is an EPUB book that is locked with DRM.")
    navigation = next(iter(package.xpath(".//item[contains(@properties, 'nav')]/@id")), None)
    older = _old_contents(archive, files.get(attribute(package, "spine", "toc"), ""))
    contents: dict[str, dict[str, _Entry]] = {}  # by file, then by anchor
    for entry in list(_contents(archive, files.get(navigation, ""))) or older:
        anchors = contents.setdefault(resolve(entry.listed_in, entry.address), {})
        anchors.setdefault(entry.address.partition("#")[2], entry)
    chapters = []
    for file in spine:
        advance()
        if file not in archive:
            raise archive.damaged()
        if file != files.get(navigation):
            page = _page(archive, file)
            _fit_headings(page, contents.get(file, {}))
            chapters.append(read_markup(page))
    text = "\n\n".join(each.text for each in chapters if each.text)
    links = web_links((link.url, link.text) for each in chapters for link in each.links)
    return _described(Document(text=text, links=links), package)


def _page(archive: Archive, file: str) -> HtmlElement:
    """Parses a chapter as HTML, with its style sheets inside: they may hide or strike text."""
    markup = _NAMESPACE_PREFIX.sub(r"<\1", _text(archive, file))
    page = parse(_EMPTY_ELEMENT.sub(r"<\1\2></\1>", markup))
    for link in page.findall(".//link[@rel='stylesheet']"):
        link.tag, link.text = "style", _text(archive, resolve(file, link.get("href", "")))
    for mark in page.xpath("//a[@role='doc-noteref' or @*='noteref'][not(.//sup | ancestor::sup)]"):
        mark.tag = "sup"
    return page


def _text(archive: Archive, file: str) -> str:
    data = archive.read(file)
    declared = _DECLARED.match(data)
    try:
        return clean(decode(data, declared[1].decode() if declared else "utf-8").text)
    except UnicodeError:  # a picture
        return ""


def _contents(archive: Archive, file: str) -> Iterator[_Entry]:
    for link in _page(archive, file).xpath("(//nav)[1]//a[@href]"):
        yield _Entry(text_of(link), len(link.xpath("ancestor::li")) or 1, file, link.get("href"))


def _old_contents(archive: Archive, file: str) -> Iterator[_Entry]:
    for point in archive.xml(file).iter("navPoint"):
        label, depth = point.findtext("navLabel/text") or "", len(point.xpath("ancestor::navPoint"))
        yield _Entry(clean_line(label), depth + 1, file, attribute(point, "content", "src"))


def _fit_headings(page: HtmlElement, entries: dict[str, _Entry]) -> None:
    """Heads each place that the contents name at its depth, and nests other headings there."""
    places = {next(page.iter("body"), page): entries[""]} if "" in entries else {}
    for anchor in page.xpath("//*[@id or @name]"):
        if entry := entries.get(anchor.get("id") or anchor.get("name") or "#"):
            places[next(anchor.iterancestors(*HEADINGS), anchor)] = entry
    place, depth, opening_level = None, 0, 0
    for element in list(page.iter("*")):
        place = element if element in places else place
        if element.tag in HEADINGS:
            level = int(element.tag[1])
            if place is not None:
                label, depth, opening_level = places[place].label, places[place].depth, level
                if _words(text_of(element)) < _words(label):  # "3" is "Chapter 3: Winter"
                    set_text(element, label)
            element.tag = f"h{min(depth + max(0, level - opening_level), 6)}"
            place = None
        elif place is not None and ((element.text or "") + (element.tail or "")).strip():
            depth, opening_level = places[place].depth, 0
            heading = page.makeelement(f"h{min(depth, 6)}")
            heading.text, heading.tail, place.text = places[place].label, place.text, None
            place.insert(0, heading)
            place = None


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
            "title": blocks.first_heading(document.text) if title in _NO_TITLES else title,
            **fields(map(one_author, authors)),
            "published": date[0] if date else None,
            "venue": "".join(stated("publisher")[:1]),
            "doi": doi[0] if doi else None,
        }
    )


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
