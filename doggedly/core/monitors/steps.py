"""What a monitor's workflows send to activities and get back. No target's address is in it."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator

from doggedly.core.goal import Goal
from doggedly.core.run.steps import (
    INDEXING_SECONDS,
    ModelStep,
    PromptContext,
    Request,
    Result,
    Step,
)
from doggedly.core.status import Problem
from doggedly.core.urls import without_login
from doggedly.core.value import Value

DiscoveryKind = Literal["files", "feed", "search"]
# A monitor from the first release can have stored an address with its password.
StoredAddress = Annotated[str, AfterValidator(without_login)]


class OpenCheckRequest(Request):
    """`due_at` is when the schedule meant it to start, and `at` when it did."""

    activity = "open_check"

    name: str
    execution: str
    due_at: datetime | None
    at: datetime

    @property
    def needs_run(self) -> bool:
        return False


class OpenCheckResult(Result):
    """There is no `goal` if another check has answered this firing."""

    check_id: str = ""
    goal: Goal | None = None
    is_baseline: bool = False


class CloseCheckRequest(Request):
    activity = "close_check"

    problem: Problem | None = None


class PendingDelivery(Value):
    """A notice, and the numbers of the targets that do not have it yet."""

    notice_id: str
    due_at: datetime
    targets: tuple[int, ...]

    @property
    def workflow_id(self) -> str:
        return f"delivery-{self.notice_id}"


class CloseCheckResult(Result):
    """`note` says how the check ended."""

    parcels: tuple[PendingDelivery, ...] = ()


class DeliverRequest(Request):
    """Its `run_id` is the notice's id. A receiver gets about three days to come back."""

    activity = "deliver"
    max_attempts = 300
    longest_backoff = 900

    number: int

    @property
    def needs_run(self) -> bool:
        return False

    @property
    def target(self) -> str:
        return f"target {self.number}"


class DiscoverySource(Value):
    """`target` is a query, a feed's address, or empty for the monitor's files."""

    number: int
    kind: DiscoveryKind
    target: StoredAddress
    backend: str = ""


class CheckPlanRequest(Request):
    activity = "agenda"

    most_sources: int


class CheckPlan(Result):
    """What this check has yet to look at, the longest neglected first."""

    brief: PromptContext
    listings: tuple[DiscoverySource, ...]
    sources: tuple[str, ...]


class ScanStep(Step):
    """A search has been made already: it gave `urls`, or failed with `cause`."""

    activity = "scan"

    listing: DiscoverySource
    urls: tuple[str, ...] = ()
    cause: str = ""

    @property
    def seconds(self) -> float:
        return INDEXING_SECONDS if self.listing.kind == "files" else super().seconds

    @property
    def target(self) -> str:
        return f"{self.listing.backend or self.listing.kind} {self.listing.target}".strip()


class RevisitStep(Step):
    activity = "revisit"
    max_attempts = 2

    source: str

    @property
    def seconds(self) -> float:
        return INDEXING_SECONDS  # the source may be a long document

    @property
    def target(self) -> str:
        return self.source


class RevisitResult(Result):
    """Has a `snapshot_id` only if there is changed text to compare."""

    snapshot_id: str | None = None
    is_page: bool = False


class CompareStep(ModelStep):
    activity = "compare"

    source: str
    snapshot_id: str
    is_page: bool

    @property
    def target(self) -> str:
        return self.source


class GatherStep(ModelStep):
    activity = "gather"


class GatherResult(Result):
    """`brief` marks the facts of a new full report. It is None if the last one still holds."""

    brief: PromptContext | None = None
