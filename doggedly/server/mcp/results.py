"""What the tools return: only what a model needs, since it all goes into its context."""

from datetime import datetime

from pydantic import BaseModel, Field

from doggedly.client import Status
from doggedly.core.report import ReportStatus, StopReason
from doggedly.core.status import AWAITING_APPROVAL, Problem, RunState


class ListedRun(BaseModel):
    run_id: str
    question: str
    state: RunState
    started_at: datetime
    spent_usd: float
    report_status: ReportStatus | None = Field(description="Null until there is a report.")

    @staticmethod
    def of(status: Status) -> "ListedRun":
        return ListedRun(
            run_id=status.id,
            question=status.question,
            state=status.state,
            started_at=status.started_at,
            spent_usd=round(status.usage.cost_usd, 4),
            report_status=status.report_status,
        )


class RunDetails(ListedRun):
    phase: str
    plan: list[str] = Field(description="The sub-questions, each with its answer if it has one.")
    sources_read: int
    facts_found: int
    budget_usd: float | None
    stop_reason: StopReason | None
    notices: list[str]
    problem: Problem | None = Field(description="Why the run failed, or paused itself.")
    next: str = Field(description="What this state means, and what to call next.")

    @staticmethod
    def of(status: Status) -> "RunDetails":
        return RunDetails(
            **dict(ListedRun.of(status)),
            phase=status.phase,
            plan=[f"{each.number}. {each}" for each in status.sub_questions],
            sources_read=status.sources,
            facts_found=status.facts,
            budget_usd=status.budget_usd,
            stop_reason=status.stop_reason,
            notices=list(status.notices),
            problem=status.problem,
            next=_next(status),
        )


class Runs(BaseModel):
    runs: list[ListedRun]
    more: bool = Field(description="Whether there are older runs that match.")


class RememberedFact(BaseModel):
    claim: str
    quote: str = Field(description="The source's exact words.")
    url: str
    title: str
    checked_at: datetime = Field(description="When the source was last seen to say so.")
    private: bool = Field(description="Whether it is from the user's own files.")
    header: str = Field(description="The column names, if the quote is a row of a table.")
    context: str = Field(description="The headings above the quote, and a row's caption and units.")


class Facts(BaseModel):
    facts: list[RememberedFact]
    notice: str | None = Field(description="Why the search matched only words, if it did.")


def _next(status: Status) -> str:
    if status.state == "running":
        return "It is under way, unless a notice says otherwise. Call check_research to wait."
    if status.state == "failed":
        return "It failed. Tell the user the problem's cause and fix."
    if status.state == "paused":
        if status.problem:
            return "It paused itself. Once the user has fixed the problem, steer_research: resume."
        if status.phase == AWAITING_APPROVAL:
            return (
                "The plan waits for approval. Show it to the user, then call steer_research "
                "with resume to approve it, or set_plan to replace it."
            )
        return "It is paused. Call steer_research with resume, finish or cancel."
    if status.report_status is None:
        return "It has ended without a report."
    if status.stop_reason == "budget":
        return (
            "It ran out of budget. Call get_report for what it found. If the user will pay "
            "more, steer_research with set_budget makes it go on."
        )
    return f"It has ended {_OUTCOMES[status.report_status]}. Call get_report."


_OUTCOMES: dict[ReportStatus, str] = {
    "complete": "with a complete report",
    "partial": "with a partial report, which says what is missing",
    "no_evidence": "without finding evidence, which does not prove that there is none",
    "declined": "because its model declined the question",
}
