"""Rules of memory: what counts as the same goal, what is too old, and what experience teaches."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

from doggedly.core.goal import OPTIONS
from doggedly.core.spec import RunSpec
from doggedly.core.text.terms import terms

Dimension = Literal["backend", "style", "domain"]

DEFAULT_MAX_AGE = timedelta(days=7)
VOLATILE_MAX_AGE = timedelta(hours=1)
SIMILAR_GOAL = 0.4
RELEVANT_FACT = 0.6
# A choice is shunned once it has had this many tries, for under this share of the best yield.
FAIR_TRIES, POOR_SHARE = 6, 0.15
EXPLORE_EVERY = 5
# Even a free call takes time.
_LEAST_USD_A_CALL = 0.001

_VOLATILE = re.compile(
    r"\b(latest|newest|current(ly)?|now|today|tonight|yesterday|recent(ly)?|news|prices?"
    r"|this (week|month|year)|so far)\b",
    re.IGNORECASE,
)
_KINDS = {
    "current": _VOLATILE,
    "comparison": re.compile(r"\b(compar\w+|differ\w*|versus|vs)\b", re.IGNORECASE),
    "science": re.compile(r"\b(stud(y|ies)|evidence|trials?|papers?|effects?)\b", re.IGNORECASE),
    "how-to": re.compile(r"\bhow (do|can|should) (i|we|you)\b|\bhow to\b", re.IGNORECASE),
}


class Yield(NamedTuple):
    """What one backend, style of query or domain has given: `facts` that a report cited."""

    dimension: Dimension
    name: str
    calls: int
    facts: float
    usd: float

    @property
    def per_dollar(self) -> float:
        return self.facts / (self.usd + _LEAST_USD_A_CALL * self.calls)


def goal_kind(question: str) -> str:
    return next((kind for kind, words in _KINDS.items() if words.search(question)), "fact")


def query_style(query: str) -> str:
    if query.rstrip().endswith("?"):
        return "a whole question"
    return "a few keywords" if len(query.split()) <= 4 else "many keywords"


def max_age(spec: RunSpec) -> timedelta:
    """Gives the user's limit on age, or an hour at most if the subject changes by the hour."""
    given = DEFAULT_MAX_AGE if spec.goal.max_age is None else timedelta(seconds=spec.goal.max_age)
    return min(given, VOLATILE_MAX_AGE) if _VOLATILE.search(spec.goal.question) else given


def goal_digest(spec: RunSpec, corpus_ids: Sequence[str], words: int | None = None) -> str:
    """Gives two runs the same digest only if one would do just the research that the other did.

    Release 0.1.0 also counted the report's length. With `words`, this is the digest that it stored.
    """
    counted = {name for name, each in OPTIONS.items() if each.option.changes != "nothing"}
    options = spec.goal.model_copy(update={"words": words}).model_dump_json(
        include={*counted, "words"}
    )
    # Stop words stay: "who" and "when" ask different things.
    question = re.findall(r"\w+", spec.goal.question.casefold())
    what = (question, options, spec.backends, corpus_ids)
    return hashlib.sha256(repr((what, spec.strong_model)).encode()).hexdigest()[:32]


def similarity(question: str, other: str) -> float:
    one, two = set(terms(question)), set(terms(other))
    return len(one & two) / (len(one | two) or 1)


def bears_on(aim: str, text: str) -> bool:
    """Tells whether a text is relevant. A search returns its nearest facts, however far away."""
    wanted = set(terms(aim))
    return bool(wanted) and len(wanted.intersection(terms(text))) >= RELEVANT_FACT * len(wanted)


def poor_choices(yields: Iterable[Yield], dimension: Dimension, runs: int) -> tuple[str, ...]:
    """Names what to pass over. Every few runs nothing is, so that a choice can redeem itself."""
    these = [each for each in yields if each.dimension == dimension]
    if runs % EXPLORE_EVERY == 0 or not these:
        return ()
    # Against facts per call too, or a free backend would make every paid one look poor.
    by_cost = POOR_SHARE * max(each.per_dollar for each in these)
    by_call = POOR_SHARE * max(each.facts / each.calls for each in these)
    poor = (e for e in these if e.per_dollar < by_cost and e.facts / e.calls < by_call)
    return tuple(sorted(each.name for each in poor if each.calls >= FAIR_TRIES))


def best_style(yields: Iterable[Yield]) -> str | None:
    tried = [each for each in yields if each.dimension == "style" and each.calls >= FAIR_TRIES]
    return max(tried, key=lambda each: each.per_dollar).name if len(tried) > 1 else None
