"""A monitor, and the change report that each of its checks ends in."""

from datetime import datetime
from typing import Literal
from uuid import NAMESPACE_URL, UUID, uuid5

from pydantic import Field

from doggedly.core.binding import Binding
from doggedly.core.goal import Goal
from doggedly.core.report import ReportFact, Usage
from doggedly.core.status import Problem
from doggedly.core.urls import host_of
from doggedly.core.value import Value

SCHEMA_VERSION = 1
# With a monitor's name, the id of its schedule in Temporal.
SCHEDULE_PREFIX = "monitor-"

# Both are in order of importance.
Importance = Literal["high", "medium", "low"]
ChangeKind = Literal["contradicted", "revised", "withdrawn", "new"]
TargetKind = Literal["webhook", "slack", "email", "markdown", "atom"]
Digest = Literal["daily", "weekly"]


class Quoted(ReportFact):
    """One side of a change. `id` and `source_id` are those in the report of the run `run_id`,
    and are empty if no report holds the fact."""

    id: str = ""
    source_id: str = ""
    run_id: str = ""
    url: str
    title: str
    sha256: str
    published: str | None = None
    fetched_at: datetime


class Change(Value):
    """A `new` claim has no `before`, and a `withdrawn` one no `after`."""

    kind: ChangeKind
    importance: Importance = "low"
    before: Quoted | None = None
    after: Quoted | None = None


class Coverage(Value):
    """Of the sources, feeds and searches: how many were `checked`, and how many of those had
    `changed` text; how many were `down`; and how many a limit `left` to the next check.

    Of those checked, `unsure` were read by new readers, whose text may hide a change."""

    checked: int = 0
    changed: int = 0
    down: int = 0
    left: int = 0
    unsure: int = 0


class Check(Value):
    """`id` is that of the check's run. `report_id` names the run with the current full report."""

    schema_version: int = SCHEMA_VERSION
    id: str
    monitor: str
    question: str
    number: int
    state: Literal["running", "baseline", "unchanged", "changed", "failed"] = "running"
    started_at: datetime
    changes: tuple[Change, ...] = ()
    coverage: Coverage = Coverage()
    gaps: tuple[str, ...] = ()
    problem: Problem | None = None
    report_id: str | None = None
    usage: Usage = Usage()


class Target(Value):
    """Where notices go. A webhook's address is a secret too, so neither leaves the database."""

    kind: TargetKind
    address: str = Field(repr=False)
    secret: str = Field(default="", repr=False)

    def __str__(self) -> str:
        """A name without secrets. Two webhooks on one host have the same name."""
        match self.kind:
            case "webhook":
                return f"webhook to {host_of(self.address)}"
            case "slack":
                return f"Slack webhook to {host_of(self.address)}"
            case "email":
                return f"e-mail to {self.address}"
            case "markdown":
                return f"Markdown in {self.address}"
            case "atom":
                return f"Atom feed {self.address}"


class MonitorConfig(Value):
    """All that is stored of a monitor. Its times, and whether it is paused, are Temporal's.

    `key` tells it from an earlier monitor of the same name. `goal.budget` is for one check.
    Where workers are shared, there is no `binding` until a check has succeeded.
    """

    name: str
    key: str
    goal: Goal
    monthly_budget: float
    time_zone: str = "UTC"
    threshold: Importance = "low"
    digest: Digest | None = None
    targets: tuple[Target, ...] = ()
    binding: Binding | None = None


class Notice(Value):
    """One message to a monitor's targets. `id` is the same on every attempt.

    `checks` are the oldest first, and hold only the changes that reach the threshold.
    """

    id: str
    kind: Literal["changes", "digest", "failing"]
    monitor: str
    question: str
    created_at: datetime
    checks: tuple[Check, ...]

    @property
    def uuid(self) -> UUID:
        """The id in the form that mail and feeds accept."""
        return uuid5(NAMESPACE_URL, f"doggedly:notice:{self.id}")


class Delivery(Value):
    """How a notice fared at one target, which is named without its secrets."""

    notice_id: str
    target: str
    state: Literal["waiting", "retrying", "sent", "failed"]
    due_at: datetime
    cause: str = ""
