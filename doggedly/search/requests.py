"""How the built-in backends send a request and read an XML reply."""

from typing import Any

import httpx
from lxml import etree

from doggedly.search.backend import SEARCH_SECONDS, SearchContext, SearchQuery
from doggedly.web.protocol import user_agent


async def send(
    context: SearchContext, method: str, url: str, *, token: str = "", **options: Any
) -> httpx.Response:
    """Sends a request in Doggedly's name, with the time that a search may take."""
    headers = {"User-Agent": user_agent()} | ({"Authorization": f"Bearer {token}"} if token else {})
    return await context.http.request(
        method, url, headers=headers, timeout=SEARCH_SECONDS, **options
    )


def with_sites(query: SearchQuery, longest: int) -> str:
    """Adds the `site:` operators that fit. The included domains go in together or not at all."""
    text, scope = query.text, query.scope
    included = " OR ".join(f"site:{domain}" for domain in scope.include_domains)
    if len(scope.include_domains) > 1:
        included = f"({included})"
    for operator in (included, *(f"-site:{domain}" for domain in scope.exclude_domains)):
        if operator and len(text) + len(operator) < longest:
            text += f" {operator}"
    return text


def parse_xml(data: bytes, root: str) -> etree._Element:
    """Parses XML without DTDs or entities. `root` is the element that a good reply has."""
    element = etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
    if etree.QName(element).localname != root:
        raise ValueError(f"not a {root}")
    return element


def text_at(element: etree._Element, path: str = ".") -> str:
    """Reads an element's text as one line, inline markup included. Empty if it is missing."""
    found = element.find(path)
    return "" if found is None else " ".join("".join(found.itertext()).split())
