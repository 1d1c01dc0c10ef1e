"""The entities that a claim names, and the words that it puts between them."""

import re
from itertools import pairwise
from typing import NamedTuple

from doggedly.core.evidence import Document
from doggedly.core.text.names import names_in, without_tail
from doggedly.core.text.sentences import split_sentences
from doggedly.core.text.terms import terms

_PRONOUN = re.compile(r"(?:He|She|It|They)\b")
_OPENING_WORD = re.compile(r"[^\W\d_]+\b(?! [A-Z])")
_LIST_WORDS = frozenset({"and", "or"})
_LONGEST_NAME = 120
_MOST_WORDS_BETWEEN = 12


class Triple(NamedTuple):
    subject: str
    predicate: str
    object: str


class _Mention(NamedTuple):
    start: int
    end: int
    name: str


def entity_key(name: str) -> str:
    return " ".join(terms(name))


def graph_of(claim: str, document: Document) -> tuple[set[str], list[Triple]]:
    """The keys of its entities, and a relation for each two that follow one another."""
    entities: set[str] = set()
    triples = []
    for span in split_sentences(claim):
        sentence = claim[span.start : span.end]
        found = _mentions(sentence, document) if span.kind != "code" else []
        entities.update(entity_key(each.name) for each in found)
        for one, other in pairwise(found):
            between = sentence[one.end : other.start].strip(' ,;:()"“”')
            words = set(re.findall(r"\w+", between))
            related = words - _LIST_WORDS and len(between.split()) <= _MOST_WORDS_BETWEEN
            if related and entity_key(one.name) != entity_key(other.name):
                triples.append(Triple(one.name, between, other.name))
    return entities, triples


def _mentions(sentence: str, document: Document) -> list[_Mention]:
    found = _opening(sentence, document)
    if names := sorted(names_in(sentence), key=len, reverse=True):
        any_name = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)")
        found += [_Mention(*name.span(), name[0]) for name in any_name.finditer(sentence)]
    return [each for each in found if entity_key(each.name) and len(each.name) <= _LONGEST_NAME]


def _opening(sentence: str, document: Document) -> list[_Mention]:
    """A pronoun is taken for the title. A lone first word is a name if it is one elsewhere."""
    title = without_tail(document.title)
    if pronoun := _PRONOUN.match(sentence):
        return [_Mention(*pronoun.span(), title)] if title in names_in(f"of {title}") else []
    word = _OPENING_WORD.match(sentence)
    if not word or not word[0][0].isupper() or any(map(sentence.startswith, names_in(sentence))):
        return []
    is_name = word[0] == title or re.search(rf"[a-z,] {word[0]}\b", document.text)
    return [_Mention(*word.span(), word[0])] if is_name else []
