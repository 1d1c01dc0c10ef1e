"""What all runs and checks have cost."""

from datetime import datetime

from sqlalchemy import Connection, func, select

from doggedly.core.progress import DailySpend
from doggedly.memory.ledger import NANO
from doggedly.memory.tables import calls


def daily_spend(connection: Connection, since: datetime) -> list[DailySpend]:
    """Calls of unknown outcome count at their reservation."""
    day = func.date(calls.c.started_at)
    rows = connection.execute(
        select(day.label("day"), calls.c.payee, func.count(), func.sum(calls.c.nanodollars))
        .where(calls.c.started_at >= since)
        .group_by("day", calls.c.payee)
        .order_by("day", calls.c.payee)
    )
    return [
        DailySpend(day=day, payee=payee, calls=count, cost_usd=int(nanodollars) / NANO)
        for day, payee, count, nanodollars in rows
    ]
