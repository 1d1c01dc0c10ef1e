"""Every paid attempt reserves its worst case here first, so that the bill cannot pass the cap."""

import math
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, or_, select, update

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.run.steps import PublishedStatus
from doggedly.core.spec import SHORTEST_REPLY_SHARE, RunSpec, spendable
from doggedly.llm.model import Charge
from doggedly.llm.prices import Prices
from doggedly.store.locks import lock_run
from doggedly.store.tables.run_tables import calls
from doggedly.telemetry import Payment

NANO = 10**9
# A caller renews its lease while it waits. One that lapses belonged to a process that died.
LEASE = timedelta(seconds=6)
# What the writer reserves besides its evidence: instructions, schema, goal and sources' names.
_WRITER_FRAME_TOKENS = 6000

# Built once: building a statement takes longer than running it.
ENDED = or_(calls.c.alive_until.is_(None), calls.c.alive_until <= bindparam("now"))
_IN_RUN = calls.c.run_id == bindparam("run")
_THIS_CALL = _IN_RUN & (calls.c.id == bindparam("call"))
_ATTEMPTS = (
    select(calls.c.payee, calls.c.reply, ENDED.label("ended"))
    .where(_IN_RUN, calls.c.key == bindparam("key"))
    .order_by(calls.c.started_at)
)
_SUMS = func.sum(calls.c.nanodollars), func.sum(calls.c.input_tokens + calls.c.output_tokens)
_TOTALS = select(*_SUMS, *(each.filter(ENDED) for each in _SUMS)).where(_IN_RUN)
_UPDATE = update(calls).where(_THIS_CALL)


class CallOption(NamedTuple):
    """One way to make a call: whom it pays, and the most that it can cost."""

    payee: str
    worst: Charge


class PaidRequest(NamedTuple):
    """`key` identifies the request within the run. The offers are in order of preference.

    `prices` size what is held back for the report. An order that `outlives_run` may also be paid,
    under the same cap, once the run has ended.
    """

    run_id: str
    step: str
    key: str
    request: str
    options: Sequence[CallOption]
    prices: Prices
    for_report: bool = False
    outlives_run: bool = False


class StoredReply(NamedTuple):
    payee: str
    reply: str


class Reservation(NamedTuple):
    run_id: str
    id: str
    option: int


class _Amount(NamedTuple):
    nanodollars: int
    tokens: int

    @classmethod
    def of(cls, charge: Charge) -> "_Amount":
        return cls(_nanodollars(charge), charge.input_tokens + charge.output_tokens)

    def less(self, other: "_Amount") -> "_Amount":
        """Never below nothing, so that what is free fits under any cap."""
        return _Amount(*(max(mine - theirs, 0) for mine, theirs in zip(self, other, strict=True)))

    def covers(self, other: "_Amount") -> bool:
        return self.nanodollars >= other.nanodollars and self.tokens >= other.tokens


def reserve(connection: Connection, order: PaidRequest) -> StoredReply | Reservation | None:
    """The stored reply, or leave to call. None means: wait for calls in flight, then ask."""
    run = lock_run(connection, order.run_id)
    now = datetime.now(UTC)
    given = {"run": order.run_id, "key": order.key, "now": now}
    attempts = connection.execute(_ATTEMPTS, given).all()
    if row := next((each for each in attempts if each.reply is not None), None):
        return StoredReply(row.payee, row.reply)
    standing = PublishedStatus.model_validate(run.standing)
    if standing.state != "running" and (standing.state == "paused" or not order.outlives_run):
        raise DoggedlyError(ErrorKind.PAUSED, f"The run is {standing.state}.")
    if not all(each.ended for each in attempts):
        return None
    ceiling = _ceiling(RunSpec.model_validate(run.spec), standing.budget_usd, order)
    totals = [int(each or 0) for each in connection.execute(_TOTALS, given).one()]
    left, left_at_best = ceiling.less(_Amount(*totals[:2])), ceiling.less(_Amount(*totals[2:]))
    needs = [_Amount.of(option.worst) for option in order.options]
    for index, need in enumerate(needs):
        if left.covers(need):
            return _record(connection, order, index, now)
        if left_at_best.covers(need):
            return None
    if any(need.nanodollars <= left_at_best.nanodollars for need in needs):
        raise DoggedlyError(ErrorKind.TOKENS, "The limit on tokens is reached.")
    raise DoggedlyError(ErrorKind.BUDGET, "The budget is spent.")


