"""The removal of one batch of rows."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, update

from doggedly.store.billing.spending import BY_DAY
from doggedly.store.database import insert_new
from doggedly.store.tables.monitor_tables import checks
from doggedly.store.tables.run_tables import calls, drafts, journal, past_spend, runs, snapshots


def trim_runs(connection: Connection, ids: Sequence[str]) -> None:
    """The ledger's amounts stay, and so does all that a report or its events are made of."""
    paid = update(calls).where(calls.c.run_id.in_(ids))
    connection.execute(paid.values(request=None, reply=None))
    searches = update(journal).where(journal.c.run_id.in_(ids), journal.c.activity == "search")
    connection.execute(searches.values(hits=[]))
    connection.execute(delete(drafts).where(drafts.c.run_id.in_(ids)))
    connection.execute(update(runs).where(runs.c.id.in_(ids)).values(pruned_at=datetime.now(UTC)))


def delete_runs(connection: Connection, ids: Sequence[str]) -> None:
    for day, payee, count, nanodollars in connection.execute(
        BY_DAY.where(calls.c.run_id.in_(ids))
    ).all():
        line = {"day": day, "payee": payee}
        insert_new(connection, past_spend, [line | {"calls": 0, "nanodollars": 0}])
        connection.execute(
            update(past_spend)
            .filter_by(**line)
            .values(
                calls=past_spend.c.calls + count,
                nanodollars=past_spend.c.nanodollars + int(nanodollars),
            )
        )
    connection.execute(delete(checks).where(checks.c.run_id.in_(ids)))
    connection.execute(delete(runs).where(runs.c.id.in_(ids)))


def delete_snapshots(connection: Connection, ids: Sequence[str]) -> None:
    connection.execute(delete(snapshots).where(snapshots.c.id.in_(ids)))
