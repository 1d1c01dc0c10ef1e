"""Finds the main text, authors and date in a page that also holds menus, adverts and comments."""

import re
from copy import deepcopy
from html import escape

import trafilatura
from lxml import etree
from lxml.html import HtmlElement

from doggedly.core.evidence import Document
from doggedly.readers.blocks import first_heading, paragraph
from doggedly.readers.clutter import remove_clutter
from doggedly.readers.markup import parse
from doggedly.readers.rendering import render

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


def _main_text(page: HtmlElement) -> str:
    remove_clutter(page)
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
