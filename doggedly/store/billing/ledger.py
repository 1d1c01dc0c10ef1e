"""Every paid attempt reserves its worst case here first, so that the bill cannot pass the cap."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, or_, select, update

from doggedly.core import budget
from doggedly.core.budget import Amount
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.run.steps import PublishedStatus
from doggedly.core.spec import RunSpec
from doggedly.llm.model import Charge
from doggedly.llm.prices import Prices
from doggedly.store.locks import lock_run
from doggedly.store.tables.run_tables import calls
from doggedly.telemetry import Payment

# A caller renews its lease while it waits. One that lapses belonged to a process that died.
LEASE = timedelta(seconds=6)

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
    """`key` identifies the request within the run. The options are in order of preference.

    `prices` size what is held back for the report. A request that `outlives_run` may also be
    paid, under the same cap, once the run has ended.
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


def reserve(connection: Connection, paid: PaidRequest) -> StoredReply | Reservation | None:
    """Returns the stored reply, or else reserves the call. None means: wait, then ask again."""
    run = lock_run(connection, paid.run_id)
    now = datetime.now(UTC)
    given = {"run": paid.run_id, "key": paid.key, "now": now}
    attempts = connection.execute(_ATTEMPTS, given).all()
    if row := next((each for each in attempts if each.reply is not None), None):
        return StoredReply(row.payee, row.reply)
    status = PublishedStatus.model_validate(run.standing)
    if status.state != "running" and (status.state == "paused" or not paid.outlives_run):
        raise DoggedlyError(ErrorKind.PAUSED, f"The run is {status.state}.")
    if not all(each.ended for each in attempts):
        return None
    totals = [int(each or 0) for each in connection.execute(_TOTALS, given).one()]
    index = budget.choose_option(
        [_amount(option.worst) for option in paid.options],
        ceiling=_ceiling(RunSpec.model_validate(run.spec), status.budget_usd, paid),
        spent_or_reserved=Amount(*totals[:2]),
        spent=Amount(*totals[2:]),
    )
    return None if index is None else _record(connection, paid, index, now)


def renew(connection: Connection, reservation: Reservation) -> None:
    until = datetime.now(UTC) + LEASE
    still_open = calls.c.alive_until.is_not(None)
    connection.execute(_UPDATE.where(still_open), _call_id(reservation) | {"alive_until": until})


def settle(
    connection: Connection, reservation: Reservation, reply: str | None, charge: Charge | None
) -> None:
    """Stores a call's outcome. Without a `charge`, it stays counted at its reservation."""
    values = {"reply": reply, "alive_until": None, **(_columns(charge) if charge else {})}
    connection.execute(_UPDATE, _call_id(reservation) | values)


def payment(paid: PaidRequest, reservation: Reservation, charge: Charge | None) -> Payment:
    """What `settle` has counted."""
    payee, worst = paid.options[reservation.option]
    return Payment(paid.step, payee, charge is not None, **(charge or worst).model_dump())


def release(connection: Connection, reservation: Reservation) -> None:
    """Drops the reservation of an attempt that is known not to have been billed."""
    connection.execute(delete(calls).where(_THIS_CALL), _call_id(reservation))


def _ceiling(spec: RunSpec, budget_usd: float, paid: PaidRequest) -> Amount:
    """How far the run's total may go with this request."""
    cap, prices = budget.cap_of(spec, budget_usd), paid.prices
    if paid.for_report:
        return cap
    searches = (Amount.of(prices.search(name)) for name in spec.backends)
    next_calls = [_amount(paid.options[-1].worst), *searches]
    return budget.research_ceiling(spec, cap, next_calls, prices.cost)


def _record(connection: Connection, paid: PaidRequest, index: int, now: datetime) -> Reservation:
    reservation = Reservation(paid.run_id, uuid.uuid4().hex, index)
    row = {
        "run_id": paid.run_id,
        "id": reservation.id,
        "key": paid.key,
        "step": paid.step,
        "payee": paid.options[index].payee,
        "request": paid.request,
        "started_at": now,
        "alive_until": now + LEASE,
    }
    connection.execute(insert(calls), row | _columns(paid.options[index].worst))
    return reservation


def _call_id(reservation: Reservation) -> dict[str, object]:
    return {"run": reservation.run_id, "call": reservation.id}


def _columns(charge: Charge) -> dict[str, int]:
    return {
        "nanodollars": _amount(charge).nanodollars,
        "input_tokens": charge.input_tokens,
        "output_tokens": charge.output_tokens,
    }


def _amount(charge: Charge) -> Amount:
    return Amount.of(charge.cost_usd, charge.input_tokens + charge.output_tokens)