def renew(connection: Connection, reservation: Reservation) -> None:
    until = datetime.now(UTC) + LEASE
    still_open = calls.c.alive_until.is_not(None)
    connection.execute(_UPDATE.where(still_open), _place(reservation) | {"alive_until": until})


def settle(
    connection: Connection, reservation: Reservation, reply: str | None, charge: Charge | None
) -> None:
    """Without a `charge`, the call stays counted at its reservation."""
    values = {"reply": reply, "alive_until": None, **(_amounts(charge) if charge else {})}
    connection.execute(_UPDATE, _place(reservation) | values)


def payment(order: PaidRequest, reservation: Reservation, charge: Charge | None) -> Payment:
    """What `settle` has counted."""
    payee, worst = order.options[reservation.option]
    return Payment(order.step, payee, charge is not None, **(charge or worst).model_dump())


def release(connection: Connection, reservation: Reservation) -> None:
    """For an attempt that is known not to have been billed."""
    connection.execute(delete(calls).where(_THIS_CALL), _place(reservation))


def _ceiling(spec: RunSpec, budget_usd: float, order: PaidRequest) -> _Amount:
    """How far the run's total may go with this order."""
    cap = _Amount(round(budget_usd * NANO), spec.limits.max_tokens)
    reports = [] if order.for_report else _report_reservations(spec, order.prices)
    if not reports:
        return cap
    searches = (Charge(cost_usd=order.prices.search(name)) for name in spec.backends)
    steps = [_Amount.of(charge) for charge in (order.options[-1].worst, *searches)]

    def share(unit: int) -> int:
        sizes, step = [each[unit] for each in reports], max(each[unit] for each in steps)
        return spendable(cap[unit], least=min(sizes), most=max(sizes), step=step)

    return _Amount(share(0), share(1))


def _report_reservations(spec: RunSpec, prices: Prices) -> list[_Amount]:
    """About what each of the run's models would reserve for a full report, and for a short one."""
    amounts = []
    for name in filter(None, (spec.strong_model, spec.fast_model)):
        price = prices.model(name)
        for evidence, reply in ((1, 1), (1 / 8, SHORTEST_REPLY_SHARE)):
            read = int(spec.effort.report_characters * evidence) + _WRITER_FRAME_TOKENS
            written = int(spec.effort.report_tokens * reply)
            nanodollars = _nanodollars(price.charge(fresh=read, output=written)) if price else 0
            amounts.append(_Amount(nanodollars, read + written))
    return amounts


def _record(connection: Connection, order: PaidRequest, index: int, now: datetime) -> Reservation:
    reservation = Reservation(order.run_id, uuid.uuid4().hex, index)
    row = {
        "run_id": order.run_id,
        "id": reservation.id,
        "key": order.key,
        "step": order.step,
        "payee": order.options[index].payee,
        "request": order.request,
        "started_at": now,
        "alive_until": now + LEASE,
    }
    connection.execute(insert(calls), row | _amounts(order.options[index].worst))
    return reservation


def _place(reservation: Reservation) -> dict[str, object]:
    return {"run": reservation.run_id, "call": reservation.id}


def _amounts(charge: Charge) -> dict[str, int]:
    return {
        "nanodollars": _nanodollars(charge),
        "input_tokens": charge.input_tokens,
        "output_tokens": charge.output_tokens,
    }


def _nanodollars(charge: Charge) -> int:
    # Rounded first, so that the noise of floating point does not add a nanodollar.
    return math.ceil(round(charge.cost_usd * NANO, 3))
