"""Every paid attempt reserves its worst case here first, so that the bill cannot pass the cap."""

import math
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, insert, or_, select, update

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.spec import RunSpec, spendable
from doggedly.core.status import Spend
from doggedly.core.steps import Standing
from doggedly.llm.model import Charge
from doggedly.memory.runs import lock_run
from doggedly.memory.tables import calls

NANO = 10**9
# A caller renews its lease while it waits. One that lapses belonged to a process that died.
LEASE = timedelta(seconds=6)


class Offer(NamedTuple):
    """One way to make a call: whom it pays, and the most that it can cost."""

    payee: str
    worst: Charge


class Order(NamedTuple):
    """`key` identifies the request within the run. The offers are in order of preference."""

    run_id: str
    step: str
    key: str
    request: str
    offers: Sequence[Offer]
    for_report: bool = False


class Receipt(NamedTuple):
    payee: str
    reply: str


class Reservation(NamedTuple):
    run_id: str
    id: str
    offer: int


def reserve(connection: Connection, order: Order) -> Receipt | Reservation | None:
    """The stored reply, or leave to call. None means: wait for calls in flight, then ask."""
    run = lock_run(connection, order.run_id)
    now, in_run = datetime.now(UTC), calls.c.run_id == order.run_id
    answered = (in_run, calls.c.key == order.key, calls.c.reply.is_not(None))
    stored = select(calls.c.payee, calls.c.reply).where(*answered).order_by(calls.c.started_at)
    if row := connection.execute(stored).first():
        return Receipt(row.payee, row.reply)
    standing = Standing.model_validate(run.standing)
    if standing.state != "running":
        raise DoggedlyError(ErrorKind.PAUSED, f"The run is {standing.state}.")
    in_flight = set(
        connection.scalars(select(calls.c.key).where(in_run, calls.c.alive_until > now))
    )
    if order.key in in_flight:
        return None
    totals = func.sum(calls.c.nanodollars), func.sum(calls.c.input_tokens + calls.c.output_tokens)
    money, tokens = (int(n or 0) for n in connection.execute(select(*totals).where(in_run)).one())
    max_tokens = RunSpec.model_validate(run.spec).limits.max_tokens
    money_left = spendable(round(standing.budget_usd * NANO), for_report=order.for_report) - money
    tokens_left = spendable(max_tokens, for_report=order.for_report) - tokens
    for index, offer in enumerate(order.offers):
        affordable = _nanodollars(offer.worst) <= max(money_left, 0)
        if affordable and offer.worst.input_tokens + offer.worst.output_tokens <= max(
            tokens_left, 0
        ):
            return _record(connection, order, index, now)
        if in_flight:
            return None
    if affordable:
        raise DoggedlyError(ErrorKind.TOKENS, "The limit on tokens is reached.")
    raise DoggedlyError(ErrorKind.BUDGET, "The budget is spent.")


def renew(connection: Connection, reservation: Reservation) -> None:
    until = datetime.now(UTC) + LEASE
    still_open = calls.c.alive_until.is_not(None)
    connection.execute(update(calls).where(_is(reservation), still_open).values(alive_until=until))


def settle(
    connection: Connection, reservation: Reservation, reply: str | None, charge: Charge | None
) -> None:
    """Without a `charge`, the call stays counted at its reservation."""
    values = {"reply": reply, "alive_until": None, **(_amounts(charge) if charge else {})}
    connection.execute(update(calls).where(_is(reservation)).values(values))


def release(connection: Connection, reservation: Reservation) -> None:
    """For an attempt that is known not to have been billed."""
    connection.execute(delete(calls).where(_is(reservation)))


def load_spend(connection: Connection, run_id: str, *, in_flight: bool = False) -> list[Spend]:
    """By step and payee. Calls of unknown outcome count at their reservation."""
    ended = or_(calls.c.alive_until.is_(None), calls.c.alive_until <= datetime.now(UTC))
    amounts = (calls.c.input_tokens, calls.c.output_tokens, calls.c.nanodollars)
    rows = connection.execute(
        select(calls.c.step, calls.c.payee, func.count(), *map(func.sum, amounts))
        .where(calls.c.run_id == run_id, *([] if in_flight else [ended]))
        .group_by(calls.c.step, calls.c.payee)
        .order_by(func.min(calls.c.started_at))
    )
    return [
        Spend(
            step=step,
            model=payee,
            calls=count,
            input_tokens=read,
            output_tokens=written,
            cost_usd=int(nanodollars) / NANO,
        )
        for step, payee, count, read, written, nanodollars in rows
    ]


def _record(connection: Connection, order: Order, index: int, now: datetime) -> Reservation:
    reservation = Reservation(order.run_id, uuid.uuid4().hex, index)
    row = {
        "run_id": order.run_id,
        "id": reservation.id,
        "key": order.key,
        "step": order.step,
        "payee": order.offers[index].payee,
        "request": order.request,
        "started_at": now,
        "alive_until": now + LEASE,
    }
    connection.execute(insert(calls), row | _amounts(order.offers[index].worst))
    return reservation


def _is(reservation: Reservation) -> ColumnElement[bool]:
    return (calls.c.run_id == reservation.run_id) & (calls.c.id == reservation.id)


def _amounts(charge: Charge) -> dict[str, int]:
    return {
        "nanodollars": _nanodollars(charge),
        "input_tokens": charge.input_tokens,
        "output_tokens": charge.output_tokens,
    }


def _nanodollars(charge: Charge) -> int:
    # Rounded first, so that the noise of floating point does not add a nanodollar.
    return math.ceil(round(charge.cost_usd * NANO, 3))
