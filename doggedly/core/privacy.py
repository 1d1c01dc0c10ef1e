"""What a query or a tool's arguments may carry out of a run that has private text.

A model that has read the text can put it in any words, so nothing is looked for and struck out.
A word stays only if the user typed it or a public source said it.
"""

import re
import string
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from doggedly.core.text.terms import STOP_WORDS, terms

_WORDS_NAMED = 30
_CAPITALISED = re.compile(r"\b[A-Z][A-Za-z]+\b")
# In capitals, or with one in the middle of a sentence.
_NAME = re.compile(r"\b[A-Z]{2,}\b|(?<=[\w,] )[A-Z][a-z]+\b")

Phrase = tuple[str, ...]


class SentQuery(NamedTuple):
    """`text` is empty if nothing is left that is worth a search."""

    text: str
    withheld: tuple[str, ...] = ()


def public_part(
    query: str, *, typed: Sequence[str], public: Sequence[str], private: Sequence[str]
) -> SentQuery:
    """The query without the words that may not leave.

    Ordinary words can tell a secret by standing together. So two that are neighbours in a private
    text, and in no other, are held back too, except for one that the user typed.
    """
    words = query.split()
    stems = [(at, stem) for at, word in enumerate(words) for stem in terms(word)]
    singles: set[Phrase] = {(stem,) for _, stem in stems}
    pairs: set[Phrase] = set(pairwise(stem for _, stem in stems))
    by_user = _said(singles | pairs, typed)
    allowed = by_user | _said((singles | pairs) - by_user, public)
    secret = _said(pairs - allowed, private)

    names = _stemless_names(query, known=[*typed, *public], private=private)

    held = {at for at, word in enumerate(words) if not _is_plain(word, typed)}
    held |= {at for at, word in enumerate(words) if names & set(_CAPITALISED.findall(word))}
    held |= {at for at, stem in stems if (stem,) not in allowed}
    for one, other in pairwise(stems):
        if (one[1], other[1]) in secret:
            held |= {at for at, stem in (one, other) if (stem,) not in by_user}
    if not held:
        return SentQuery(query)
    text = " ".join(word for at, word in enumerate(words) if at not in held)
    named = (words[at].strip(string.punctuation) or words[at] for at in sorted(held))
    return SentQuery(text if terms(text) else "", tuple(dict.fromkeys(named)))


def private_words(
    arguments: Mapping[str, object],
    today: date,
    *,
    typed: Sequence[str],
    public: Sequence[str],
    private: Sequence[str],
) -> tuple[str, ...]:
    """The words of a tool's arguments that may not leave.

    Counts, limits and the parts of a recent date are needed for any call, and so count as public.
    """
    counts = [*range(101), *range(200, 1001, 100), *range(today.year - 10, today.year + 2)]
    public = [*map(str, counts), *(f"{n:02}" for n in range(10)), *public]
    parts = list(_keys_and_values(arguments))
    # Values are checked as one text, since a secret may be spread over several of them.
    texts = (" ".join(text for is_key, text in parts if is_key is each) for each in (False, True))
    checked = (public_part(text, typed=typed, public=public, private=private) for text in texts)
    return tuple(dict.fromkeys(word for each in checked for word in each.withheld))


def added_words(edited: str, shown: str) -> str:
    """The words that a user added to a text which may have held private ones."""
    before = {*terms(shown), *shown.split()}
    return " ".join(word for word in edited.split() if before.isdisjoint([word, *terms(word)]))


def typed_since(withheld: Iterable[str], typed: Sequence[str]) -> set[str]:
    """The held-back words that the user has now said."""
    said = set(terms(" ".join(typed)))
    return {word for word in withheld if terms(word) and said.issuperset(terms(word))}


def withheld_gap(words: Sequence[str]) -> str:
    more = f" and {len(words) - _WORDS_NAMED} more" if len(words) > _WORDS_NAMED else ""
    return (
        "To protect your private sources, these words were held back from searches: "
        f"{', '.join(word[:40] for word in words[:_WORDS_NAMED])}{more}. "
        "--share-private lets them through, and so does naming one in a follow-up or a redirect."
    )


def _keys_and_values(value: object) -> Iterator[tuple[bool, str]]:
    """Yields each text and number in JSON data, and whether it is a key."""
    if isinstance(value, Mapping):
        yield from ((True, str(key)) for key in value)
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _keys_and_values(item)
    elif value is not None and not isinstance(value, bool):
        yield False, str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _said(phrases: set[Phrase], texts: Iterable[str]) -> set[Phrase]:
    found: set[Phrase] = set()
    for text in texts:
        if found == phrases:
            break
        stems = terms(text)
        found |= phrases.intersection(zip(stems)) | phrases.intersection(pairwise(stems))
    return found


def _stemless_names(query: str, *, known: Sequence[str], private: Sequence[str]) -> set[str]:
    """Those that only private text has. "WHO" and "May" are spelt like stop words."""
    names = {name for name in _CAPITALISED.findall(query) if name.lower() in STOP_WORDS}
    if names:
        names &= {name for text in private for name in _NAME.findall(text)}
        names -= {name for text in known for name in _CAPITALISED.findall(text)}
    return names


def _is_plain(word: str, typed: Sequence[str]) -> bool:
    """Whether its stems stand for all that it says: a symbol or a hidden character has none."""
    is_plain = all(c.isascii() or unicodedata.category(c)[0] in "LMNP" for c in word)
    return is_plain or any(word in text for text in typed)
