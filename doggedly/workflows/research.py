"""The `Research` workflow: its input, signals and query, and the life of a run around the loop."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from doggedly.core.errors import DoggedlyError
from doggedly.core.goal import is_url, parse_goal
from doggedly.core.plan import Batch, Read
from doggedly.core.run.controls import Controls
from doggedly.core.run.state import ResearchState
from doggedly.core.run.steps import (
    INDEXING_SECONDS,
    BeginRequest,
    BeginResult,
    PromptContext,
    PublishedStatus,
    ReportResult,
    StartOptions,
)
from doggedly.core.spec import RunSpec
from doggedly.core.status import Problem, Status
from doggedly.workflows import versions
from doggedly.workflows.calls import call
from doggedly.workflows.loop import CONTINUE_AS_NEW, ContinueAsNew, research_and_report
from doggedly.workflows.monitor.check import check_for_changes
from doggedly.workflows.run import CannotStartError, Run
from doggedly.workflows.status import StatusPublisher


class ContinuedState(StartOptions):
    """What an execution passes to the next when it continues as new."""

    spec: RunSpec | None = None
    notebook: ResearchState | None = None
    controls: Controls | None = None
    search_attributes: bool = False


# Every handler takes any arguments: a call with the wrong number of them would wedge the run.
@workflow.defn(name="Research")
class ResearchWorkflow:
    @workflow.init
    def __init__(self, request: Any = None, *extra: Any) -> None:
        self._continued = ContinuedState()
        with suppress(ValidationError):
            self._continued = ContinuedState.model_validate(extra[0] if extra else {})
        self._controls = self._continued.controls or Controls(budget_usd=self._continued.budget_usd)
        self._publisher = StatusPublisher(self._controls)

    @workflow.run
    async def run(self, request: Any = None, *extra: Any) -> ReportResult:
        task = asyncio.create_task(self._run_to_end(request))
        while not task.done():
            try:
                await workflow.wait_condition(task.done)
            except asyncio.CancelledError:
                self._controls.cancel()
        outcome = task.result()
        if isinstance(outcome, ContinuedState):
            workflow.continue_as_new(args=[request, outcome])
        if isinstance(outcome, Problem):
            message = str(outcome.as_error())
            raise ApplicationError(message, outcome, type=outcome.kind.value, non_retryable=True)
        if outcome.stop_reason == "cancelled":
            raise asyncio.CancelledError
        return outcome

    @workflow.signal
    def pause(self, *_: Any) -> None:
        self._controls.pause()

    @workflow.signal
    def resume(self, *_: Any) -> None:
        self._controls.resume()

    @workflow.signal
    def redirect(self, *arguments: Any) -> None:
        versions.redirect(self._controls, arguments[0] if arguments else {})

    @workflow.signal
    def set_budget(self, *arguments: Any) -> None:
        self._controls.set_budget(arguments[0] if arguments else None)

    @workflow.signal
    def finish(self, *_: Any) -> None:
        self._controls.finish()

    @workflow.signal(dynamic=True)
    def unknown(self, name: str, _: Sequence[RawValue]) -> None:
        known = "pause, resume, redirect, set_budget and finish"
        self._controls.notify(f"Ignored the signal {name!r:.60}: the signals are {known}.")

    @workflow.query
    def status(self, *_: Any) -> Status:
        return self._publisher.status()

    async def _run_to_end(self, request: Any) -> ReportResult | ContinuedState | Problem:
        """Begins the run, and works on it until a report stands that no steering has outdated."""
        try:
            run = await self._begin(request)
            while True:
                report = await self._work(run)
                if report == CONTINUE_AS_NEW:
                    return self._continued_state(run)
                self._publisher.report = report
                run.state.report_written()
                if not self._steered_meanwhile(run, report):
                    self._controls.drop_redirects()
                    cancelled = report.stop_reason == "cancelled"
                    await self._publisher.end("cancelled" if cancelled else "finished")
                # A signal can also come while the end is being recorded.
                if not self._steered_meanwhile(run, report):
                    return report
                self._publisher.reopen()
                run.state.start_afresh()
        except (DoggedlyError, CannotStartError) as error:
            problem = Problem.of(error) if isinstance(error, DoggedlyError) else error.problem
            await self._publisher.end("failed", problem)
            return problem

    async def _begin(self, request: Any) -> Run:
        """Starts a new run, reopens a capped one, or goes on from the previous execution."""
        goal, continued, info = parse_goal(request), self._continued, workflow.info()
        self._publisher.question = goal.question
        if self._controls.budget_usd is None:
            self._controls.budget_usd = goal.budget
        spec, state = continued.spec, continued.notebook
        self._publisher.search_attributes = continued.search_attributes
        if not (spec and state):
            reopen = continued.budget_usd is not None
            begin = BeginRequest(
                run_id=info.workflow_id,
                goal=goal,
                execution=info.first_execution_run_id,
                corpus_id=continued.corpus_id,
                reopen=reopen,
                announced=continued.announced,
                check=continued.check,
            )
            begun = await call(begin, BeginResult, INDEXING_SECONDS)
            spec, state = begun.spec, _first_state(begun)
            self._publisher.search_attributes = begun.search_attributes
            if not reopen:
                self._publisher.assume_published(PublishedStatus(budget_usd=goal.budget))
        self._publisher.research = state
        return Run(spec, state, self._controls, self._publisher)

    async def _work(self, run: Run) -> ReportResult | ContinueAsNew:
        publishing = asyncio.create_task(self._publisher.keep_published())
        try:
            if self._continued.check == "later":
                return await check_for_changes(run)
            return await research_and_report(run)
        finally:
            publishing.cancel()

    def _steered_meanwhile(self, run: Run, report: ReportResult) -> bool:
        """Whether more money or a redirect came while the report was written."""
        controls, capped_at = self._controls, run.state.capped_at
        if self._continued.check == "later":
            return False
        if not set(controls.waiting_bans) <= set(run.state.brief.banned):
            return True
        if controls.cancelled or controls.finishing:
            return False
        if report.stop_reason == "budget":
            return capped_at is not None and run.budget_usd > capped_at
        return bool(controls.redirects) and report.stop_reason not in ("max_time", "declined")

    def _continued_state(self, run: Run) -> ContinuedState:
        return ContinuedState(
            spec=run.spec,
            notebook=run.state,
            controls=self._controls,
            search_attributes=self._publisher.search_attributes,
        )


def _first_state(begun: BeginResult) -> ResearchState:
    if begun.notebook:
        state = ResearchState.model_validate_json(begun.notebook)
        state.start_afresh()
        return state.model_copy(update={"costs": begun.costs})
    urls = (*filter(is_url, begun.spec.goal.sources), *begun.named)
    named = tuple(Read(url=url) for url in urls)
    return ResearchState(
        limits=begun.spec.limits,
        costs=begun.costs,
        brief=PromptContext(corpus_ids=begun.corpus_ids),
        pending=Batch(reads=named),
        gaps=list(begun.skipped),
    )
