"""The title, authors and date that an office file states, less what its program filled in."""

import re

from doggedly.core.evidence import Document, Name
from doggedly.readers.archives import Archive
from doggedly.readers.metadata.authors import fields, listed_authors, one_author

_NO_TITLE = re.compile(
    r"(?:(?:word|powerpoint)[ -])?(?:document|pr[eäé]sentation|slide|untitled.*|title|normal) ?\d*"
    r"|.*\b(?:powerpoint|template)|.*\.\w{3,4}",
    re.I,
)
_NOBODY = re.compile(
    r".*\b(?:user|usuario|utilisateur|benutzer|admin|administrator|owner|author|unknown)\b.*"
    r"|python-\w+|openpyxl|apache poi|\w+genjs|un-named|",
    re.I,
)
_OPENING = 3000


def with_properties(document: Document, archive: Archive, heading: str) -> Document:
    """Adds what the file states. `heading` stands in for a title that is missing or stale."""
    if "meta.xml" in archive:
        stated = archive.xml("meta.xml")
        keys = ("title", "initial-creator", "creation-date", "date")
    else:
        stated = archive.xml("docProps/core.xml")
        keys = ("title", "creator", "created", "modified")
    title, names, created, saved = ((stated.findtext(f".//{e}") or "").strip() for e in keys)
    named = (each for each in names.split(";") if not _NOBODY.fullmatch(each.strip()))
    authors = fields(author for each in named for author in _authors(each))
    # A file that a program made from a template still has the template's dates.
    is_dated = authors["authors"] and saved[:13] >= created[:13] and saved != created
    date = re.match(r"\d{4}-\d\d-\d\d", saved) if is_dated else None
    return document.model_copy(
        update={
            "title": document.title or _title(title, heading, document.text),
            **authors,
            "published": date[0] if date else None,
        }
    )


def _authors(text: str) -> list[str | Name]:
    listed = listed_authors(text)
    return listed if len(listed) > 1 else [one_author(text)]


def _title(stated: str, heading: str, text: str) -> str:
    if not stated or _NO_TITLE.fullmatch(stated):
        return heading
    # A copy of another document keeps that one's title, which then shares no word with it.
    opening = text[:_OPENING].casefold()
    words = re.findall(r"\w{4,}", stated.casefold()[:200]) or [stated.casefold()]
    return stated if not heading or any(word in opening for word in words) else heading
