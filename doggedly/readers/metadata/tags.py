"""The record that a web page keeps for programs: its meta tags and JSON-LD."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lxml.html import HtmlElement

from doggedly.core.evidence import Name
from doggedly.core.text.decoding import clean_line
from doggedly.readers.metadata.authors import listed_authors

_WORK = re.compile("Article|Posting|Report|Recipe|Review|HowTo|Book|Dataset|Thesis|CreativeWork")
_PAGE = re.compile("Page")


class Tags:
    """A page's meta tags. Names are in lower case, without `.`, `:`, `_` and `-`."""

    def __init__(self, page: HtmlElement) -> None:
        self._values: dict[str, list[str]] = defaultdict(list)
        for meta in page.iter("meta"):
            # In the body, an item's property may be a comment's or a teaser's.
            item = meta.get("itemprop") if meta.getparent().tag == "head" else None
            if content := _plain(meta.get("content")):
                for name in filter(None, {meta.get("name"), meta.get("property"), item}):
                    key = re.sub(r"[\W_]", "", name.lower()).replace("dcterms", "dc")
                    self._values[key].append(content)

    def every(self, names: str) -> list[str]:
        """Lists the values of the first of these names that the page has."""
        return next(filter(None, map(self._values.get, names.split())), [])

    def first(self, names: str) -> str:
        return next(iter(self.every(names)), "")

    def each(self, names: str) -> list[str]:
        """Lists the first value of each of these names."""
        return list(filter(None, map(self.first, names.split())))


class LinkedData:
    """What JSON-LD says of the page's own work, as against its comments, videos and teasers."""

    def __init__(self, page: HtmlElement) -> None:
        nodes = list(_nodes(page))
        self._by_id = {node["@id"]: node for node in nodes if isinstance(node.get("@id"), str)}
        works, pages, sites = (
            [node for node in nodes if re.search(kind, str(node.get("@type")))]
            for kind in (_WORK, _PAGE, "WebSite")
        )
        self._own = [*works[:1], *pages[:1]]
        self._sites = sites

    def text(self, *path: str) -> str:
        return next(filter(None, map(_plain, self._at(self._own, path))), "")

    def site_names(self) -> list[str]:
        names = [*self._at(self._sites, ["name"]), *self._at(self._own, ["publisher", "name"])]
        return list(map(_plain, names))

    def authors(self) -> Iterator[str | Name]:
        for author in next(filter(None, (self._at([each], ["author"]) for each in self._own)), []):
            node = author if isinstance(author, dict) else {"name": author}
            name, family = _plain(node.get("name")), _plain(node.get("familyName"))
            if family and (given := _plain(node.get("givenName"))):
                given = f"{given} {_plain(node.get('additionalName'))}".strip()
                yield Name(family=family, given=given)
            elif name and "Organization" in str(node.get("@type")):
                yield Name(family=name)
            else:
                yield from listed_authors(name or family)

    def _at(self, nodes: list[Any], path: Any) -> list[Any]:
        """Follows a path of properties, through lists and references to other nodes."""
        for key in path:
            values = (
                each for node in nodes if isinstance(node, dict) for each in _list(node.get(key))
            )
            nodes = [
                self._by_id.get(str(each.get("@id")), {}) | each if isinstance(each, dict) else each
                for each in values
            ]
        return nodes


def _nodes(page: HtmlElement) -> Iterator[dict[str, Any]]:
    for script in page.iter("script"):
        if "ld+json" not in script.get("type", ""):
            continue
        try:
            nodes = _list(json.loads(script.text or "", strict=False))
        except (ValueError, RecursionError):
            continue
        for node in nodes:  # which grows
            if isinstance(node, dict):
                nodes += _list(node.get("@graph")) + _list(node.get("mainEntity"))
                yield node


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _plain(value: Any) -> str:
    """Many sites escape these values twice."""
    return clean_line(html.unescape(value)) if isinstance(value, str) else ""
