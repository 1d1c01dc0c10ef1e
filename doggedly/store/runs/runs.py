"""A run's own row: who owns the id, what was settled at the start, and where it stands."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, delete, or_, select, update

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal
from doggedly.core.run.state import ResearchState
from doggedly.core.run.steps import BeginRequest, PromptContext, PublishedStatus, PublishRequest
from doggedly.core.spec import RunSpec
from doggedly.core.status import Problem
from doggedly.store.database import insert_new
from doggedly.store.locks import lock_run
from doggedly.store.tables.run_tables import runs

OPEN_STATES = ("running", "paused")
IS_OPEN = or_(*(runs.c.standing["state"].as_string() == state for state in OPEN_STATES))
_SPEC = select(runs.c.spec).where(runs.c.id == bindparam("run"))


class IdempotencyKey(NamedTuple):
    """Hashes of an idempotency key and of its request."""

    key: str
    request: str


def id_in_use(run_id: str) -> DoggedlyError:
    return DoggedlyError(
        ErrorKind.USAGE,
        f"The id {run_id!r} is in use.",
        f"Choose another, or see that run with `doggedly status {run_id}`.",
    )


def require_unused(connection: Connection, run_id: str) -> None:
    if connection.scalar(select(runs.c.id).where(runs.c.id == run_id)):
        raise id_in_use(run_id)


def announce_run(
    connection: Connection, run_id: str, goal: Goal, idempotency: IdempotencyKey | None = None
) -> str | None:
    """Take the id before the workflow starts, so that the run is listed from the first moment.

    If another run holds the key, that one's id is returned instead.
    """
    if earlier := idempotency and run_with_key(connection, idempotency):
        return earlier
    require_unused(connection, run_id)
    _insert(connection, run_id, goal, idempotency)
    holder = run_with_key(connection, idempotency) if idempotency else None
    return None if holder == run_id else holder


def run_with_key(connection: Connection, idempotency: IdempotencyKey) -> str | None:
    query = select(runs.c.id, runs.c.request).filter_by(ticket=idempotency.key)
    row = connection.execute(query).first()
    if row and row.request != idempotency.request:
        cause = "That idempotency key came with another request before."
        raise DoggedlyError(ErrorKind.CONFLICT, cause, "Use a new key for each new run.")
    return str(row.id) if row else None


def has_begun(connection: Connection, run_id: str) -> bool:
    return connection.scalar(select(runs.c.execution).filter_by(id=run_id)) is not None


def withdraw_run(connection: Connection, run_id: str) -> None:
    connection.execute(delete(runs).where(runs.c.id == run_id, runs.c.execution.is_(None)))


def claim_run(connection: Connection, begin: BeginRequest) -> Row[*tuple[Any, ...]]:
    """Make the execution the row's owner. Only a reopening may take it from another."""
    if not begin.reopen:
        _insert(connection, begin.run_id, begin.goal, None)
    row = lock_run(connection, begin.run_id)
    if row.execution not in (None, begin.execution) and not begin.reopen:
        raise id_in_use(begin.run_id)
    _set(connection, begin.run_id, execution=begin.execution)
    return row


def save_spec(connection: Connection, spec: RunSpec) -> None:
    _set(connection, spec.id, spec=spec.model_dump(mode="json"))


def load_spec(connection: Connection, run_id: str) -> RunSpec:
    return RunSpec.model_validate(connection.scalar(_SPEC, {"run": run_id}))


def find_spec(connection: Connection, run_id: str) -> RunSpec | None:
    """Loads the run's spec, which is None until the run has begun."""
    stored = connection.scalar(_SPEC, {"run": run_id})
    return RunSpec.model_validate(stored) if stored else None


def load_goal(connection: Connection, run_id: str) -> Goal:
    return Goal.model_validate(connection.scalar(select(runs.c.goal).where(runs.c.id == run_id)))


def load_state(connection: Connection, run_id: str) -> str | None:
    state: str | None = connection.scalar(select(runs.c.notebook).where(runs.c.id == run_id))
    return state


def last_context(connection: Connection, run_id: str) -> PromptContext:
    """Loads the prompt context with which the run ended. It is empty before that."""
    state = load_state(connection, run_id)
    return ResearchState.model_validate_json(state).brief if state else PromptContext()


def left_text_unread(connection: Connection, run_id: str) -> bool:
    """Whether the run ended with documents of which money would buy more."""
    state = load_state(connection, run_id)
    return bool(state and ResearchState.model_validate_json(state).unfinished)


def publish_status(connection: Connection, request: PublishRequest) -> datetime | None:
    """Returns when the run started, if this is the first time that it ends."""
    started_at: datetime | None = None
    if request.standing.state not in OPEN_STATES:
        never_ended = (IS_OPEN, runs.c.notebook.is_(None))
        query = select(runs.c.started_at).where(runs.c.id == request.run_id, *never_ended)
        started_at = connection.scalar(query.with_for_update())
    state = {"notebook": request.notebook} if request.notebook else {}
    published = connection.execute(
        update(runs)
        .where(
            runs.c.id == request.run_id,
            or_(runs.c.execution.is_(None), runs.c.execution == request.execution),
            or_(runs.c.published_at.is_(None), runs.c.published_at <= request.at),
        )
        .values(standing=request.standing.model_dump(mode="json"), published_at=request.at, **state)
    )
    return started_at if published.rowcount else None


def published_at(connection: Connection, run_id: str) -> datetime | None:
    at: datetime | None = connection.scalar(select(runs.c.published_at).where(runs.c.id == run_id))
    return at


def reopen_run(connection: Connection, run_id: str, usd: float, since: datetime | None) -> None:
    """Show the run as running at once, unless its new execution has spoken first."""
    published = PublishedStatus.model_validate(lock_run(connection, run_id).standing)
    if published_at(connection, run_id) == since:
        running = published.model_copy(update={"state": "running", "budget_usd": usd})
        _set(connection, run_id, standing=running.model_dump(mode="json"))


def abandon_run(connection: Connection, run_id: str, problem: Problem) -> None:
    """Mark as failed a run whose workflow ended without being able to say so."""
    published = PublishedStatus.model_validate(lock_run(connection, run_id).standing)
    if published.state in OPEN_STATES:
        failed = published.model_copy(update={"state": "failed", "problem": problem})
        _set(connection, run_id, standing=failed.model_dump(mode="json"))


def _insert(connection: Connection, run_id: str, goal: Goal, given: IdempotencyKey | None) -> None:
    row = {
        "id": run_id,
        "goal": goal.model_dump(mode="json"),
        "started_at": datetime.now(UTC),
        "standing": PublishedStatus(budget_usd=goal.budget).model_dump(mode="json"),
    }
    hashes = {"ticket": given.key, "request": given.request} if given else {}
    insert_new(connection, runs, [row | hashes])


def _set(connection: Connection, run_id: str, **values: object) -> None:
    connection.execute(update(runs).where(runs.c.id == run_id).values(**values))
