"""Redirects that are written in the page, as `<meta http-equiv="refresh">`."""

import re

from lxml import etree

# A longer wait means that the page is there to be read, and reloads or logs out later.
LONGEST_WAIT_SECONDS = 10

_SEARCHED_BYTES = 65536
_INSTRUCTION = re.compile(r"\s*(\d{1,9})[\d.]*[\s;,]+(?:url\s*=\s*)?(.*)", re.I | re.S)


def refresh_target(html: bytes) -> str | None:
    """One inside `noscript` is passed over: it mostly leads to a request to turn scripts on."""
    start = html[:_SEARCHED_BYTES]
    if b"refresh" not in start.lower():
        return None
    root = etree.fromstring(start, etree.HTMLParser(encoding="utf-8"))
    for meta in [] if root is None else root.xpath("//meta[not(ancestor::noscript)]"):
        if meta.get("http-equiv", "").strip().lower() == "refresh":
            found = _INSTRUCTION.match(meta.get("content", ""))
            if found and int(found[1]) <= LONGEST_WAIT_SECONDS:
                return found[2].strip().strip("'\"")
    return None
