"""The parameters and shapes that several routes use."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Header, Query, Request
from pydantic import BaseModel, ConfigDict, PlainValidator

from doggedly.client import Client, Goal
from doggedly.core.goal import parse_goal

T = TypeVar("T")


async def _client(request: Request) -> Client:
    client: Client = request.app.state.client
    return client


Api = Annotated[Client, Depends(_client)]
# The client's own reading, for its wording of mistakes.
GivenGoal = Annotated[Any, PlainValidator(parse_goal, json_schema_input_type=Goal)]
Limit = Annotated[int, Query(ge=1, le=200)]
Version = Annotated[int | None, Query(ge=1, le=10**6, description="By default, the latest.")]
IdempotencyKey = Annotated[
    str | None,
    Header(max_length=255, description="The same key and request return the same run."),
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Page(BaseModel, Generic[T]):
    """Give `next` as `cursor` for the following page. It is null on the last."""

    items: list[T]
    next: str | None = None


def page_of(found: Sequence[T], limit: int, cursor_of: Callable[[T], object]) -> Page[T]:
    """`found` has one more than `limit` if another page follows."""
    cursor = str(cursor_of(found[limit - 1])) if len(found) > limit else None
    return Page(items=list(found[:limit]), next=cursor)
