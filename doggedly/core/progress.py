"""What a run has done so far, as events that a reader can take up again at any point."""

import re
from datetime import date, datetime
from typing import Literal, NamedTuple

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.status import Status
from doggedly.core.value import Value


class StepDone(Value):
    """A step that is done again, such as by the rules after a model failed, has the same `key`."""

    key: str
    activity: str
    target: str
    backend: str
    researcher: str
    iteration: int
    started_at: datetime
    note: str
    failed: bool
    reused: bool


class SourceRead(Value):
    id: str
    url: str
    title: str
    published: str | None
    fetched_at: datetime


class FactFound(Value):
    """The report may yet replace `claim` by the quote. `sub_question` is 0 if unknown."""

    id: str
    source_id: str
    claim: str
    quote: str
    sub_question: int
    recalled: bool


class Event(Value):
    """Given as `after`, its `id` brings the current status and the events that followed it."""

    id: str
    kind: Literal["status", "step", "source", "fact"]
    data: Status | StepDone | SourceRead | FactFound


class Cursor(NamedTuple):
    """How many of each have been told."""

    step: int = 0
    source: int = 0
    fact: int = 0

    def __str__(self) -> str:
        return ".".join(map(str, self))

    @classmethod
    def parse(cls, id: str | None) -> "Cursor":
        if id and not re.fullmatch(r"[0-9]{1,9}\.[0-9]{1,9}\.[0-9]{1,9}", id):
            fix = "Give the id of an earlier event, or none."
            raise DoggedlyError(ErrorKind.USAGE, f"{id!r:.60} is not an event's id.", fix)
        return cls(*map(int, id.split("."))) if id else cls()


class Passage(Value):
    """A fact's quote in its stored source. `whole` says that no text is left out around it."""

    fact_id: str
    source: SourceRead
    page: int | None
    before: str
    quote: str
    after: str
    whole: bool


class DailySpend(Value):
    """What one model or search backend was paid on one day, in UTC."""

    day: date
    payee: str
    calls: int
    cost_usd: float
