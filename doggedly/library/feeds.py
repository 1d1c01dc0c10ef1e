"""RSS and Atom feeds. Each entry joins the library as a snapshot, like a file of a folder."""

import hashlib
import re
from collections import Counter
from datetime import UTC, date, datetime
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document, Snapshot
from doggedly.core.text.decoding import clean, clean_line
from doggedly.core.urls import canonical_url, is_web_url, without_login
from doggedly.readers.html.markup import parse, render, simplify
from doggedly.readers.source import Readers

HEAD_BYTES = 4096
LARGEST_FEED = 10_000_000
MOST_ENTRIES = 1000

_PROLOGUE = re.compile(
    rb"\A[^<\x20-\x7e]*|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>[]*(\[.*?\])?\s*>", re.S
)
_ROOT = re.compile(rb"\s*<(?:rss[\s>]|(?:\w+:)?feed[\s>]|rdf:RDF[^>]*purl\.org/rss)")
_ENTRY_PARAMETER = "feed-entry="


class _Entry(NamedTuple):
    link: str
    key: str
    document: Document


def is_feed(data: bytes) -> bool:
    head = data[:HEAD_BYTES].replace(b"\0", b"")  # UTF-16 too
    return bool(_ROOT.match(_PROLOGUE.sub(b"", head)))


def parse_feed(data: bytes, url: str) -> list[Snapshot]:
    """Makes a snapshot of each entry, in order. Links are resolved against the feed's `url`."""
    import feedparser  # slow to load, and most commands read no feed

    if len(data) > LARGEST_FEED:
        cause = f"The feed is larger than {LARGEST_FEED // 1_000_000} MB."
        raise DoggedlyError(ErrorKind.TOO_LARGE, cause)
    try:
        # As a stream: the library would take bytes for the name of a file.
        feed = feedparser.parse(BytesIO(data), sanitize_html=False, resolve_relative_uris=False)
        entries = [_entry(item, url) for item in feed.entries[:MOST_ENTRIES]]
    except (ValueError, OverflowError, RecursionError, AssertionError) as error:
        raise DoggedlyError(ErrorKind.UNREADABLE, "The feed is damaged.") from error
    entries = [entry for entry in dict.fromkeys(entries) if entry.document.text]
    if not entries:
        raise DoggedlyError(ErrorKind.UNREADABLE, "The feed has no entries.")
    uses, now = Counter(canonical_url(entry.link) for entry in entries), datetime.now(UTC)
    return [
        Snapshot(
            url=link if link and uses[canonical_url(link)] == 1 else _distinct(link or url, key),
            document=document,
            fetched_at=now,
        )
        for link, key, document in entries
    ]


def has_own_page(entry_url: str) -> bool:
    return is_web_url(entry_url) and _ENTRY_PARAMETER not in entry_url


def made_up_from(entry_url: str) -> str:
    """Gives the start of an address that was made up for an entry, or "" for any other."""
    start, mark, _ = entry_url.partition(_ENTRY_PARAMETER)
    return mark and start + mark


class FeedFoundError(DoggedlyError):
    """An address gave a feed and no page. Only a caller that can use one need tell it apart."""

    def __init__(self, data: bytes, url: str) -> None:
        super().__init__(ErrorKind.REJECTED, "It is a feed.", "Give it with --source.")
        self.data = data
        self.url = url


class FeedSpotter:
    """Stands between the fetcher and its readers, so that a feed is downloaded only once."""

    def __init__(self, readers: Readers) -> None:
        self._readers = readers

    async def read(self, data: bytes, *, url: str, content_type: str = "") -> Document:
        if is_feed(data):
            raise FeedFoundError(data, url)
        return await self._readers.read(data, url=url, content_type=content_type)


def _entry(item: Any, feed_url: str) -> _Entry:
    bodies = [*item.get("content", ()), item.get("summary_detail")]
    title = " ".join(_text(item.get("title_detail")).split())
    stamp = item.get("published_parsed") or dict(item).get("updated_parsed")
    names = (clean_line(each.get("name", "")) for each in item.get("authors", ()))
    document = Document(
        text=max(map(_text, bodies), key=len) or title,
        title=title,
        authors=tuple(filter(None, names)),
        published=date(*stamp[:3]).isoformat() if stamp else None,
    )
    key = item.get("id") or f"{item.get('link')}\n{title}\n{document.text}"
    return _Entry(_link(item, feed_url), key, document)


def _link(item: Any, feed_url: str) -> str:
    """Only a web address: a feed must not point the agent at a file."""
    given = clean(item.get("link", "")).strip()
    # The library takes an id for a link, whatever it looks like.
    if not given or (given == item.get("id") and not is_web_url(given)):
        return ""
    try:
        link = without_login(urljoin(feed_url, given))
    except ValueError:
        return ""
    return link if is_web_url(link) and len(link) <= 2000 else ""


def _text(detail: Any) -> str:
    value = clean(detail["value"]) if detail else ""
    if not value or "html" not in detail["type"]:
        return "\n\n".join(" ".join(part.split()) for part in re.split(r"\n\s*\n", value.strip()))
    page = parse(value)
    simplify(page)
    return clean(render(page)).strip()


def _distinct(url: str, key: str) -> str:
    """For an entry with no link, or one that differs from another's only by its fragment."""
    parts, digest = urlsplit(url), hashlib.sha256(key.encode(errors="replace")).hexdigest()[:10]
    query = "&".join(filter(None, (parts.query, f"{_ENTRY_PARAMETER}{digest}")))
    return parts._replace(query=query).geturl()
