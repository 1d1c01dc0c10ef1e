"""Where runs stand, read from SQL alone: it needs neither a worker nor Temporal."""

from collections.abc import Sequence

from sqlalchemy import Connection, case, exists, func, or_, select

from doggedly.core.report import Usage
from doggedly.core.status import AWAITING_APPROVAL, PHASES, Spend, Status
from doggedly.core.steps import Standing
from doggedly.memory.evidence import last_number
from doggedly.memory.ledger import load_spend
from doggedly.memory.monitor_tables import checks
from doggedly.memory.runs import no_such_run
from doggedly.memory.tables import facts, journal, reports, runs, sources

_MOST_WORDS = 20


def load_latest(
    connection: Connection,
    limit: int,
    search: str = "",
    state: str | None = None,
    before: str | None = None,
) -> list[Status]:
    """A monitor's checks are in its timeline instead."""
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
    ids = connection.scalars(
        query.order_by(runs.c.started_at.desc(), runs.c.id.desc()).limit(limit)
    )
    return [load_status(connection, run_id) for run_id in ids.all()]


def load_status(connection: Connection, run_id: str) -> Status:
    columns = (runs.c.goal, runs.c.started_at, runs.c.standing)
    run = connection.execute(select(*columns).where(runs.c.id == run_id)).first()
    if run is None:
        raise no_such_run(run_id)
    standing = Standing.model_validate(run.standing)
    phase, step = _latest_step(connection, run_id)
    report = None
    if standing.state in ("finished", "cancelled", "failed"):
        phase, step = standing.state, ""
        report = connection.execute(
            select(reports.c.status, reports.c.stop_reason)
            .where(reports.c.run_id == run_id)
            .order_by(reports.c.version.desc())
        ).first()
    elif standing.awaiting_approval:
        phase, step = AWAITING_APPROVAL, ""
    spend = load_spend(connection, run_id)
    return Status(
        id=run_id,
        question=run.goal["question"],
        started_at=run.started_at,
        phase=phase,
        step=step,
        sources=last_number(connection, sources, run_id),
        facts=last_number(connection, facts, run_id),
        usage=load_usage(connection, run_id, spend),
        spend=tuple(spend),
        report_status=report.status if report else None,
        stop_reason=report.stop_reason if report else None,
        **standing.as_status(),
    )


def load_usage(connection: Connection, run_id: str, spend: Sequence[Spend]) -> Usage:
    lead_iteration = case((journal.c.researcher == "", journal.c.iteration), else_=0)
    rows = connection.execute(
        select(journal.c.activity, func.count(), func.max(lead_iteration))
        .where(journal.c.run_id == run_id, ~journal.c.reused)
        .group_by(journal.c.activity)
    ).all()
    counts = {activity: count for activity, count, _ in rows}
    return Usage(
        cost_usd=round(sum(line.cost_usd for line in spend), 9),
        input_tokens=sum(line.input_tokens for line in spend),
        output_tokens=sum(line.output_tokens for line in spend),
        model_calls=sum(line.calls for line in spend if line.step not in ("search", "embed")),
        searches=counts.get("search", 0),
        fetches=counts.get("fetch", 0) + counts.get("revisit", 0),
        iterations=max((iteration for _, _, iteration in rows), default=0),
        reflections=counts.get("reflect", 0),
    )


def _latest_step(connection: Connection, run_id: str) -> tuple[str, str]:
    latest = connection.execute(
        select(journal.c.activity, journal.c.target)
        .where(journal.c.run_id == run_id)
        .order_by(journal.c.started_at.desc())
        .limit(1)
    ).first()
    if latest is None:
        return "starting", ""
    return PHASES[latest.activity], f"{latest.activity}: {latest.target}" if latest.target else ""
