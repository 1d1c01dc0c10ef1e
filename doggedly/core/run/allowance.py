"""Allots each round its share of the money and the sources, from what the run has spent so far.

These are expected costs. The ledger guards each call with its worst case.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from doggedly.core.budget import Amount
from doggedly.core.plan import Batch, Search
from doggedly.core.run.batches import fit_batch
from doggedly.core.run.controls import Controls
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
    """What one round may use. It follows the cap, should the user change that meanwhile.

    It has a `share` of what research had left when the run had spent `before`, and lets the run's
    total reach no more than `most`. `promised` is the expected cost of the calls under way.
    """

    state: ResearchState
    controls: Controls
    most_places: int
    before: Amount = _NOTHING
    share: float = 1
    most: Amount = _UNLIMITED
    promised: Amount = _NOTHING

    @classmethod
    def of_all(cls, state: ResearchState, controls: Controls) -> "Allowance":
        return cls(state, controls, state.places_taken + state.sources_left)

    @property
    def limit(self) -> Amount:
        """How far the run's total may go."""
        left = self.state.research_ceiling(self.controls.budget_usd or 0).less(self.before)
        return Amount(*map(min, _sum(self.before, part_of(left, self.share)), self.most))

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

    def searches_beyond(self, batch: Batch) -> tuple[Search, ...]:
        """Those that must wait for a later round, so that this one can pay to read its hits."""
        price = self.state.costs.search.nanodollars if self.state.costs else 0
        if not price or self.share == 1:
            return ()
        return batch.searches[max(int(self.money.nanodollars * _MOST_FOR_SEARCHES / price), 1) :]

    def fit(self, batch: Batch, backends: Sequence[str]) -> Batch:
        """Cuts a batch down to the round's places. What the user named may take the run's."""
        named = sum(not read.query for read in batch.reads)
        places = min(max(self.places, named + 1), self.state.sources_left)
        return fit_batch(batch, places, self.state.tool_calls_left, backends)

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


def allot(state: ResearchState, spec: RunSpec, controls: Controls) -> Allowance:
    """Gives the round that has begun its allowance. A run with no `costs` has only the ledger."""
    everything = Allowance.of_all(state, controls)
    is_first = state.iteration == 1 and state.round_limit is None
    if state.costs is None:
        return everything
    if is_first and state.brief.simple:
        enough = _sum(state.spent, _SIMPLE_READING, state.costs.search)
        return replace(everything, most=_UNLIMITED._replace(nanodollars=enough.nanodollars))
    if spec.goal.depth == "quick" or state.iteration >= state.limits.max_iterations:
        return everything
    places = state.sources_left
    if is_first or places >= _FEWEST_PLACES_TO_DIVIDE:
        places = max(int(places * ROUND_SHARE), 1)
    before = _NOTHING if is_first else state.spent  # the plan is part of the first round
    return Allowance(state, controls, state.places_taken + places, before, ROUND_SHARE)


def part_of(amount: Amount, share: float) -> Amount:
    return Amount(int(amount.nanodollars * share), int(amount.tokens * share))


def _sum(*amounts: Amount) -> Amount:
    return Amount(*map(sum, zip(*amounts, strict=True)))
