"""A goal with every option settled: what one run will use, and how far it may go."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from doggedly.core.goal import Depth, Goal
from doggedly.core.persona import Persona
from doggedly.core.value import Value

# The name under which the user's own files are searched.
OWN_SOURCES = "sources"
DEFAULT_MAX_TOKENS = 5_000_000


class Effort(NamedTuple):
    """A model's search reads more hits than one by the rules, as its rounds are slow and paid."""

    sources: int
    iterations: int | None
    minutes: int
    sub_questions: int
    leads: int
    searches_per_round: int
    hits_per_search: int
    hits_for_a_model: int
    report_words: int

    @property
    def report_characters(self) -> int:
        """How much evidence the writer is shown."""
        return 50 * max(self.report_words, 250)

    @property
    def report_tokens(self) -> int:
        return 1500 + 4 * self.report_words


EFFORT: dict[Depth, Effort] = {
    "quick": Effort(
        sources=8,
        iterations=3,
        minutes=10,
        sub_questions=2,
        leads=4,
        searches_per_round=2,
        hits_per_search=3,
        hits_for_a_model=3,
        report_words=250,
    ),
    "standard": Effort(
        sources=30,
        iterations=None,
        minutes=30,
        sub_questions=5,
        leads=16,
        searches_per_round=5,
        hits_per_search=3,
        hits_for_a_model=4,
        report_words=800,
    ),
    "deep": Effort(
        sources=80,
        iterations=None,
        minutes=90,
        sub_questions=8,
        leads=24,
        searches_per_round=8,
        hits_per_search=3,
        hits_for_a_model=5,
        report_words=1800,
    ),
}


class Limits(Value):
    max_tokens: int
    max_tool_calls: int
    max_iterations: int
    max_sources: int
    max_seconds: float


class RunSpec(Value):
    """The models are None in extractive mode. `model_seconds` is the longest one call may take.

    `backends` get every search; `optional_backends` only those that the model sends them.
    """

    id: str
    goal: Goal
    today: date
    limits: Limits
    strong_model: str | None = None
    fast_model: str | None = None
    model_seconds: float = 0
    backends: tuple[str, ...] = ()
    optional_backends: tuple[str, ...] = ()
    reflection_interval: int = 5
    # A monitor's check fails where another run would pause and wait for its user.
    unattended: bool = False

    @property
    def persona(self) -> Persona | None:
        return self.goal.persona if isinstance(self.goal.persona, Persona) else None

    @property
    def prompts(self) -> Mapping[str, str]:
        return self.goal.prompts if isinstance(self.goal.prompts, Mapping) else {}

    @property
    def effort(self) -> Effort:
        effort = EFFORT[self.goal.depth]
        words = self.goal.words or (self.persona and self.persona.words)
        return effort._replace(report_words=words) if words else effort


def limits_for(goal: Goal, max_iterations: int, model_seconds: float) -> Limits:
    """The goal's own limits, or else those of its depth."""
    effort = EFFORT[goal.depth]
    iterations = goal.max_iterations or min(max_iterations, effort.iterations or max_iterations)
    sources = goal.max_sources or effort.sources
    return Limits(
        max_tokens=goal.max_tokens or DEFAULT_MAX_TOKENS,
        max_tool_calls=goal.tool_call_limit or 2 * sources + effort.searches_per_round * iterations,
        max_iterations=iterations,
        max_sources=sources,
        # A local model takes minutes a call, and should still get through several.
        max_seconds=goal.max_time or max(effort.minutes * 60, 6 * model_seconds),
    )


def backends_of(spec: RunSpec, corpus_ids: tuple[str, ...]) -> tuple[str, ...]:
    return (OWN_SOURCES, *spec.backends) if corpus_ids else spec.backends
