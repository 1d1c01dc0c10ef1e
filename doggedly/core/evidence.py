"""From a search hit to a document, its stored snapshot, and the facts cut from it."""

import hashlib
from bisect import bisect_right
from datetime import datetime
from textwrap import shorten

from doggedly.core.value import Value


class Name(Value):
    """The parts of an author's name, as a source gave them. An organisation has only `family`."""

    family: str
    given: str = ""
    suffix: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.given, self.family, self.suffix)))


class Hit(Value):
    """`text` is the whole document, so that nothing is fetched. `abstract` is read only when
    there is no `full_text_url`, or that cannot be read."""

    url: str
    title: str = ""
    snippet: str = ""
    published: str | None = None
    authors: tuple[str, ...] = ()
    names: tuple[Name, ...] = ()
    venue: str | None = None
    doi: str | None = None
    retracted: bool = False
    full_text_url: str | None = None
    abstract: str = ""
    text: str = ""


class Link(Value):
    """A link in a document's main text. `url` is absolute, and `text` is what the link shows."""

    url: str
    text: str


class Document(Value):
    """The readable content of a page or file.

    `text` is light Markdown, and holds all of the structure: blocks apart by a blank line, `#` for
    headings and definition terms, `- ` list items, fenced code and `|` table rows. A paragraph is
    one line. A table has one header row, which is blank if the source has none, and may follow a
    line `Table: ` with its caption and units. Crossed-out words are written `[struck out: …]`.

    `page_starts` has the offset in `text` of each page, if the format has pages. `ocr_pages` are
    the pages whose text was recognised from a picture, and `unread_pages` are scans that were not.
    `names` has the parts of those `authors` whose parts are known.
    """

    text: str
    title: str = ""
    authors: tuple[str, ...] = ()
    names: tuple[Name, ...] = ()
    published: str | None = None
    venue: str | None = None
    doi: str | None = None
    retracted: bool = False
    page_starts: tuple[int, ...] = ()
    ocr_pages: tuple[int, ...] = ()
    unread_pages: tuple[int, ...] = ()
    links: tuple[Link, ...] = ()

    def __hash__(self) -> int:
        # It is a key of caches. A string keeps its hash, while links would be hashed each time.
        return hash((self.text, self.title))

    def page_at(self, offset: int) -> int | None:
        """Finds an offset's page, counted from 1 as a PDF viewer does, whatever its label."""
        return bisect_right(self.page_starts, offset) or None

    def unread_notice(self) -> str:
        """Says which pages are missing from the text and how to have them read, if any are."""
        pages = shorten(", ".join(map(str, self.unread_pages)), 60, placeholder=" …")
        return pages and f"Scanned pages were not read: {pages}. They need doggedly[ocr]."


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Snapshot(Value):
    """A document as it was when read. It never changes, so a quote can always be checked.

    `readers` is the last version of the readers known to give this text, or empty if none is. Two
    texts of one address show that the source changed only if their `readers` are the same.
    """

    url: str
    document: Document
    fetched_at: datetime
    readers: str = ""

    @property
    def sha256(self) -> str:
        return text_digest(self.document.text)

    @property
    def id(self) -> str:
        """Links are no part of it, since many sites put a new token in them at every visit."""
        document = self.document
        record = f"{document.published}\n{document.venue}\n{document.doi}\n{document.retracted}"
        identity = f"{self.url}\n{document.title}\n{self.sha256}\n{record}"
        return hashlib.sha256(identity.encode()).hexdigest()[:32]
