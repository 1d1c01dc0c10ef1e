"""Web pages. The main region is searched for, and then written as the page shows it."""

import re
from urllib.parse import urljoin

from lxml.html import HtmlElement

from doggedly.core.evidence import Document
from doggedly.readers.html.cards import CARD
from doggedly.readers.html.markup import links_in, simplify
from doggedly.readers.html.outline import promote_bold_lines
from doggedly.readers.html.regions import Kind, declared_kind, main_region, marked_region
from doggedly.readers.html.tree import HEADINGS, SCOPE, link_share, parse, text_of, with_value
from doggedly.readers.html.writer import render
from doggedly.readers.metadata import pages
from doggedly.readers.source import ONLY_LINKS, Evidence, Format, Source, unreadable

_PROLOGUE = r"(?:\s|<\?.*?>|<!--.*?-->)*+"
_PAGE = re.compile(rf"{_PROLOGUE}<(?:!doctype\s+html|html|head|body|meta|title)[\s>]", re.I | re.S)
_FRAGMENT = re.compile(r"</(?:html|p|div|h[1-6]|table|[uod]l|pre|article|script)>|<(?:p|br)>", re.I)
_MOSTLY_LINKS = 0.8
_SHORTEST_PROSE = 200


def _recognises(source: Source) -> bool:
    if _PAGE.match(source.text):
        return True
    if source.suffix in (".md", ".markdown") and "html" not in source.media_type:
        return False
    is_labelled = "html" in source.media_type or source.suffix in (".html", ".htm")
    starts_with_tag = re.match(r"\s*<(?!\?xml|svg|rss|feed)", source.text)
    return bool((is_labelled or starts_with_tag) and _FRAGMENT.search(source.text))


def _read(source: Source) -> Document:
    page = parse(source.text)
    stated = pages.stated(page, source.url)
    kind = declared_kind(page)
    title = " ".join(page.xpath("string(head/title)").split())
    base = _base_url(page, source.url)
    simplify(page)
    main = marked_region(page)
    if main is not None and _is_navigation(main):
        raise unreadable(ONLY_LINKS)
    region = main_region(page, kind, title)
    _raise_title(region, title)
    if kind is not Kind.MANUAL:  # whose terms need the lower levels
        promote_bold_lines(region)
    document = Document(text=render(region, title), links=links_in(region, base))
    return pages.completed(document, stated)


def _base_url(page: HtmlElement, url: str) -> str:
    try:
        base = urljoin(url, str(page.xpath("string(head/base/@href)")).strip())
    except ValueError:
        return url
    return url if base.startswith("file:") and not url.startswith("file:") else base


def _is_navigation(main: HtmlElement) -> bool:
    prose = sum(len(text.strip()) for text in main.xpath(".//p/text()"))
    return (
        prose < _SHORTEST_PROSE and link_share(main) > _MOSTLY_LINKS and not with_value(main, CARD)
    )


def _raise_title(region: HtmlElement, title: str) -> None:
    """Puts a first heading that names the page above the others, which may share its tag."""
    first = next(region.iter(*HEADINGS), None)
    if first is not None and first.tag != "h1" and text_of(first) == title:
        first.tag = "h1"
        for outer in first.iterancestors():
            outer.attrib.pop(SCOPE, None)


FORMAT = Format(Evidence.SYNTAX, _recognises, _read)
