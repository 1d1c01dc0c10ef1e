"""Ranks a search's hits, before any of them takes one of the run's places for sources."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from doggedly.core.claims.languages import language_of
from doggedly.core.evidence import Hit
from doggedly.core.sources.named import without_sources
from doggedly.core.text.terms import terms, wanted_terms

# How much a wanted word counts when it is not in the title.
IN_SNIPPET, IN_ADDRESS = 0.8, 0.6
QUESTION_SHARE = 0.25
# The backend has seen the whole page. Its first place is worth this much of a perfect match.
FIRST_PLACE = 0.4
# A hit is weak if it has under this share of the best one's match, and that is a good one.
WEAK_SHARE, GOOD_MATCH = 0.2, 0.5


class Ranking(NamedTuple):
    """`weak` has the addresses of those hits that are far worse than the best."""

    hits: list[Hit]
    weak: tuple[str, ...] = ()


def rank_hits(hits: Sequence[Hit], query: str, question: str) -> Ranking:
    """Weighs the backend's order against each hit's words. One that they cannot judge stays put."""
    language = language_of(query) or language_of(question)
    judged = {at: _words(hit) for at, hit in enumerate(hits) if _can_be_judged(hit, language)}
    by_query, by_question = _matches(query, judged), _matches(without_sources(question), judged)
    match = {
        at: (1 - QUESTION_SHARE) * by_query[at] + QUESTION_SHARE * by_question[at] for at in judged
    }
    order = iter(sorted(judged, key=lambda at: -(match[at] + FIRST_PLACE / (1 + at / 3))))
    places = [next(order) if at in judged else at for at in range(len(hits))]
    best = max(match.values(), default=0)
    least = WEAK_SHARE * best if best >= GOOD_MATCH else 0
    weak = tuple(hits[at].url for at in places if match.get(at, least) < least)
    return Ranking([hits[at] for at in places], weak)


def _can_be_judged(hit: Hit, language: str) -> bool:
    """A title alone says too little, and a page in another language has other words."""
    if not hit.snippet:
        return False
    return not language or language_of(hit.snippet) in ("", language)


def _words(hit: Hit) -> dict[str, float]:
    return (
        dict.fromkeys(terms(unquote(hit.url.partition("://")[2])), IN_ADDRESS)
        | dict.fromkeys(terms(f"{hit.snippet} {hit.abstract}"), IN_SNIPPET)
        | dict.fromkeys(terms(" ".join([hit.title, *hit.authors[:1]])), 1)
    )


def _matches(text: str, hits: Mapping[int, Mapping[str, float]]) -> dict[int, float]:
    """For each hit, the share of the text's terms that it has. Those that few have weigh more."""
    wanted = wanted_terms(text, lambda term: any(term in words for words in hits.values()))
    spread = {term: sum(term in words for words in hits.values()) for term in wanted}
    weights = {term: math.log(1 + len(hits) / max(count, 1)) for term, count in spread.items()}
    total = sum(weights.values()) or 1
    return {
        at: sum(weight * words.get(term, 0) for term, weight in weights.items()) / total
        for at, words in hits.items()
    }
