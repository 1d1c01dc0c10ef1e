"""What sits inside an article without being part of it, and that trafilatura would keep."""

import re

from lxml.html import HtmlElement

from doggedly.readers.markup import link_share, text_of

_FURNITURE = re.compile(
    r"crumb|author-?(bio|box|info|description)|(?<![a-z])(promo|newsletter|subscribe)(?![a-z])",
    re.I,
)
_INVITATION = re.compile(
    r"(^\W*|[.!?] )(Click here|Follow .{1,30} on |(Subscribe|Sign up) (now|here|today"
    r"|(to|for) (our|.{1,40}newsletter)))"
)
_LABEL = re.compile(r"\W*+(\w++\W+){0,3}\w++\s*[:>»|]\W*|\W*")
_LONGEST_FURNITURE = 400
_LONGEST_POINTER = 200
_FEWEST_HEADLINE_WORDS = 4


def remove_clutter(page: HtmlElement) -> None:
    for find in (_teasers, _furniture, _link_runs, _pointers):
        for element in find(page):
            element.drop_tree()
    _unwrap_quotations(page)


def _teasers(page: HtmlElement) -> list[HtmlElement]:
    """Other articles, known by a headline that leads to another page."""
    if not page.xpath("boolean(.//article//h1)"):
        return []
    away = "a[@href and not(contains(@href, '#'))]"
    headline = "(.//h2 | .//h3 | .//h4)[1]"
    return [
        article
        for article in page.xpath(".//article[not(.//h1)]")
        if article.xpath(f"boolean({headline}[.//{away} or ancestor::{away}])")
    ]


def _furniture(page: HtmlElement) -> list[HtmlElement]:
    """Finds clutter by its class. Only short elements count: the article's wrapper may match."""
    return [
        name.getparent()
        for name in page.xpath("body/descendant::*/@class")
        if _FURNITURE.search(name) and len(text_of(name.getparent())) <= _LONGEST_FURNITURE
    ]


def _link_runs(page: HtmlElement) -> list[HtmlElement]:
    """Links with nothing between them, inside a sentence: a card shown on hovering, or tags."""
    return [span for span in page.xpath(".//span[a[3]][ancestor::p]") if link_share(span) > 0.98]


def _pointers(page: HtmlElement) -> list[HtmlElement]:
    """Paragraphs that only send the reader elsewhere, such as "Read also: A headline"."""
    free = "not(ancestor::table | ancestor::blockquote[p[2]])"
    return [block for block in page.xpath(f".//p[.//a/@href][{free}]") if _points_away(block)]


def _points_away(block: HtmlElement) -> bool:
    text = text_of(block)
    if len(text) > _LONGEST_POINTER:
        return False
    unlinked = "".join(block.xpath(".//text()[not(ancestor::a)]"))
    linked = " ".join(map(text_of, block.iter("a")))
    is_headline = len(linked.split()) >= _FEWEST_HEADLINE_WORDS and _LABEL.fullmatch(unlinked)
    return bool(is_headline or _INVITATION.search(text))


def _unwrap_quotations(page: HtmlElement) -> None:
    """Frees quoted posts from wrappers such as "social" and "widget", which mark clutter."""
    for quotation in page.xpath(".//blockquote[p]"):
        length = len(text_of(quotation))
        for wrapper in quotation.iterancestors():
            if wrapper.tag not in ("div", "figure") or len(text_of(wrapper)) > length:
                break
            wrapper.attrib.pop("class", None)
            wrapper.tag = "div"
