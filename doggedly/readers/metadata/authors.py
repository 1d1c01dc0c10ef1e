"""Authors' names, from fields that hold one each, from lists in one field, and from bylines."""

import re
from collections.abc import Iterable
from typing import Any

from doggedly.core.evidence import Name
from doggedly.core.text.decoding import clean_line

_LONGEST_NAME = 150
_MOST_AUTHORS = 1000
_PARTICLES = frozenset(
    "al bin d da das de degli del della den der di do dos du el la le ten ter van von y zu".split()  # noqa: SIM905
)
_SUFFIX = re.compile(r"(?:Jr|Sr|II|III|IV)\.?")
_OTHERS = re.compile(r",? ?[{(\[]?\b(?:et\.? al|and others)\b\.?[})\]]?", re.I)
_BY = re.compile(r"^(?:\w+ (?=by ))?(?:by|von|par|por|authors?:|autor(?:in)?:|text:):? (?=\S)")
_NOBODY = re.compile(r"[\W\d]*|admin\w*|unknown|user|owner|authors?|.*(?:://|www\.|@|\{\{).*", re.I)
_ORGANISATION = re.compile(
    r"\b(?:of|for|the|inc|ltd|llc|gmbh|corp\w*|company|universi\w+|institu\w+|college|school|cent(?:er|re)"
    r"|departa?m\w+|division|faculty|hospital|lab(?:s|orator\w+)?|research|group|team|consortium|society"
    r"|association|organi[sz]ation|agency|office|committee|journals?|news|online|sciences?)\b",
    re.I,
)
_SEPARATOR = re.compile(r",? (?:and|und|et|&) |, ?(?!\s*(?:Jr|Sr|II|III|IV)\b)")


def fields(authors: Iterable[str | Name]) -> dict[str, Any]:
    """Gives a document's `authors`, each once, and the `names` of those whose parts are known."""
    known: dict[str, Name | None] = {}
    for author in authors:
        if isinstance(author, str) and _ORGANISATION.search(author):
            author = Name(family=author)
        if str(author) and not known.get(str(author)) and len(known) < _MOST_AUTHORS:
            known[str(author)] = author if isinstance(author, Name) else None
    return {"authors": tuple(known), "names": tuple(filter(None, known.values()))}


def one_author(text: str) -> str | Name:
    """Reads a field that names one author, perhaps as "van der Berg, Jan, Jr."."""
    name = _tidy(text)
    parts = [part.strip() for part in name.split(",")]
    suffix = next(filter(_SUFFIX.fullmatch, parts[1:]), "")
    parts = [part for part in parts if part != suffix]
    if len(parts) != 2 or _ORGANISATION.search(name) or not all(map(_is_capitalised, parts)):
        return name
    for at, part in enumerate(parts):
        rest, _, last = part.rpartition(" ")
        if rest and _SUFFIX.fullmatch(last):
            parts[at], suffix = rest, last
    return Name(family=parts[0], given=parts[1], suffix=suffix)


def listed_authors(text: str) -> list[str | Name]:
    """Reads a field that may name several. It is parted only into people's names."""
    line = _OTHERS.sub("", clean_line(text[: _MOST_AUTHORS * 20])).partition(" | ")[0]
    if ";" in line:
        return [one_author(re.sub("^ ?and ", "", each)) for each in line.split(";")]
    pieces = [_tidy(piece) for piece in _SEPARATOR.split(line)]
    if all(map(is_person, pieces)):
        return list(pieces)
    # BibTeX's form: "Doe, Jane and Roe, Richard".
    inverted = [one_author(each) for each in line.split(" and ")]
    if len(inverted) > 1 and all(isinstance(each, Name) for each in inverted):
        return inverted
    return [_tidy(line)]


def is_person(text: str) -> bool:
    """Whether a text has the shape of a person's full name."""
    words = text.replace(".", ". ").replace(",", "").split()
    if not (2 <= len(words) <= 6 and _is_capitalised(text)) or _ORGANISATION.search(text):
        return False
    return words[-1] not in _PARTICLES and not re.search(r"[^\w\s.,'’-]|[\d_]", text)


def _is_capitalised(text: str) -> bool:
    words = text.split()
    return bool(words) and all(word in _PARTICLES or not word.islower() for word in words)


def _tidy(text: str) -> str:
    name = _OTHERS.sub("", clean_line(text[: 2 * _LONGEST_NAME])).strip(" ,'\"")
    # "von Neumann, John" has no "by" in it.
    if (by := _BY.match(name.lower())) and not (by[0] == "von " and "," in name):
        name = name[by.end() :]
    return "" if len(name) > _LONGEST_NAME or _NOBODY.fullmatch(name) else name
