"""From a search hit to a document, its stored snapshot, and the facts cut from it."""

import hashlib
from datetime import datetime

from doggedly.core.value import Value


class Hit(Value):
    url: str
    title: str = ""
    snippet: str = ""
    published: str | None = None


class Document(Value):
    """The readable content of a page or file.

    `text` is light Markdown: blocks apart by a blank line, `#` headings, `- ` list items, fenced
    code and `|` table rows. A paragraph is one line.
    """

    text: str
    title: str = ""
    authors: tuple[str, ...] = ()
    published: str | None = None


class Snapshot(Value):
    """A document as it was when read. It never changes, so a quote can always be checked."""

    url: str
    document: Document
    fetched_at: datetime

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.document.text.encode()).hexdigest()

    @property
    def id(self) -> str:
        identity = f"{self.url}\n{self.document.title}\n{self.sha256}"
        return hashlib.sha256(identity.encode()).hexdigest()[:32]
