"""Reads a file that is inside another, such as a mail's attachment, and fits its headings in."""

import re
from contextvars import ContextVar
from urllib.parse import quote

from lxml.html import HtmlElement

from doggedly.core.errors import DoggedlyError
from doggedly.core.evidence import Document
from doggedly.readers import blocks, read_document
from doggedly.readers.html.markup import links_in, render, simplify

DEEPEST = 4

_depth = ContextVar("depth", default=0)
_CODE_OR_HEADING = re.compile(r"^(`{3,})\n.*?^\1$|^(#{1,6}) ", re.M | re.S)


def read_embedded(data: bytes, name: str, content_type: str = "") -> Document:
    """Reads a file in any format. If that fails, its text says why, and the outer file is read."""
    depth = _depth.set(_depth.get() + 1)
    try:
        if _depth.get() <= DEEPEST:
            return read_document(data, url=f"file:///{quote(name)}", content_type=content_type)
        cause = f"It is inside more than {DEEPEST} other files."
    except DoggedlyError as error:
        cause = error.cause
    except Exception as error:  # noqa: BLE001 - parsers raise anything on a malformed document
        cause = f"It could not be parsed ({type(error).__name__})."
    finally:
        _depth.reset(depth)
    return Document(text=blocks.paragraph(f"[{name} was not read. {cause}]"))


def read_markup(page: HtmlElement) -> Document:
    """Reads all of a chapter or a message that is HTML, with no search for its main text."""
    simplify(page)
    return Document(links=links_in(page, ""), text=render(page))


def with_top_level(text: str, level: int) -> str:
    """Moves all headings up or down together, so that the highest is at `level`."""
    levels = (len(found[2]) for found in _CODE_OR_HEADING.finditer(text) if found[2])
    shift = level - min(levels, default=level)
    return _CODE_OR_HEADING.sub(
        lambda found: f"{'#' * min(len(found[2]) + shift, 6)} " if found[2] else found[0], text
    )
