"""What runs have used and cost. Calls of unknown outcome count at their reservation."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, Date, bindparam, case, func, select, union_all

from doggedly.core.budget import NANO
from doggedly.core.progress import DailySpend
from doggedly.core.report import Usage
from doggedly.core.status import Spend
from doggedly.store.billing.ledger import ENDED
from doggedly.store.tables.run_tables import calls, journal, past_spend

_NO_MODEL = ("search", "embed", "call_tool")
# Built once: building a statement takes longer than running it.
_AMOUNTS = (calls.c.input_tokens, calls.c.output_tokens, calls.c.nanodollars)
_ALL_CALLS = (
    select(calls.c.run_id, calls.c.step, calls.c.payee, func.count(), *map(func.sum, _AMOUNTS))
    .where(calls.c.run_id.in_(bindparam("ids")))
    .group_by(calls.c.run_id, calls.c.step, calls.c.payee)
    .order_by(func.min(calls.c.started_at))
)
_ENDED_CALLS = _ALL_CALLS.where(ENDED)
_LEAD_ITERATION = case((journal.c.researcher == "", journal.c.iteration), else_=0)
_STEPS = (
    select(journal.c.run_id, journal.c.activity, func.count(), func.max(_LEAD_ITERATION))
    .where(journal.c.run_id.in_(bindparam("ids")), ~journal.c.reused)
    .group_by(journal.c.run_id, journal.c.activity)
)
_DAY = func.date(calls.c.started_at, type_=Date).label("day")
BY_DAY = (
    select(_DAY, calls.c.payee, func.count(), func.sum(calls.c.nanodollars))
    .group_by(_DAY, calls.c.payee)
    .order_by(_DAY, calls.c.payee)
)


def load_spend(connection: Connection, run_id: str, *, in_flight: bool = False) -> list[Spend]:
    return load_spends(connection, [run_id], in_flight=in_flight)[run_id]


def load_usage(connection: Connection, run_id: str, *, in_flight: bool = False) -> Usage:
    return load_usages(connection, load_spends(connection, [run_id], in_flight=in_flight))[run_id]


def load_spends(
    connection: Connection, ids: Sequence[str], *, in_flight: bool = False
) -> dict[str, list[Spend]]:
    """Sums each run's calls by step and payee."""
    found: dict[str, list[Spend]] = {id: [] for id in ids}
    query = _ALL_CALLS if in_flight else _ENDED_CALLS
    rows = connection.execute(query, {"ids": ids, "now": datetime.now(UTC)}).all()
    for id, step, payee, count, read, written, nanodollars in rows:
        line = Spend(
            step=step,
            model=payee,
            calls=count,
            input_tokens=read,
            output_tokens=written,
            cost_usd=int(nanodollars) / NANO,
        )
        found[id].append(line)
    return found


def load_usages(connection: Connection, spends: dict[str, list[Spend]]) -> dict[str, Usage]:
    counts: dict[str, Counter[str]] = {id: Counter() for id in spends}
    iterations = dict.fromkeys(spends, 0)
    for id, activity, count, iteration in connection.execute(_STEPS, {"ids": list(spends)}).all():
        counts[id][activity], iterations[id] = count, max(iterations[id], iteration)
    return {
        id: Usage(
            cost_usd=round(sum(line.cost_usd for line in spend), 9),
            input_tokens=sum(line.input_tokens for line in spend),
            output_tokens=sum(line.output_tokens for line in spend),
            model_calls=sum(line.calls for line in spend if line.step not in _NO_MODEL),
            searches=counts[id]["search"],
            fetches=counts[id]["fetch"] + counts[id]["revisit"],
            iterations=iterations[id],
            reflections=counts[id]["reflect"],
        )
        for id, spend in spends.items()
    }


def daily_spend(connection: Connection, since: datetime) -> list[DailySpend]:
    """Sums by day and payee from `since`, a midnight in UTC. Deleted runs count too."""
    lines = union_all(
        BY_DAY.order_by(None).where(calls.c.started_at >= since),
        select(past_spend).where(past_spend.c.day >= since.date()),
    ).subquery()
    day, payee, *amounts = lines.c
    rows = connection.execute(
        select(day, payee, *map(func.sum, amounts)).group_by(day, payee).order_by(day, payee)
    )
    return [
        DailySpend(day=day, payee=payee, calls=int(count), cost_usd=int(nanodollars) / NANO)
        for day, payee, count, nanodollars in rows
    ]
