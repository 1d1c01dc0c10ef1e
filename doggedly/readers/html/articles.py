"""Finds the main text, authors and date in a page that also holds menus, adverts and comments."""

import re
from copy import deepcopy
from html import escape

import trafilatura
from lxml import etree
from lxml.html import HtmlElement

from doggedly.core.evidence import Document
from doggedly.readers.blocks import first_heading, paragraph
from doggedly.readers.html.markup import link_share, parse, render, text_of

_HTML_TAGS = {
    "cell": "td",
    "code": "span",
    "item": "li",
    "lb": "br",
    "list": "ul",
    "quote": "blockquote",
    "row": "tr",
}
_SET_ASIDE = re.compile(r"⟦(\d+)·*⟧")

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


def read_article(page: HtmlElement, url: str) -> Document:
    """Extracts an article with trafilatura. The slower newspaper4k only fills what is missing."""
    found = trafilatura.extract_metadata(page, url, extensive=False)
    text = _main_text(deepcopy(page))
    first = Document(
        text=text,
        title=found.title or first_heading(text),
        authors=tuple((found.author or "").split("; ")),
        published=found.date,
    )
    is_news = found.pagetype == "article" or page.find(".//article") is not None
    if text and (not is_news or (first.title and first.published)):
        return first
    second = _second_opinion(page, url)
    return Document(
        text=text or second.text,
        title=first.title or second.title,
        authors=first.authors if found.author else second.authors,
        published=first.published or second.published,
    )


def _remove_clutter(page: HtmlElement) -> None:
    """Removes what sits in an article without being part of it, and trafilatura would keep."""
    for find in (_teasers, _furniture, _link_runs, _pointers):
        for element in find(page):
            element.drop_tree()
    _unwrap_quotations(page)


def _main_text(page: HtmlElement) -> str:
    _remove_clutter(page)
    # trafilatura reflows code inside lists, so it sees a placeholder of the same length.
    code_blocks: list[str] = []
    for block in list(page.iter("pre")):
        code = block.text_content()
        block.tag, block.text = "p", f"⟦{len(code_blocks)}{'·' * len(code)}⟧"
        code_blocks.append(code)
    for element in page.iter("dl", "dt", "dd"):
        element.tag = "h4" if element.tag == "dt" else "div"
    found = trafilatura.bare_extraction(page, include_comments=False)
    if not isinstance(found, trafilatura.settings.Document):
        return ""
    for element in found.body.iter("head", *_HTML_TAGS):
        if element.tag == "head":
            element.tag = element.get("rend", "h3")
        elif element.get("rend") == "ol":
            element.tag = "ol"
        else:
            element.tag = "th" if element.get("role") == "head" else _HTML_TAGS[element.tag]

    def restore(placeholder: re.Match[str]) -> str:
        number = int(placeholder[1])
        known = number < len(code_blocks)
        return f"<pre>{escape(code_blocks[number])}</pre>" if known else placeholder[0]

    markup = etree.tostring(found.body, encoding="unicode", method="html")
    return render(parse(_SET_ASIDE.sub(restore, markup)))


def _second_opinion(page: HtmlElement, url: str) -> Document:
    from newspaper import Article

    # It would fetch the images that the page names, and needs extras for some languages.
    article = Article(url, language="en", fetch_images=False)
    try:
        article.download(input_html=etree.tostring(page, encoding="unicode", method="html"))
        article.parse()
    except Exception:  # noqa: BLE001 - whatever trafilatura found must not be lost with it
        return Document(text="")
    return Document(
        text="\n\n".join(filter(None, map(paragraph, article.text.splitlines()))),
        title=article.title,
        authors=tuple(article.authors),
        published=article.publish_date.date().isoformat() if article.publish_date else None,
    )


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
