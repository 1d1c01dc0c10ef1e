"""All that telemetry is told. It is never handed a question, a page or an error's message."""

import asyncio
from contextlib import AbstractContextManager
from datetime import datetime
from typing import NamedTuple, Protocol

from doggedly.core.errors import DoggedlyError


class Attempt(NamedTuple):
    """One try at a step. `waited` is the seconds that it spent in Temporal's queue."""

    step: str
    run_id: str | None
    number: int
    waited: float


class Payment(NamedTuple):
    """One that is not `reported` has an unknown outcome, and counts at its reservation."""

    step: str
    payee: str
    reported: bool
    input_tokens: int
    output_tokens: int
    cost_usd: float


class Ending(NamedTuple):
    run_id: str
    started_at: datetime
    ended_at: datetime
    state: str
    error_kind: str


class Observer(Protocol):
    def step(self, attempt: Attempt) -> AbstractContextManager[None]: ...

    def paid(self, payment: Payment) -> None: ...

    def run_started(self) -> None: ...

    def run_ended(self, ending: Ending) -> None: ...


def kind_of(error: BaseException) -> str:
    if isinstance(error, DoggedlyError):
        return error.kind.value
    # A step turns any other fault into a `DoggedlyError`, except an outage of the database.
    return "cancelled" if isinstance(error, asyncio.CancelledError) else "database"
