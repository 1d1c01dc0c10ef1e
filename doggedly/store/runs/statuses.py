"""Where runs stand, read from SQL alone: it needs neither a worker nor Temporal."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Column, Connection, Row, ScalarSelect, bindparam, case, exists, or_, select

from doggedly.core.report import Usage
from doggedly.core.run.steps import PublishedStatus
from doggedly.core.status import AWAITING_APPROVAL, PHASES, Spend, Status
from doggedly.store.billing.spending import load_spends, load_usages
from doggedly.store.locks import no_such_run
from doggedly.store.runs.runs import IS_OPEN
from doggedly.store.tables.monitor_tables import checks
from doggedly.store.tables.run_tables import facts, journal, reports, runs, sources

_MOST_WORDS = 20


def _latest(column: Column[Any], *order: Column[Any]) -> ScalarSelect[Any]:
    of_run = select(column).where(column.table.c.run_id == runs.c.id)
    return of_run.order_by(*(each.desc() for each in order)).limit(1).scalar_subquery()


_RUNS = select(
    runs.c.id,
    runs.c.goal,
    runs.c.started_at,
    runs.c.standing,
    _latest(sources.c.number, sources.c.number).label("sources"),
    _latest(facts.c.number, facts.c.number).label("facts"),
    *(
        case((IS_OPEN, _latest(column, journal.c.started_at, journal.c.key))).label(column.name)
        for column in (journal.c.activity, journal.c.target)
    ),
    _latest(reports.c.status, reports.c.version).label("status"),
    _latest(reports.c.stop_reason, reports.c.version).label("stop_reason"),
).where(runs.c.id.in_(bindparam("ids")))


def load_latest(
    connection: Connection,
    limit: int,
    search: str = "",
    state: str | None = None,
    before: str | None = None,
) -> list[Status]:
    """Lists runs, the newest first. A monitor's checks are in its timeline instead."""
    query = select(runs.c.id).where(~exists().where(checks.c.run_id == runs.c.id))
    text = runs.c.goal["question"].as_string() + " " + runs.c.id
    for word in search.split()[:_MOST_WORDS]:
        # SQLite folds the case of ASCII letters only.
        spellings = {word, word.lower(), word.capitalize()}
        query = query.where(or_(*(text.icontains(each, autoescape=True) for each in spellings)))
    if state:
        query = query.where(runs.c.standing["state"].as_string() == state)
    if before is not None:
        if not (at := connection.scalar(select(runs.c.started_at).filter_by(id=before))):
            raise no_such_run(before)
        earlier = runs.c.started_at < at
        query = query.where(earlier | ((runs.c.started_at == at) & (runs.c.id < before)))
    newest = query.order_by(runs.c.started_at.desc(), runs.c.id.desc()).limit(limit)
    return _load(connection, connection.scalars(newest).all())


def load_status(connection: Connection, run_id: str) -> Status:
    for status in _load(connection, [run_id]):
        return status
    raise no_such_run(run_id)


def _load(connection: Connection, ids: Sequence[str]) -> list[Status]:
    rows = {row.id: row for row in connection.execute(_RUNS, {"ids": ids}).all()}
    spends = load_spends(connection, ids)
    usages = load_usages(connection, spends)
    return [_status(rows[id], spends[id], usages[id]) for id in ids if id in rows]


def _status(run: Row[*tuple[Any, ...]], spend: Sequence[Spend], usage: Usage) -> Status:
    published = PublishedStatus.model_validate(run.standing)
    phase = PHASES[run.activity] if run.activity else "starting"
    step = f"{run.activity}: {run.target}" if run.target else ""
    if has_ended := published.state in ("finished", "cancelled", "failed"):
        phase, step = published.state, ""
    elif published.awaiting_approval:
        phase, step = AWAITING_APPROVAL, ""
    return Status(
        id=run.id,
        question=run.goal["question"],
        started_at=run.started_at,
        phase=phase,
        step=step,
        sources=run.sources or 0,
        facts=run.facts or 0,
        usage=usage,
        spend=tuple(spend),
        report_status=run.status if has_ended else None,
        stop_reason=run.stop_reason if has_ended else None,
        **published.as_status(),
    )
