"""When hits at different addresses are one work, and what is then known of it."""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from doggedly.core.evidence import Document, Hit
from doggedly.core.urls import canonical_url

_DOI = re.compile(r"10\.\d{4,9}/\S+")
_DOI_PAGE = re.compile(
    r"https?://(?:(?:dx\.|www\.)?doi\.org|[^/]+/doi(?:/[a-z]+)?)/(10\.[^?#]+)", re.I
)
_RESOLVER = re.compile(r"https?://(?:dx\.|www\.)?doi\.org/", re.I)
_ARXIV_PAGE = re.compile(
    r"https?://(?:\w+\.)?arxiv\.org/(?:abs|pdf|html)/([^?#]+?)(v\d+)?(?:\.pdf)?/?(?:[?#]|$)", re.I
)
_ARXIV_DOI = "10.48550/arxiv."


def plain_doi(text: str | None) -> str | None:
    """Finds a DOI, and gives it without prefix or address and in lower case."""
    found = _DOI.search(unquote(text or ""))
    return found[0].lower() if found else None


def doi_in(url: str) -> str | None:
    if found := _ARXIV_PAGE.match(url):
        return _ARXIV_DOI + found[1].lower()
    return plain_doi(found[1]) if (found := _DOI_PAGE.match(url)) else None


def is_doi_address(url: str) -> bool:
    """Whether an address is a DOI and no more, as against a publisher's page that has one in it."""
    return bool(_RESOLVER.match(url) and doi_in(url))


def is_arxiv_text(url: str) -> bool:
    """Whether an address is that of a paper's text at arXiv, as against that of its abstract."""
    return bool(_ARXIV_PAGE.match(url)) and "/abs/" not in url


def arxiv_id_in(url: str) -> str | None:
    """Finds the id, with its version if it has one, in an address at arXiv or in arXiv's DOI."""
    if found := _ARXIV_PAGE.match(url):
        return found[1] + (found[2] or "")
    doi = doi_in(url) or ""
    return doi.removeprefix(_ARXIV_DOI) if doi.startswith(_ARXIV_DOI) else None


def doi_address(doi: str, resolver: str = "https://doi.org") -> str:
    return f"{resolver.rstrip('/')}/{quote(doi, safe='/:;()')}"


def arxiv_address(arxiv_id: str) -> str:
    return f"https://arxiv.org/abs/{arxiv_id}"


def identities(hit: Hit) -> tuple[str, ...]:
    """Lists a hit's addresses and DOIs. Two hits that share one are the same work."""
    full_text = hit.full_text_url and canonical_url(hit.full_text_url)
    known = (canonical_url(hit.url), full_text, hit.doi, doi_in(hit.url))
    return tuple(dict.fromkeys(filter(None, known)))


def merge_hits(hits: Sequence[Hit]) -> Hit:
    """Merges hits at the first one's address, trusting a catalogue's record over a search's."""
    ranked = sorted(hits, key=lambda hit: not is_catalogued(hit))
    fields = {name: value for hit in reversed(ranked) for name, value in hit if value}
    return Hit.model_validate(fields | {"url": hits[0].url})


def is_catalogued(hit: Hit) -> bool:
    return bool(hit.doi or hit.venue or hit.abstract or hit.retracted)


def described(document: Document, hit: Hit) -> Document:
    """Adds a hit's record. A catalogue's replaces a paper's own, which is often its file's."""
    record = {name: value for name, value in hit if name in Document.model_fields and value}
    record.pop("text", None)
    if not is_catalogued(hit):
        record = {name: value for name, value in record.items() if not getattr(document, name)}
    return document.model_copy(update=record)
