"""Where a run stands."""

from datetime import datetime
from typing import Literal

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.plan import Plan
from doggedly.core.report import ReportStatus, StopReason, Usage
from doggedly.core.value import Value

RunState = Literal["running", "paused", "finished", "failed", "cancelled"]

AWAITING_APPROVAL = "awaiting approval"
PHASES = {
    "recall": "recalling",
    "remember": "remembering",
    "consolidate": "remembering",
    "plan": "planning",
    "reason": "reasoning",
    "search": "researching",
    "fetch": "researching",
    "call_tool": "researching",
    "analyze": "researching",
    "scan": "researching",
    "revisit": "researching",
    "compare": "comparing",
    "gather": "comparing",
    "reflect": "reflecting",
    "draft": "writing",
    "verify": "checking",
    "check": "checking",
    "synthesize": "writing",
}


class Problem(Value):
    """A `DoggedlyError` as data."""

    kind: ErrorKind
    cause: str
    fix: str = ""

    @classmethod
    def of(cls, error: DoggedlyError) -> "Problem":
        return cls(kind=error.kind, cause=error.cause, fix=error.fix)

    def as_error(self) -> DoggedlyError:
        return DoggedlyError(self.kind, self.cause, self.fix)


class Spend(Value):
    """What one kind of step paid to one model or search backend."""

    step: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float


class Status(Value):
    """`problem` says why the run failed, or why it paused itself."""

    id: str
    question: str
    state: RunState
    started_at: datetime
    phase: str = "starting"
    step: str = ""
    plan: tuple[str, ...] = ()
    sub_questions: Plan = ()
    sources: int = 0
    facts: int = 0
    usage: Usage = Usage()
    budget_usd: float | None = None
    spend: tuple[Spend, ...] = ()
    notices: tuple[str, ...] = ()
    problem: Problem | None = None
    report_status: ReportStatus | None = None
    stop_reason: StopReason | None = None
    ui_url: str | None = None

    @property
    def is_open(self) -> bool:
        return self.state in ("running", "paused")
