"""What a web page says of itself."""

from lxml.html import HtmlElement

from doggedly.core.evidence import Document
from doggedly.readers.blocks import first_heading


def described(document: Document, page: HtmlElement, url: str) -> Document:
    """Adds the page's title, authors, date, venue and DOI to its text."""
    return completed(document, stated(page, url))


def stated(page: HtmlElement, url: str) -> Document:
    """Reads the record of a page that still has its scripts and header, and does not change it."""
    dates = page.xpath("//meta[@property='article:published_time']/@content")
    return Document(
        text="",
        title=page.xpath("string(//h1)").rstrip("¶ ") or page.xpath("string(//title)"),
        authors=tuple(map(str, page.xpath("//meta[@name='author']/@content"))),
        published=dates[0][:10] if dates else None,
    )


def completed(document: Document, record: Document) -> Document:
    """Adds a record from `stated` to a page's text."""
    known = {name: value for name, value in record if value}
    return document.model_copy(update={"title": first_heading(document.text)} | known)
