"""Turns the bytes of a page or file into a `Document`. Each format is a module of `formats`."""

import importlib
import pkgutil
from functools import cache

from doggedly.core.evidence import Document, text_digest
from doggedly.core.text.decoding import clean, clean_line
from doggedly.readers import formats, ocr
from doggedly.readers.source import READABLE, Format, Source, unreadable

# Raise this when the same bytes come to give another text, so that folders are read again.
_REVISION = 4
LONGEST_TEXT = 50_000_000


def read_document(data: bytes, *, url: str, content_type: str = "") -> Document:
    """Reads a document in this process, with no time limit. `ReaderPool` is the safe way."""
    if not data.strip():
        raise unreadable("It is empty.")
    source = Source(data, url, content_type)
    found = next((each for each in _formats() if each.recognises(source)), None)
    if found is None:
        raise unreadable(f"It is not {READABLE}.")
    document = found.read(source)
    text = clean(document.text).strip()
    if len(text) > LONGEST_TEXT:
        raise unreadable(f"It holds more than {LONGEST_TEXT:,} characters of text.")
    if text.count("\ufffd") > len(text) / 4:
        raise unreadable("Its text is not in the encoding that it declares. Save it as UTF-8.")
    if not any(map(str.isalnum, text)):
        raise unreadable("It holds no text.")
    return document.model_copy(
        update={
            "text": text,
            "title": clean_line(document.title),
            "authors": tuple(filter(None, map(clean_line, document.authors))),
            "published": clean_line(document.published or "") or None,
            "venue": clean_line(document.venue or "") or None,
            "doi": clean_line(document.doi or "") or None,
        }
    )


def readers_version() -> str:
    """Gives a label that changes whenever a file that was read may now read differently."""
    return f"{_REVISION}-{text_digest(' '.join([*_format_names(), ocr.version()]))[:8]}"


def _format_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(formats.__path__))


@cache
def _formats() -> list[Format]:
    modules = (importlib.import_module(f"{formats.__name__}.{name}") for name in _format_names())
    return sorted((module.FORMAT for module in modules), key=lambda each: each.evidence)
