"""The budget's policy: which paid call may start, and how much is kept back for the report.

The ledger in `store/billing/` applies it, since only SQL sees what a crashed attempt spent.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.spec import RunSpec

NANO = 10**9
# The most of its cap that a run leaves unused, unless the smallest report needs more.
SPARE_SHARE = 0.18
# A run holds nothing back if even the smallest report would take this much of its cap.
_MOST_HELD_SHARE = 0.6
# However little evidence a model is shown, it keeps this much of the room for its reply.
SHORTEST_REPLY_SHARE = 0.4
# The room for thinking that a call gets beside that for its text, by effort.
THINKING_TOKENS = {"low": 3000, "medium": 6000, "high": 12_000}
# What it keeps of that room when money is short.
LEAST_THINKING_TOKENS = 600
_LEAST_EVIDENCE_SHARE = 1 / 8
# What the writer reserves besides its evidence: instructions, schema, goal and sources' names.
_WRITER_FRAME_TOKENS = 6000

# The dollars that a named model charges for so many tokens read and written.
ModelCost = Callable[[str, int, int], float]


class Amount(NamedTuple):
    """Both things that a run is capped in. Whole nanodollars add up without rounding."""

    nanodollars: int
    tokens: int

    @classmethod
    def of(cls, usd: float, tokens: int = 0) -> "Amount":
        # Rounded first, so that the noise of floating point does not add a nanodollar.
        return cls(math.ceil(round(usd * NANO, 3)), tokens)

    def less(self, other: "Amount") -> "Amount":
        """Subtracts, but never to below nothing, so that what is free fits under any cap."""
        return Amount(
            max(self.nanodollars - other.nanodollars, 0), max(self.tokens - other.tokens, 0)
        )

    def covers(self, other: "Amount") -> bool:
        return self.nanodollars >= other.nanodollars and self.tokens >= other.tokens


def cap_of(spec: RunSpec, budget_usd: float) -> Amount:
    return Amount(round(budget_usd * NANO), spec.limits.max_tokens)


def choose_option(
    needs: Sequence[Amount], *, ceiling: Amount, spent: Amount, spent_or_reserved: Amount
) -> int | None:
    """Returns the index of the first way to make a call whose worst case fits under the ceiling.

    None means that one may fit once the calls in flight have ended. Raises if none ever can.
    """
    left, left_at_best = ceiling.less(spent_or_reserved), ceiling.less(spent)
    for index, need in enumerate(needs):
        if left.covers(need):
            return index
        if left_at_best.covers(need):
            return None
    if any(need.nanodollars <= left_at_best.nanodollars for need in needs):
        raise DoggedlyError(ErrorKind.TOKENS, "The limit on tokens is reached.")
    raise DoggedlyError(ErrorKind.BUDGET, "The budget is spent.")


def research_ceiling(
    spec: RunSpec, cap: Amount, next_calls: Sequence[Amount], model_cost: ModelCost
) -> Amount:
    """Returns how much of the cap research may reach. The rest is kept to write the report."""
    reports = list(report_reservations(spec, model_cost))
    if not reports:
        return cap
    nanodollars, tokens = zip(*reports, strict=True)
    return Amount(
        spendable(
            cap.nanodollars,
            least=min(nanodollars),
            most=max(nanodollars),
            step=max(call.nanodollars for call in next_calls),
        ),
        spendable(
            cap.tokens,
            least=min(tokens),
            most=max(tokens),
            step=max(call.tokens for call in next_calls),
        ),
    )


def spendable(cap: int, *, least: int, most: int, step: int) -> int:
    """Returns research's share of a cap, in any unit.

    `least` and `most` are what the smallest and the best report reserve. Research can stop a
    `step` short of its share, as a call is made whole or not at all.
    """
    if least >= cap * _MOST_HELD_SHARE:
        return cap  # too little would be found to be worth a writer
    return cap - min(max(int(cap * SPARE_SHARE) - step, least), most)


def report_reservations(spec: RunSpec, model_cost: ModelCost) -> Iterator[Amount]:
    """About what each of the run's models would reserve for a full report, and for a short one."""
    full = (1, 1, THINKING_TOKENS["medium"])
    short = (_LEAST_EVIDENCE_SHARE, SHORTEST_REPLY_SHARE, LEAST_THINKING_TOKENS)
    for model in filter(None, (spec.strong_model, spec.fast_model)):
        for evidence, reply, thinking in (full, short):
            read = int(spec.effort.report_characters * evidence) + _WRITER_FRAME_TOKENS
            written = int(spec.effort.report_tokens * reply) + thinking
            yield Amount.of(model_cost(model, read, written), read + written)
