"""What a format is given, and what it must provide."""

import re
from collections.abc import Callable
from email.message import Message
from enum import IntEnum
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple, Protocol

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document
from doggedly.core.text.decoding import clean, decode

READABLE = "HTML, PDF, an office document, EPUB, e-mail, Markdown, LaTeX, CSV, JSON or plain text"
ONLY_LINKS = "It holds only links to other pages."

_OTHER_SYNTAX = re.compile(r"""\s*(?:%PDF-|%!PS|\{\\rtf|<\?xml|<svg|(?:\[\s*)?\{\s*")""")
_OTHER_TYPE = re.compile(r".*(?:json|xml|script|css|csv)|(?:image|audio|video|font)/.*")
_OTHER_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl")


class Source:
    """The bytes decide the format. The name and media type only settle what they leave open."""

    def __init__(self, data: bytes, url: str, content_type: str) -> None:
        header = Message()
        header["content-type"] = content_type
        self.data = data
        self.url = url
        self.suffix = PurePosixPath(url.partition("#")[0].partition("?")[0]).suffix.lower()
        self.media_type = header.get_content_type()
        self._charset = header.get_content_charset()

    @cached_property
    def text(self) -> str:
        """The bytes as text that is safe to store. Empty when they are not text."""
        try:
            return clean(decode(self.data, self._charset).text)
        except UnicodeError:
            return ""

    @property
    def is_prose(self) -> bool:
        """Text that is not data, a program or a page description."""
        return bool(self.text) and not (
            _OTHER_SYNTAX.match(self.text)
            or _OTHER_TYPE.fullmatch(self.media_type)
            or self.suffix in _OTHER_SUFFIXES
        )


class Evidence(IntEnum):
    """What a format is known by. Formats are asked in this order."""

    SIGNATURE = 1  # fixed leading bytes
    SYNTAX = 2  # text with a strict shape
    HABIT = 3  # text with telling conventions
    NONE = 4  # any other text


class Format(NamedTuple):
    evidence: Evidence
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Document]


def unreadable(cause: str) -> DoggedlyError:
    return DoggedlyError(ErrorKind.UNREADABLE, cause)


class Readers(Protocol):
    async def read(self, data: bytes, *, url: str, content_type: str = "") -> Document: ...
