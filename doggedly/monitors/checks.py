"""The beginning and the end of a monitor's check. Each can be repeated."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, delete, insert, select, update

from doggedly.core.binding import Binding
from doggedly.core.errors import ErrorKind
from doggedly.core.monitors.change_report import quote_of, ranked
from doggedly.core.monitors.changes.across_sources import reconcile
from doggedly.core.monitors.records import Change, Check, Coverage, MonitorConfig
from doggedly.core.monitors.steps import OpenCheckRequest, OpenCheckResult
from doggedly.core.report import Report, Usage
from doggedly.core.run.state import ResearchState
from doggedly.core.status import Problem
from doggedly.monitors import monitors, notices, watched
from doggedly.monitors.baselines import adopt_baseline
from doggedly.monitors.watched import CheckRef
from doggedly.store.billing.spending import load_usage
from doggedly.store.runs import runs
from doggedly.store.runs.bindings import load_binding
from doggedly.store.runs.reports import load_report
from doggedly.store.runs.snapshots import load_snapshot
from doggedly.store.tables.monitor_tables import checks, unreported
from doggedly.store.tables.monitor_tables import monitors as monitor_rows

# A schedule rounds the time of a firing down to the second.
_ROUNDING = timedelta(seconds=1)
_ABANDONED = Problem(kind=ErrorKind.INTERNAL, cause="The check was stopped before its end.")


def open_check(connection: Connection, request: OpenCheckRequest) -> OpenCheckResult:
    """Begins a check, unless one that started after this firing was due has answered it."""
    config = monitors.lock_monitor(connection, request.name)
    query = select(checks).filter_by(monitor=config.key).order_by(checks.c.number.desc())
    last = connection.execute(query.limit(1)).first()
    if last and last.execution == request.execution:
        return _opened(connection, last.run_id, last.is_baseline)
    if last and request.due_at and request.due_at + _ROUNDING <= last.started_at:
        return OpenCheckResult(note=f"Check {last.number} has answered this firing.")
    if last and last.state == "running":
        close_check(connection, last.run_id, _ABANDONED)
    number = last.number + 1 if last else 1
    check = Check(
        id=f"{config.name}-{config.key}-{number}",
        monitor=config.name,
        question=config.goal.question,
        number=number,
        started_at=request.at,
        report_id=Check.model_validate_json(last.body).report_id if last else None,
    )
    left = max(config.monthly_budget - monitors.spent_this_month(connection, config, request.at), 0)
    # A baseline made of remembered pages would date older changes to the next check.
    limits = {
        "budget": min(config.goal.budget, round(left, 9)),
        "max_age": config.goal.max_age or 0,
    }
    runs.announce_run(connection, check.id, config.goal.model_copy(update=limits))
    is_baseline = not connection.scalar(select(monitor_rows.c.brief).filter_by(key=config.key))
    row = {"monitor": config.key, "number": number, "run_id": check.id, "started_at": request.at}
    row |= {"execution": request.execution, "is_baseline": is_baseline}
    connection.execute(insert(checks), row | _body(check))
    return _opened(connection, check.id, is_baseline)


def close_check(connection: Connection, run_id: str, problem: Problem | None) -> Check:
    watched.load_check_ref(connection, run_id)  # raises if the monitor has been removed
    config = monitors.lock_monitor(connection, _stored(connection, run_id)[0].monitor)
    check, is_baseline = _stored(connection, run_id)
    if check.state != "running":
        return check
    if problem:
        runs.abandon_run(connection, run_id, problem)
    report = load_report(connection, run_id)
    usage = load_usage(connection, run_id, in_flight=True)
    check = check.model_copy(update={"problem": problem, "usage": usage})
    close = _as_baseline if is_baseline else _as_comparison
    check = close(connection, config, check, report)
    if check.problem:
        check = check.model_copy(update={"state": "failed"})
    elif not config.binding and runs.load_goal(connection, run_id).model == config.goal.model:
        monitors.bind_monitor(connection, config.name, load_binding(connection, run_id))
    connection.execute(update(checks).filter_by(run_id=run_id).values(_body(check)))
    notices.post(connection, config, check, datetime.now(UTC))
    return check


def monitor_binding(connection: Connection, run_id: str) -> Binding | None:
    """Loads the binding of the monitor whose check this run is, if it is one."""
    query = select(monitor_rows.c.terms).join(checks).where(checks.c.run_id == run_id)
    stored = connection.scalar(query)
    return MonitorConfig.model_validate(stored).binding if stored else None


def is_later_check(connection: Connection, run_id: str) -> bool:
    return connection.scalar(select(checks.c.is_baseline).filter_by(run_id=run_id)) is False


def current_report(connection: Connection, run_id: str) -> Report | None:
    """The monitor's full report as this check found it."""
    report_id = _stored(connection, run_id)[0].report_id
    return load_report(connection, report_id) if report_id else None


def baseline_gaps(connection: Connection, monitor: str) -> tuple[str, ...]:
    query = select(checks.c.body).filter_by(monitor=monitor, state="baseline")
    body = connection.scalar(query.order_by(checks.c.number.desc()).limit(1))
    return Check.model_validate_json(body).gaps if body else ()


