"""Tells what sits in a page's main region without being part of its text."""

import re
from collections.abc import Iterator

from lxml.html import HtmlElement

from doggedly.readers.html.outline import LABEL
from doggedly.readers.html.survey import Survey
from doggedly.readers.html.tables import holds_data
from doggedly.readers.html.tree import HEADINGS, link_share, names, text_of

_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "menu", "menubar", "toolbar"}
_NAVIGATION = re.compile(r"nav(?!y|al|aj)\w*|\w*nav|\w*crumbs?|toc|pager|pagination|menu")
# Words in class names that mean the same on most sites.
_NAMES = frozenset(
    """
    ad ads advert advertisement advertising sponsor sponsored promo newsletter subscribe signup
    subscription share sharing sharedaddy social related recommended popular trending cookie cookies
    consent modal popup footer sidebar tags bio login
    """.split()  # noqa: SIM905
)
_INVITATION = re.compile(
    r"(^\W*|[.!?] )(Click here|Follow .{1,30} on |(Subscribe|Sign up) (now|here|today"
    r"|(to|for) (our|.{1,40}newsletter)))"
)
_LABEL = re.compile(r"\W*+(\w++\W+){0,3}\w++\s*[:>»|]\W*|\W*")
_ALWAYS = re.compile(
    r"crumb|author-?(bio|box|info|description)|(?<![a-z])(promo|newsletter|subscribe)(?![a-z])",
    re.I,
)
_LONGEST_FURNITURE = 400
_LONGEST_POINTER = 200
_FEWEST_HEADLINE_WORDS = 4


def is_navigation(element: HtmlElement) -> bool:
    """Whether an element says that it is a menu, a trail or a table of contents, and looks it."""
    if element.tag == "nav" or element.get("role") in _ROLES:
        return element.find(".//h1") is None or link_share(element) > 0.5
    if element.tag not in ("div", "ul", "ol", "table", "dl", "p"):
        return False
    if not any(_NAVIGATION.fullmatch(name) for name in names(element)):
        return False
    is_short = len(element.text_content()) < _LONGEST_FURNITURE
    has_text = element.xpath("boolean(.//h1 | .//pre | .//p[string-length() > 80])")
    return link_share(element) > (0.05 if is_short and not has_text else 0.6)


def is_furniture(element: HtmlElement, survey: Survey) -> bool:
    """Whether an element that the extractor passed over shows signs of being clutter."""
    if element.tag in ("footer", "nav") or element.get("role") in _ROLES:
        return True
    if names(element) & _NAMES:
        return not holds_structure(element) and not _is_quotation(element, survey)
    if element.tag == "form":
        return not survey.prose[element] and not holds_structure(element)
    return is_navigation(element)


def is_link_list(element: HtmlElement, survey: Survey) -> bool:
    if element.tag in (*HEADINGS, LABEL, "li", "dt", "dd", "pre", "p", "table"):
        return False
    is_linked = survey.link_share(element) > 0.6 and not survey.prose[element]
    return is_linked and not holds_structure(element)


def holds_structure(element: HtmlElement) -> bool:
    """Whether an element holds a headline, code, a table of data or questions with answers."""
    return any(
        each.tag != "table" or holds_data(each) for each in element.iter("h1", "pre", "table")
    )


def story_clutter(story: HtmlElement) -> Iterator[HtmlElement]:
    """Finds what extractors take for part of a story: teasers, author boxes, "Read also"."""
    yield from _teasers(story)
    for name in story.xpath("descendant::*/@class"):
        if _ALWAYS.search(name) and len(text_of(name.getparent())) <= _LONGEST_FURNITURE:
            yield name.getparent()
    # Links with nothing between them, inside a sentence: a card shown on hovering, or tags.
    yield from (
        each for each in story.xpath(".//span[a[3]][ancestor::p]") if link_share(each) > 0.98
    )
    free = "not(ancestor::table | ancestor::li | ancestor::blockquote[p[2]])"
    yield from filter(_points_away, story.xpath(f".//p[.//a/@href][{free}]"))


def _is_quotation(element: HtmlElement, survey: Survey) -> bool:
    """Whether an element only wraps a quoted post."""
    quotation = element.find(".//blockquote")
    return quotation is not None and survey.letters[quotation] > 0.8 * survey.letters[element]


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


def _points_away(block: HtmlElement) -> bool:
    text = text_of(block)
    if len(text) > _LONGEST_POINTER:
        return False
    unlinked = "".join(block.xpath(".//text()[not(ancestor::a)]"))
    linked = " ".join(map(text_of, block.iter("a")))
    is_headline = len(linked.split()) >= _FEWEST_HEADLINE_WORDS and _LABEL.fullmatch(unlinked)
    return bool(is_headline or _INVITATION.search(text))
