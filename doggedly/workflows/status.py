"""Tells where a run stands: to SQL for clients and the ledger, and to Temporal's own UI."""

from temporalio import workflow
from temporalio.common import SearchAttributeKey

from doggedly.core.report import Usage
from doggedly.core.run.controls import Controls, edited_plan
from doggedly.core.run.state import ResearchState
from doggedly.core.run.steps import PublishedStatus, PublishRequest, ReportResult, Result
from doggedly.core.status import AWAITING_APPROVAL, Problem, RunState, Status
from doggedly.workflows.calls import call

_STATE = SearchAttributeKey.for_keyword("DoggedlyState")
_PHASE = SearchAttributeKey.for_keyword("DoggedlyPhase")
_COST = SearchAttributeKey.for_float("DoggedlyCostUsd")
SEARCH_ATTRIBUTES = (_STATE, _PHASE, _COST)


class StatusPublisher:
    def __init__(self, controls: Controls) -> None:
        self.question = ""
        self.research: ResearchState | None = None
        self.report: ReportResult | None = None
        self.search_attributes = False
        self._controls = controls
        self._phase, self._step = "starting", ""
        self._ended: RunState | None = None
        self._published: PublishedStatus | None = None
        self._indexed: tuple[str, str] | None = None

    @property
    def in_force(self) -> bool:
        there = self._published
        here = (self._state, self._controls.budget_usd)
        return there is not None and (there.state, there.budget_usd) == here

    def assume_published(self, status: PublishedStatus) -> None:
        self._published = status

    async def publish_again(self) -> None:
        self._published = None

    async def keep_published(self) -> None:
        while True:
            await workflow.wait_condition(lambda: self._to_publish() != self._published)
            await self._publish(None)

    async def end(self, state: RunState, problem: Problem | None = None) -> None:
        self._ended, self._controls.problem = state, problem
        self._phase, self._step = state, ""
        await self._publish(self.research.model_dump_json() if self.research else None)

    def reopen(self) -> None:
        self._ended = self.report = None

    def show(self, phase: str, step: str) -> None:
        self._phase, self._step = phase, step
        self._index()

    def status(self) -> Status:
        info, research, report = workflow.info(), self.research, self.report
        return Status(
            id=info.workflow_id,
            question=self.question,
            started_at=info.workflow_start_time,
            phase=self._shown_phase,
            step=self._step,
            sources=len(research.sources) if research else 0,
            facts=research.brief.fact_mark if research else 0,
            usage=research.usage if research else Usage(),
            report_status=report.status if report else None,
            stop_reason=report.stop_reason if report else None,
            **self._to_publish().as_status(),
        )

    @property
    def _state(self) -> RunState:
        return self._ended or ("paused" if self._controls.waiting else "running")

    @property
    def _shown_phase(self) -> str:
        return AWAITING_APPROVAL if self._controls.awaiting_approval else self._phase

    def _to_publish(self) -> PublishedStatus:
        controls = self._controls
        plan = self.research.brief.plan if self.research else ()
        return PublishedStatus(
            state=self._state,
            awaiting_approval=controls.awaiting_approval,
            budget_usd=controls.budget_usd or 0,
            plan=edited_plan(plan, controls.pending_plan) or plan,
            notices=tuple(controls.notices),
            problem=controls.problem,
        )

    async def _publish(self, research_json: str | None) -> None:
        info, status = workflow.info(), self._to_publish()
        self._index()
        request = PublishRequest(
            run_id=info.workflow_id,
            execution=info.first_execution_run_id,
            at=workflow.now(),
            standing=status,
            notebook=research_json,
        )
        await call(request, Result)
        self._published = status

    def _index(self) -> None:
        status = self.status()
        workflow.set_current_details(_details(status))
        if self.search_attributes and self._indexed != (status.state, status.phase):
            self._indexed = (status.state, status.phase)
            workflow.upsert_search_attributes(
                [
                    _STATE.value_set(status.state),
                    _PHASE.value_set(status.phase),
                    _COST.value_set(float(status.usage.cost_usd)),
                ]
            )


def _details(status: Status) -> str:
    """Returns Markdown. What users, models and pages wrote goes in a code block, to stay text.

    The UI reads two dollar signs as a formula.
    """
    usage = status.usage
    lines = [*(f"Plan {n}. {item}" for n, item in enumerate(status.plan, 1)), *status.notices]
    lines += [str(status.problem.as_error())] if status.problem else []
    quoted = "\n".join(f"    {' '.join(line.split())}" for line in lines)
    phase = "" if status.phase == status.state else f" ({status.phase})"
    return (
        f"**{status.state}**{phase} · iteration {usage.iterations} · {status.sources} sources · "
        f"{status.facts} facts · {usage.cost_usd:.4f} of {status.budget_usd:.2f} USD\n\n{quoted}"
    )
