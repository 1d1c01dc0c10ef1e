"""The links of a document that is not a web page."""

from collections.abc import Iterable
from contextlib import suppress

from doggedly.core.evidence import Link
from doggedly.core.text.decoding import clean_line
from doggedly.core.urls import is_web_url, without_login

_LONGEST_TEXT = 200


def web_links(found: Iterable[tuple[str, str]]) -> tuple[Link, ...]:
    """Keeps the first of each web address among pairs of an address and its text."""
    links: dict[str, Link] = {}
    for address, text in found:
        with suppress(ValueError):
            if is_web_url(url := without_login(address.partition("#")[0])) and text.strip():
                links.setdefault(url, Link(url=url, text=clean_line(text)[:_LONGEST_TEXT]))
    return tuple(links.values())
