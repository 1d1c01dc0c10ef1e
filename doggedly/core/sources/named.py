"""The sources that a question names by a URL, a DOI or an arXiv id."""

import ipaddress
import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from doggedly.core.papers import arxiv_address
from doggedly.core.sources.addresses import ARXIV_NUMBER, Address, addresses_in, work_at
from doggedly.core.urls import host_of

MOST_NAMED = 10

_CODE = re.compile(r"(`{3,}|~{3,}).*?(?:\1|\Z)|(`{1,2})(?P<inline>[^`\n]+)\2", re.DOTALL)
# An attribute, an argument, a variable's value, or what a command is run on.
_CODE_BEFORE = re.compile(
    r"""(?:=\s?["']|\w=|\w\(["']|["']:\s?["']
    |\b(?:curl|wget|git[ ]clone)(?:\s+-[\w-]+(?:\s+(?:[A-Z]+|"[^"]*"|'[^']*'))?)*\s+["']?)\Z""",
    re.VERBOSE,
)
_PLACEHOLDER = re.compile(r"[{}*]|\$[A-Za-z]|/:[a-z]|\.\.\./")
_RESERVED_HOST = re.compile(r"(?:^|\.)(?:localhost|example|invalid|test|example\.(?:com|org|net))$")
_BARE_NUMBER = re.compile(
    rf"(?<![A-Za-z0-9/.,$€£¥+=-])(?P<id>{ARXIV_NUMBER}(?P<version>v\d+)?)(?![A-Za-z0-9%]|\.\d)"
)
_PAPER_BEFORE = re.compile(r"\b(?:papers?|preprints?|summari[sz]e)\W{1,3}\Z", re.IGNORECASE)
_POINTS_AHEAD = re.compile(
    r"""[\s(]{0,3} (?:\b(?:see|read|summari[sz]e|according[ ]to|based[ ]on|source|per)\b:?[ ]?)?
    (?:\bdoi\b:?[ ]?)? [(<`"“]? \Z""",
    re.IGNORECASE | re.VERBOSE,
)
_POINTS_BACK = re.compile(r"\A[)>`\"”]{0,2}(?: (?:says?|states?)\b)?")


def sources_named_in(text: str) -> tuple[str, ...]:
    """Lists the web addresses of the first few, each once and in the order of the text."""
    sources: dict[str, str] = {}
    for address in _named(text):
        sources.setdefault(work_at(address.url), address.url)
    return tuple(sources.values())[:MOST_NAMED]


def without_sources(text: str) -> str:
    """Takes out the sources that a text names, with the words that only point to them."""
    for address in reversed(_named(text)):
        before = _POINTS_AHEAD.sub("", text[: address.start])
        text = before + _POINTS_BACK.sub("", text[address.end :])
    return text


def _named(text: str) -> list[Address]:
    written = list(addresses_in(text))
    found = sorted([*written, *_bare_arxiv_ids(text, written)])
    return [each for each in found if not (_is_code(text, each) or _is_example(text, each))]


def _bare_arxiv_ids(text: str, written: list[Address]) -> Iterator[Address]:
    """2301.12345 may be a figure, so it takes a version or a word about papers to make it an id."""
    speaks_of_arxiv = "arxiv" in text.lower()
    for found in _BARE_NUMBER.finditer(text):
        start, end = found.span()
        is_id = found["version"] or speaks_of_arxiv or _PAPER_BEFORE.search(text, 0, start)
        if is_id and not any(other.start <= start < other.end for other in written):
            yield Address(start, end, arxiv_address(found["id"]))


def _is_code(text: str, address: Address) -> bool:
    """An address alone between backticks is only set apart from the words around it."""
    for code in _CODE.finditer(text):
        if code.start() <= address.start < code.end():
            return (code["inline"] or "").strip() != text[address.start : address.end]
    return bool(_CODE_BEFORE.search(text, max(address.start - 200, 0), address.start))


def _is_example(text: str, address: Address) -> bool:
    """Whether it stands for other addresses, or for a server of the user's that they ask about."""
    host = host_of(address.url)
    goes_on = re.match(r"<\w[\w -]*>|\.\.\./", text[address.end : address.end + 40])
    if goes_on or _PLACEHOLDER.search(address.url) or _RESERVED_HOST.search(host):
        return True
    try:
        return not (ipaddress.ip_address(host).is_global or urlsplit(address.url).path.strip("/"))
    except ValueError:
        return "." not in host
