"""The offline web's search engine: plain BM25 over title and text, in memory."""

import math
import re
from collections import Counter, defaultdict
from functools import lru_cache

from doggedly.core.text.terms import terms
from doggedly.evals.suites import CorpusPage

K1, B = 1.2, 0.75

_PASSAGE = re.compile(r"\S.{0,399}(?:(?<=[.!?])(?=\s)|$)|\S.{0,399}(?=\s)|\S{1,400}", re.S)


class Index:
    def __init__(self) -> None:
        self.pages: dict[str, CorpusPage] = {}
        self._lengths: dict[str, int] = {}
        self._postings: defaultdict[str, dict[str, int]] = defaultdict(dict)

    def put(self, page: CorpusPage) -> None:
        self.remove(page.id)
        counts = _counts(page)
        self.pages[page.id], self._lengths[page.id] = page, counts.total()
        for term, count in counts.items():
            self._postings[term][page.id] = count

    def remove(self, page_id: str) -> None:
        if page := self.pages.pop(page_id, None):
            del self._lengths[page_id]
            for term in _counts(page):
                del self._postings[term][page_id]

    def rank(self, query: str) -> list[tuple[str, float]]:
        """The ids of the pages that hold a word of the query, with their scores, the best first."""
        mean_length = sum(self._lengths.values()) / max(len(self._lengths), 1)
        scores: defaultdict[str, float] = defaultdict(float)
        for term in terms(query):
            weight = self._weight(term)
            for page_id, count in self._postings.get(term, {}).items():
                damping = K1 * (1 - B + B * self._lengths[page_id] / mean_length)
                scores[page_id] += weight * count * (K1 + 1) / (count + damping)
        return sorted(scores.items(), key=lambda scored: (-scored[1], scored[0]))

    def snippet(self, page: CorpusPage, query: str) -> str:
        """The passage of up to 400 characters that holds most of the query."""
        weights = {term: self._weight(term) for term in terms(query)}
        return max(
            _passages(page.text),
            key=lambda passage: sum(weights[term] for term in weights if term in passage[1]),
            default=("",),
        )[0]

    def _weight(self, term: str) -> float:
        holders = len(self._postings.get(term, ()))
        return math.log(1 + (len(self.pages) - holders + 0.5) / (holders + 0.5))


def _counts(page: CorpusPage) -> Counter[str]:
    return Counter(terms(f"{page.title}\n{page.text}"))


@lru_cache(maxsize=512)
def _passages(text: str) -> list[tuple[str, frozenset[str]]]:
    return [(passage, frozenset(terms(passage))) for passage in _PASSAGE.findall(text)]
