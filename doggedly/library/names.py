"""Matches a query against the names of files and of their folders.

Documents of one kind, such as reports or minutes, share most of their words. Their names say whose
they are and of when, which is how a question tells them apart.
"""

import math
import re
import sys
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from doggedly.core.text.terms import terms

# A short number belongs to its word, as in Q2, 3M and H1N1.
_LONG_NUMBER = re.compile(r"(?<![\d.,])\d{3,}(?![.,]?\d)")
_INNER_CAPITAL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{0,7}$", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
_SHORTEST_PART = 3


def _parted_terms(text: str) -> set[str]:
    """The terms of a text whose run-together words, such as FY2018 or AnnualReport, are parted."""
    return set(terms(_LONG_NUMBER.sub(r" \g<0> ", _INNER_CAPITAL.sub(" ", text))))


class FileNames:
    """The names in one corpus. `urls` has each document's address, by its number."""

    def __init__(self, urls: Mapping[int, str]) -> None:
        holders = defaultdict(list)
        for number, url in urls.items():
            for term in _parted_terms(_EXTENSION.sub("", unquote(urlsplit(url).path))):
                holders[term].append(number)
        # The folder that holds them all says nothing.
        self._holders = {term: found for term, found in holders.items() if len(found) < len(urls)}
        self._weights = {term: math.log(len(urls) / len(holders[term])) for term in self._holders}
        self._sorted = sorted(self._holders)
        self._totals = self._sums(set(self._holders))

    def scores(
        self, query: str, in_text: Callable[[list[str]], Container[str]]
    ) -> dict[int, float]:
        """Scores the names that match. A rare word counts most, and one among many counts less.

        `in_text` says which of some terms occur in the documents.
        """
        # Names often leave out the space: "North Sea" is to find NORTHSEA.
        joined = " ".join(one + other for one, other in pairwise(_WORD.findall(query)))
        wanted = {*terms(query), *_parted_terms(query)}
        # So is "North", since the rest of that name is a word too.
        longer = [pair for term in wanted for pair in self._continuations(term)]
        words = in_text([rest for _, rest in longer]) if longer else ()
        wanted.update(terms(joined), (name for name, rest in longer if rest in words))
        matched = self._sums(wanted)
        return {number: score**2 / self._totals[number] for number, score in matched.items()}

    def _continuations(self, start: str) -> Iterator[tuple[str, str]]:
        """Yields each longer term of a name that begins so, with the rest of it."""
        if len(start) >= _SHORTEST_PART and start.isalpha():
            first, last = (bisect(self._sorted, start + end) for end in ("", chr(sys.maxunicode)))
            for term in self._sorted[first:last]:
                if len(rest := term[len(start) :]) >= _SHORTEST_PART:
                    yield term, rest

    def _sums(self, wanted: set[str]) -> dict[int, float]:
        sums = defaultdict[int, float](float)
        for term in sorted(wanted & self._holders.keys()):
            for number in self._holders[term]:
                sums[number] += self._weights[term]
        return sums
