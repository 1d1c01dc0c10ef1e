"""Whether two documents speak of the same thing, or only of things with the same name."""

import re
from typing import Literal, NamedTuple

from doggedly.core.claims import dates_in
from doggedly.core.evidence import Document
from doggedly.core.text.names import names_in, without_tail
from doggedly.core.text.passages import opening_of, split_document
from doggedly.core.text.terms import terms

# `versions` share much of their text. With `named_apart` titles, a sentence must name its subject.
Relation = Literal["versions", "same_title", "unknown", "named_apart", "namesakes"]

VERSION_OVERLAP = 0.25
# Pages on namesakes are often written to one pattern, so they must share more to be versions.
PATTERN_OVERLAP = 0.45
SIBLING_OVERLAP = 0.65

_QUALIFIER = re.compile(r" ?\(([^)]+)\)|, (.+)")
_YEAR = re.compile(r"^(?:1\d|20)\d\d\b|(?<=[A-Za-z] )(?:1\d|20)\d\d$")
_DEFINES = re.compile(r"\b(?:is|was|are|were) (?:an?|the) (.+)")


class Subject(NamedTuple):
    """The terms of the name that a title starts with, of what tells it from its namesakes there
    and in the opening sentence, and of the whole document."""

    name: frozenset[str]
    qualifier: frozenset[str]
    definition: frozenset[str]
    vocabulary: frozenset[str]
    # The years that a title starts or ends with, and the exact days in the opening sentence.
    years: frozenset[str]
    days: frozenset[tuple[int | None, ...]]


def subject_of(document: Document) -> Subject:
    split, title = split_document(document), document.title
    # The prefix lets a title's first word count as a name.
    name = next((each for each in names_in(f"of {title}") if each in title[: len(each) + 4]), "")
    qualifier = _QUALIFIER.match(title, title.find(name) + len(name)) if name else None
    opening = opening_of(split, min(1, len(split.spans) - 1)) if split.spans else None
    first = "" if opening is None else split.sentence(opening)
    defined = _DEFINES.search(first)
    return Subject(
        frozenset(terms(name)),
        frozenset(terms(qualifier[1] or qualifier[2]) if qualifier else ()),
        frozenset(terms(" ".join(names_in(f"a {defined[1]}"))) if defined else ()),
        split.title_terms.union(split.spread),
        frozenset(_YEAR.findall(without_tail(title))),
        frozenset(date[:3] for date in dates_in(first) if date.year and date.day),
    )


def relation_of(one: Subject, other: Subject, overlap: float) -> Relation:
    def foreign(words: frozenset[str], to: Subject) -> float:
        return len(words - to.vocabulary) / max(len(words), 1)

    if one.years and other.years and one.years.isdisjoint(other.years):
        return "namesakes"
    if foreign(one.name, other) and foreign(other.name, one):
        return "named_apart"
    if one.name - other.name and other.name - one.name and overlap < SIBLING_OVERLAP:
        return "named_apart"
    if overlap >= PATTERN_OVERLAP or (one.name == other.name and one.days & other.days):
        return "versions"
    if foreign(one.qualifier, other) and foreign(other.qualifier, one):
        return "namesakes"
    if min(foreign(one.definition, other), foreign(other.definition, one)) > 0.5:
        return "namesakes"
    if overlap >= VERSION_OVERLAP:
        return "versions"
    return "same_title" if one.name and one.name == other.name else "unknown"
