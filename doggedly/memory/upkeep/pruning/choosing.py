"""Which rows are old, and needed by nothing that stays."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, and_, exists, func, or_, select

from doggedly.core.monitors.records import Check
from doggedly.store.runs.runs import IS_OPEN
from doggedly.store.runs.snapshots import STAMP_LAG
from doggedly.store.tables import library_tables as library
from doggedly.store.tables.episode_tables import known_pages
from doggedly.store.tables.fact_tables import memories, memory_runs
from doggedly.store.tables.monitor_tables import checks, monitors, watched
from doggedly.store.tables.run_tables import journal, runs, snapshots, sources

Condition = ColumnElement[bool]

# A monitor's monthly budget is held against the ledger rows of its checks.
_LONGEST_MONTH = timedelta(days=32)
_IS_TRIMMED = and_(
    runs.c.pruned_at.is_not(None),
    runs.c.pruned_at >= func.coalesce(runs.c.published_at, runs.c.started_at),
)


def runs_to_trim(before: datetime) -> Condition:
    return _ended(before) & ~_IS_TRIMMED


def runs_to_delete(connection: Connection, before: datetime) -> Condition:
    followed = connection.scalars(select(runs.c.goal["follows"].as_string()).where(IS_OPEN))
    needed = set(filter(None, followed))
    for monitor in connection.scalars(select(monitors.c.key)).all():
        needed |= _needed_by(connection, monitor)
    this_month = _is_check(checks.c.started_at > datetime.now(UTC) - _LONGEST_MONTH)
    return _ended(before) & runs.c.id.not_in(needed) & ~this_month


def facts_to_delete(before: datetime, gone_runs: Condition) -> Condition:
    """Deleting a fact would bring back those that it stands for, so it waits for them."""
    older = memories.alias()

    def is_used(fact: ColumnElement[int]) -> Condition:
        users = (memory_runs.c.memory == fact, memory_runs.c.run_id == runs.c.id, ~gone_runs)
        return exists().where(*users).correlate_except(memory_runs, runs)

    stays = or_(older.c.checked_at >= before, is_used(older.c.id))
    heirs = (older.c.duplicate_of, older.c.superseded_by)
    return and_(
        memories.c.checked_at < before,
        ~is_used(memories.c.id),
        *(~exists().where(heir == memories.c.id, stays) for heir in heirs),
    )


def unused_snapshots(
    connection: Connection, before: datetime, gone_runs: Condition, gone_facts: Condition
) -> Condition:
    # Between two steps of a check, only Temporal knows the snapshot that is to be compared.
    checking = select(func.min(checks.c.started_at)).where(checks.c.state == "running")
    stored_before = min(before, connection.scalar(checking) or before) - 2 * STAMP_LAG
    id = snapshots.c.id
    holders = (
        *(watched.c.snapshot_id, watched.c.listed_id),
        *(library.files.c.snapshot_id, library.documents.c.snapshot_id),
    )
    return and_(
        snapshots.c.stored_at < stored_before,
        ~exists().where(sources.c.snapshot_id == id, sources.c.run_id == runs.c.id, ~gone_runs),
        ~exists().where(memories.c.snapshot_id == id, ~gone_facts),
        ~exists().where(known_pages.c.snapshot_id == id, known_pages.c.checked_at >= before),
        *(~exists().where(holder == id) for holder in holders),
    )


def listed_snapshots(connection: Connection, before: datetime, trimmed: Condition) -> set[str]:
    """Texts that came with search hits, and may yet be read. A later run's are new enough."""
    untrimmed = select(runs.c.id).where(runs.c.started_at < before, ~_IS_TRIMMED, ~trimmed)
    of_runs = select(journal.c.hits).where(
        journal.c.run_id.in_(untrimmed), journal.c.activity == "search"
    )
    # In this order, because a baseline copies hits from the first to the second.
    return {
        hit["snapshot_id"]
        for query in (of_runs, select(watched.c.hits))
        for hits in connection.scalars(query)
        for hit in hits
        if hit.get("snapshot_id")
    }


def _ended(before: datetime) -> Condition:
    """A check still reads its run after that has ended."""
    ended_at = func.coalesce(runs.c.published_at, runs.c.started_at)
    being_closed = _is_check(checks.c.state == "running")
    return and_(runs.c.started_at < before, ended_at < before, ~IS_OPEN, ~being_closed)


def _is_check(condition: Condition) -> Condition:
    return exists().where(checks.c.run_id == runs.c.id, condition)


def _needed_by(connection: Connection, monitor: str) -> set[str]:
    """The last check, the current report, and failed checks whose changes that report lacks."""
    latest = select(checks.c.body).filter_by(monitor=monitor).order_by(checks.c.number.desc())
    if (body := connection.scalar(latest.limit(1))) is None:
        return set()
    last = Check.model_validate_json(body)
    written = select(checks.c.number).filter_by(run_id=last.report_id).scalar_subquery()
    failed = connection.scalars(latest.filter_by(state="failed").where(checks.c.number > written))
    missed = (check.id for check in map(Check.model_validate_json, failed) if check.changes)
    return {last.id, last.report_id or last.id, *missed}
