"""Allots each round its share of the money and the sources, from what the run has spent so far.

These are expected costs. The ledger guards each call with its worst case.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from doggedly.core.budget import Amount
from doggedly.core.plan import Batch
from doggedly.core.run.batches import fit_batch
from doggedly.core.run.state import ResearchState
from doggedly.core.spec import OWN_SOURCES, RunSpec

# The most that a round may use of what is left, if another round may follow.
ROUND_SHARE = 0.6
# After the first round, fewer places than this are not worth dividing again.
_FEWEST_PLACES_TO_DIVIDE = 6
# A simple question's answer is in the best passages, and the next round reads on if it is not.
_SIMPLE_READING = Amount.of(0.025)
_MOST_FOR_SEARCHES = 0.7
_NOTHING, _UNLIMITED = Amount(0, 0), Amount(2**62, 2**62)


@dataclass
class Allowance:
    """What one round may use. `limit` and `most_places` are for the run's totals at its end.

    `promised` is the expected cost of the calls that are under way.
    """

    state: ResearchState
    limit: Amount
    most_places: int
    promised: Amount = _NOTHING

    @property
    def money(self) -> Amount:
        left = self.limit.less(self.state.spent)
        return part_of(left, self.state.portion).less(self.promised)

    @property
    def places(self) -> int:
        return min(max(self.most_places - self.state.places_taken, 0), self.state.sources_left)

    @property
    def affordable_pages(self) -> int:
        """How many more documents it can pay to have a look at."""
        if self.state.costs is None:
            return 0
        return min(
            has // needs
            for has, needs in zip(self.money, self.state.costs.page, strict=True)
            if needs
        )

    def fit(self, batch: Batch, backends: Sequence[str]) -> Batch:
        """Cuts a batch down to the allowance. What the user named is read whatever its number."""
        state = self.state
        if state.costs is None:
            return fit_batch(batch, state.sources_left, state.tool_calls_left, backends)
        if price := state.costs.search.nanodollars:
            affordable = max(int(self.money.nanodollars * _MOST_FOR_SEARCHES / price), 1)
            batch = batch.model_copy(update={"searches": batch.searches[:affordable]})
        named = sum(not read.query for read in batch.reads)
        places = min(max(self.places, named + 1), state.sources_left)
        return fit_batch(batch, places, state.tool_calls_left, backends)

    def share_for_a_page(self, batch: Batch) -> Amount:
        """Divides what the batch's searches leave of the money among all that it will read."""
        paid = sum(search.backends != (OWN_SOURCES,) for search in batch.searches)
        searching = part_of(self.state.costs.search, paid) if self.state.costs else _NOTHING
        pages = sum(map(len, (batch.reads, batch.analyses, batch.rereads, batch.calls)))
        pages += sum(search.take for search in batch.searches)
        return part_of(self.money.less(searching), 1 / max(pages, 1))

    @contextmanager
    def promise(self, cost: Amount) -> Iterator[None]:
        self.promised = _sum(self.promised, cost)
        try:
            yield
        finally:
            self.promised = self.promised.less(cost)


def allot(state: ResearchState, spec: RunSpec, budget_usd: float) -> Allowance:
    """Gives the round that has begun its allowance. A run with no `costs` has only the ledger."""
    places = state.sources_left
    if state.costs is None:
        return Allowance(state, _UNLIMITED, state.places_taken + places)
    limit = state.research_ceiling(budget_usd)
    is_first = state.iteration == 1 and state.round_limit is None
    if is_first and state.brief.simple:
        enough = _sum(state.spent, _SIMPLE_READING, state.costs.search)
        limit = Amount(min(limit.nanodollars, enough.nanodollars), limit.tokens)
    elif spec.goal.depth != "quick" and state.iteration < state.limits.max_iterations:
        before = _NOTHING if is_first else state.spent  # the plan is part of the first round
        limit = _sum(before, part_of(limit.less(before), ROUND_SHARE))
        if is_first or places >= _FEWEST_PLACES_TO_DIVIDE:
            places = max(int(places * ROUND_SHARE), 1)
    return Allowance(state, limit, state.places_taken + places)


def part_of(amount: Amount, share: float) -> Amount:
    return Amount(int(amount.nanodollars * share), int(amount.tokens * share))


def _sum(*amounts: Amount) -> Amount:
    return Amount(*map(sum, zip(*amounts, strict=True)))
