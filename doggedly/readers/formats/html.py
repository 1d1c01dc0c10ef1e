"""Web pages. A manual's main region is taken whole; in other pages it has to be searched for."""

import re

from lxml.html import HtmlElement

from doggedly.core.evidence import Document
from doggedly.readers.blocks import first_heading
from doggedly.readers.html.markup import link_share, parse, render, simplify, text_of
from doggedly.readers.source import ONLY_LINKS, Evidence, Format, Source, unreadable

_PROLOGUE = r"(?:\s|<\?.*?>|<!--.*?-->)*+"
_PAGE = re.compile(rf"{_PROLOGUE}<(?:!doctype\s+html|html|head|body|meta|title)[\s>]", re.I | re.S)
_FRAGMENT = re.compile(r"</(?:html|p|div|h[1-6]|table|[uod]l|pre|article|script)>|<(?:p|br)>", re.I)
_MOSTLY_LINKS = 0.8
_SHORTEST_PROSE = 200
_SHORT_TEXT = 300
_OUTSIDE_FURNITURE = (
    ".//text()[not(ancestor::head | ancestor::header | ancestor::nav | ancestor::footer"
    " | ancestor::script | ancestor::style)]"
)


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
    main = _main_region(page)
    if main is not None and _is_navigation(main):
        raise unreadable(ONLY_LINKS)
    is_manual = main is not None and _has_permalinks(main)
    simplify(page)
    if is_manual:
        return _read_manual(page, main)
    from doggedly.readers.html.articles import read_article  # slow to load, and manuals need none

    if main is not None and _is_short_and_alone(page, main):
        text = render(main)
        return read_article(page, source.url).model_copy(update={"text": text})
    return read_article(page, source.url)


def _main_region(page: HtmlElement) -> HtmlElement | None:
    """The innermost element that the page itself marks as its content."""
    regions = list(page.iter("main")) + [
        role.getparent() for role in page.xpath("//@role[.='main']")
    ]
    if not regions:
        return None
    region = max(regions, key=lambda each: len(each.text_content()))
    articles = region.findall(".//article")
    if len(articles) == 1 and len(articles[0].text_content()) > len(region.text_content()) / 2:
        return articles[0]
    return region


def _is_navigation(main: HtmlElement) -> bool:
    prose = sum(len(text.strip()) for text in main.xpath(".//p/text()"))
    return prose < _SHORTEST_PROSE and link_share(main) > _MOSTLY_LINKS


def _is_short_and_alone(page: HtmlElement, main: HtmlElement) -> bool:
    """Whether the main text is so short that trafilatura would take the menus too."""
    if len(text_of(main)) > _SHORT_TEXT:
        return False
    inside, anywhere = (
        sum(len(text.strip()) for text in region.xpath(_OUTSIDE_FURNITURE))
        for region in (main, page)
    )
    return inside > anywhere / 2


def _has_permalinks(main: HtmlElement) -> bool:
    """Whether headings link to themselves, as in documentation but not in news or shops."""
    headings = main.xpath(".//h1 | .//h2 | .//h3")
    linked = [
        each for each in headings if each.xpath("a[starts-with(@href, '#') and @href != '#']")
    ]
    return len(linked) > len(headings) / 2


def _read_manual(page: HtmlElement, main: HtmlElement) -> Document:
    """Reads documentation whole: news extractors drop link-rich tables and some sections."""
    for items in main.xpath(".//ul[not(ancestor::ul)][.//li[3] or .//ul]"):
        if link_share(items) > 0.95 and not items.xpath(".//p"):  # a table of contents
            items.drop_tree()
    for furniture in main.xpath(".//footer | .//*[@hidden or @role='navigation']"):
        furniture.drop_tree()
    text = render(main)
    title = page.find(".//title")
    dates = page.xpath("//meta[@property='article:published_time']/@content")
    return Document(
        text=text,
        title=first_heading(text) or ("" if title is None else text_of(title)),
        authors=tuple(map(str, page.xpath("//meta[@name='author']/@content"))),
        published=dates[0][:10] if dates else None,
    )


FORMAT = Format(Evidence.SYNTAX, _recognises, _read)
