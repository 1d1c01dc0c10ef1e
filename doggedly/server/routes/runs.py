"""Starting runs, and following them."""

from collections.abc import AsyncIterable, AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Header, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent

from doggedly.client import Event, Status
from doggedly.core.goal import Dollars, Text
from doggedly.core.status import RunState
from doggedly.server.routes import shared
from doggedly.server.routes.shared import Api, GivenGoal, IdempotencyKey, Limit, Page, page_of
from doggedly.store.database import OUTAGES

router = APIRouter(prefix="/runs", tags=["Runs"])


class FollowUp(shared.Body):
    question: Text
    budget: Dollars | None = None


@router.post("", status_code=201)
async def start_run(
    client: Api, goal: Annotated[GivenGoal, Body()], idempotency_key: IdempotencyKey = None
) -> Status:
    """Returns once the run has started. The options are those of a goal file."""
    return await client.start(goal, idempotency_key=idempotency_key)


@router.get("")
async def list_runs(
    client: Api,
    q: Annotated[str, Query(max_length=500, description="Words of the question.")] = "",
    state: RunState | None = None,
    limit: Limit = 25,
    cursor: str | None = None,
) -> Page[Status]:
    """The newest first."""
    found = await client.runs(limit + 1, search=q, state=state, before=cursor)
    return page_of(found, limit, lambda run: run.id)


@router.get("/{id}")
async def get_run(client: Api, id: str) -> Status:
    """Where the run stands, and what it has spent."""
    return await client.status(id)


async def _opened_events(
    client: Api,
    id: str,
    last_event_id: Annotated[str | None, Header()] = None,
    after: Annotated[str | None, Query(description="In place of Last-Event-ID.")] = None,
) -> AsyncIterator[tuple[Event, AsyncIterator[Event]]]:
    """Takes the first event before the response starts, so that an error has its status code."""
    async with aclosing(client.events(id, last_event_id or after)) as events:
        yield await anext(events), events


@router.get("/{id}/events", response_class=EventSourceResponse)
async def follow_run(
    opened: Annotated[tuple[Event, AsyncIterator[Event]], Depends(_opened_events)],
) -> AsyncIterable[ServerSentEvent]:
    """Events named `status`, `step`, `source` and `fact`, from the run's start or Last-Event-ID.

    The stream ends after a `status` whose state is finished, failed or cancelled.
    """
    first, rest = opened
    yield _framed(first)
    # The reader connects again, and misses nothing.
    with suppress(*OUTAGES):
        async for event in rest:
            yield _framed(event)


@router.post("/{id}/ask", status_code=201)
async def ask_follow_up(
    client: Api, id: str, body: FollowUp, idempotency_key: IdempotencyKey = None
) -> Status:
    """Starts a new run with this run's evidence."""
    return await client.ask(id, body.question, budget=body.budget, idempotency_key=idempotency_key)


def _framed(event: Event) -> ServerSentEvent:
    return ServerSentEvent(id=event.id, event=event.kind, raw_data=event.data.model_dump_json())
