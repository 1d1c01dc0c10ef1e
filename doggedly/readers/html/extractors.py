"""Asks trafilatura and newspaper4k for a page's main text, which shows where to look for it."""

import re
from copy import deepcopy

from lxml import etree
from lxml.html import HtmlElement

from doggedly.readers.html.pictures import PICTURE
from doggedly.readers.html.tree import LABEL


def first_opinion(page: HtmlElement) -> list[str]:
    import trafilatura  # slow to load, and manuals need none

    found = trafilatura.bare_extraction(_plain_copy(page), include_comments=False)
    if not isinstance(found, trafilatura.settings.Document):
        return []
    return (found.text or "").splitlines()


def second_opinion(page: HtmlElement) -> list[str]:
    from newspaper import Article

    # It would fetch the images that the page names, and needs extras for some languages.
    article = Article("", language="en", fetch_images=False)
    markup = etree.tostring(_plain_copy(page), encoding="unicode", method="html")
    try:
        article.download(input_html=markup)
        article.parse()
    except Exception:  # noqa: BLE001 - whatever trafilatura found must not be lost with it
        return []
    return list(article.text.splitlines())


def _plain_copy(page: HtmlElement) -> HtmlElement:
    copy = deepcopy(page)
    # trafilatura's time grows with the square of a run of spaces, or of the number of quotations.
    for text in copy.xpath(f"//text()[contains(., '{' ' * 9}') or string-length() > 500]"):
        setattr(text.getparent(), "tail" if text.is_tail else "text", re.sub(r"\s{9,}", " ", text))
    etree.strip_attributes(copy, "colspan", "rowspan")  # it would copy a cell to each place
    plain = {LABEL: "h4", PICTURE: "img", "blockquote": "div", "dl": "div", "dt": "h4", "dd": "div"}
    for element in list(copy.iter(*plain)):
        element.tag = plain[element.tag]
    return copy