def report_is_stale(connection: Connection, run_id: str) -> bool:
    """Whether the report lacks changes, of this check or of one that failed before writing."""
    ref = watched.load_check_ref(connection, run_id)
    written = select(checks.c.number).filter_by(run_id=_stored(connection, run_id)[0].report_id)
    failed_since = select(checks.c.body).filter_by(monitor=ref.monitor, state="failed")
    bodies = connection.scalars(failed_since.where(checks.c.number > written.scalar_subquery()))
    missed = any(Check.model_validate_json(body).changes for body in bodies)
    return missed or bool(_unreported(connection, ref.monitor))


def _as_baseline(
    connection: Connection, config: MonitorConfig, check: Check, report: Report | None
) -> Check:
    if check.problem or not report:
        return check.model_copy(update={"problem": check.problem or _ABANDONED})
    if report.status == "declined" or (report.status == "partial" and not report.sources):
        cause = " ".join(["No baseline could be taken.", *report.gaps[:3]])
        kinds = {"declined": ErrorKind.DECLINED, "budget": ErrorKind.BUDGET}
        kind = kinds.get(report.stop_reason, ErrorKind.UNAVAILABLE)
        return check.model_copy(update={"problem": Problem(kind=kind, cause=cause)})
    # If the goal was edited meanwhile, the next check takes another baseline.
    if monitors.watched_options(runs.load_goal(connection, check.id)) == monitors.watched_options(
        config.goal
    ):
        adopt_baseline(connection, CheckRef(config.key, check.number), report)
    coverage = Coverage(checked=len(report.sources))
    outcome = {"state": "baseline", "coverage": coverage, "gaps": report.gaps}
    return check.model_copy(update=outcome | {"report_id": report.id})


def _as_comparison(
    connection: Connection, config: MonitorConfig, check: Check, report: Report | None
) -> Check:
    changes = _unreported(connection, config.key)
    if changes:
        changes = ranked(changes, current_report(connection, check.id), report)
    connection.execute(delete(unreported).filter_by(monitor=config.key))
    coverage, gaps = watched.load_coverage(connection, CheckRef(config.key, check.number))
    stored = runs.load_state(connection, check.id)
    state = ResearchState.model_validate_json(stored) if stored else None
    problem = check.problem
    if not problem and state and state.is_capped:
        problem = _starved(config, state, check.usage, coverage)
    if not problem and coverage.down and not coverage.checked:
        problem = Problem(kind=ErrorKind.UNAVAILABLE, cause="No source could be reached.")
    return check.model_copy(
        update={
            "state": "changed" if changes else "unchanged",
            "changes": tuple(changes),
            "coverage": coverage,
            "gaps": (*gaps, *(state.all_gaps if state else ())),
            "problem": problem,
            "report_id": report.id if report else check.report_id,
        }
    )


def _starved(
    config: MonitorConfig, state: ResearchState, usage: Usage, coverage: Coverage
) -> Problem | None:
    """A cap that lets no paid call through would leave the same things to every next check."""
    if usage.cost_usd or usage.model_calls or not coverage.left:
        return None
    if state.capped_at is None:
        cause, option = "The limit on tokens is too low for one call.", "--max-tokens"
    elif state.capped_at < config.goal.budget:
        cause, option = "This month's budget is spent.", "--monthly-budget"
    else:
        cause, option = "The budget of a check is too low for one call.", "--budget"
    fix = f"Raise it with `doggedly monitor edit {config.name} {option}`."
    return Problem(kind=ErrorKind.BUDGET, cause=cause, fix=fix)


def _unreported(connection: Connection, monitor: str) -> list[Change]:
    query = select(unreported.c.body).filter_by(monitor=monitor)
    changes = [Change.model_validate_json(body) for body in sorted(connection.scalars(query))]
    if not changes:
        return []
    arrived = {(each.after.url, each.after.quote) for each in changes if each.after}
    unchanged = []
    for source in watched.with_facts(connection, monitor):
        snapshot = load_snapshot(connection, source.snapshot_id or "")
        facts = (quote_of(finding, snapshot, source.seen_at) for finding in source.facts)
        unchanged += [
            fact
            for fact in facts
            if not any(url == fact.url and quote in fact.quote for url, quote in arrived)
        ]
    return reconcile(changes, unchanged)


def _opened(connection: Connection, run_id: str, is_baseline: bool) -> OpenCheckResult:
    goal = runs.load_goal(connection, run_id)
    return OpenCheckResult(check_id=run_id, goal=goal, is_baseline=is_baseline)


def _stored(connection: Connection, run_id: str) -> tuple[Check, bool]:
    query = select(checks.c.body, checks.c.is_baseline).filter_by(run_id=run_id)
    body, is_baseline = connection.execute(query).one()
    return Check.model_validate_json(body), is_baseline


def _body(check: Check) -> dict[str, object]:
    return {"state": check.state, "body": check.model_dump_json()}
