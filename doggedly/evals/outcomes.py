"""What is kept of each run of an evaluation: enough to score it and to show its trace."""

from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, select

from doggedly.core.report import Report, Usage
from doggedly.core.status import Status
from doggedly.core.value import Value
from doggedly.store.runs.runs import load_spec
from doggedly.store.tables.run_tables import journal, snapshots, sources

Verdict = Literal["correct", "incorrect", "not_attempted"]


class TraceStep(Value):
    started_at: datetime
    researcher: str
    iteration: int
    activity: str
    target: str
    note: str | None
    failed: bool


class Outcome(Value):
    """A run that failed has an `error` and no report.

    `sound_facts` are those whose quote stands in the stored copy of their source.
    """

    variant: str
    case_id: str
    run_id: str
    usage: Usage
    trace: tuple[TraceStep, ...] = ()
    report: Report | None = None
    error: str | None = None
    sound_facts: frozenset[str] = frozenset()
    within_limits: bool = True
    seconds: float | None = None
    verdict: Verdict | None = None


def load_outcome(
    connection: Connection, variant: str, case_id: str, status: Status, report: Report | None
) -> Outcome:
    steps = connection.execute(
        select(*(journal.c[name] for name in TraceStep.model_fields))
        .where(journal.c.run_id == status.id)
        .order_by(journal.c.started_at)
    )
    trace = tuple(TraceStep.model_validate(step, from_attributes=True) for step in steps)
    usage = status.usage
    outcome = Outcome(variant=variant, case_id=case_id, run_id=status.id, usage=usage, trace=trace)
    if report is None:
        error = str(status.problem.as_error()) if status.problem else f"It was {status.state}."
        return outcome.model_copy(update={"error": error})
    spec = load_spec(connection, status.id)
    measured = {
        "report": report,
        "sound_facts": _sound_facts(connection, report),
        "within_limits": usage.cost_usd <= spec.goal.budget
        and usage.searches + usage.fetches <= spec.limits.max_tool_calls
        and usage.input_tokens + usage.output_tokens <= spec.limits.max_tokens
        and len(report.sources) <= spec.limits.max_sources,
        # From the first step, so that the first runs do not count the worker's start.
        "seconds": (report.created_at - trace[0].started_at).total_seconds() if trace else None,
    }
    return outcome.model_copy(update=measured)


def _sound_facts(connection: Connection, report: Report) -> frozenset[str]:
    stored = connection.execute(
        select(snapshots.c.sha256, snapshots.c.text)
        .join_from(sources, snapshots)
        .where(sources.c.run_id == report.id)
    )
    by_digest = {row.sha256: row.text for row in stored}
    texts = {source.id: by_digest.get(source.sha256, "") for source in report.sources}
    return frozenset(
        fact.id
        for fact in report.facts
        if fact.quote and fact.quote in texts.get(fact.source_id, "")
    )
