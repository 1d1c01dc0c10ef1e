"""One live run, and the way in which each of its steps is called."""

from dataclasses import dataclass
from typing import Protocol, TypeVar

from temporalio import workflow

from doggedly.core.errors import NEEDS_THE_USER, DoggedlyError, ErrorKind
from doggedly.core.plan import Batch
from doggedly.core.report import StopReason
from doggedly.core.run.controls import Controls
from doggedly.core.run.state import ResearchState
from doggedly.core.run.steps import AnalyzeStep, ModelStep, PlanStep, Result, Step
from doggedly.core.spec import RunSpec, backends_of
from doggedly.core.status import PHASES, Problem
from doggedly.workflows import calls

R = TypeVar("R", bound=Result)

CAPS = (ErrorKind.BUDGET, ErrorKind.TOKENS)


class CannotStartError(Exception):
    """A fault in the settings, in a run that is unattended or has nothing to wait with."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.cause)
        self.problem = problem


class StatusSink(Protocol):
    """Where a run says what it is doing."""

    @property
    def in_force(self) -> bool:
        """Whether the ledger has the run's current state and cap."""

    def show(self, phase: str, step: str) -> None: ...

    async def publish_again(self) -> None: ...


@dataclass(frozen=True)
class Run:
    """`researcher` is empty for a run's own workflow, and names a child of a deep run."""

    spec: RunSpec
    state: ResearchState
    controls: Controls
    status: StatusSink
    researcher: str = ""

    @property
    def is_researcher(self) -> bool:
        return bool(self.researcher)

    @property
    def budget_usd(self) -> float:
        return self.controls.budget_usd or 0

    @property
    def backends(self) -> tuple[str, ...]:
        names = backends_of(self.spec, self.state.brief.corpus_ids)
        return tuple(n for n in names if n not in self.state.brief.poor_backends) or names

    def stop_reason(self) -> StopReason | None:
        """Says why no further round should start, if none should."""
        state = self.state
        if not self.is_researcher:
            state.check_money(self.budget_usd)
        if stop_reason := state.stop_reason(self.budget_usd):
            return stop_reason
        if state.iteration and state.round_limit and not state.round_limit.covers(state.spent):
            return "stalled"  # the researchers have spent their round's money
        # One more page is not worth a researcher's round. Its parent has better use for it.
        nearly_full = state.iteration and state.sources_left < 2 and not state.pending
        return "max_sources" if self.is_researcher and nearly_full else None

    async def wait_until_running(self) -> None:
        await workflow.wait_condition(lambda: not self.controls.waiting and self.status.in_force)

    async def still_wanted(self) -> bool:
        """Waits out a pause. After a redirect, what the old plan had not yet begun is dropped."""
        await self.wait_until_running()
        return not self.controls.redirects

    async def call(self, step: Step, result: type[R]) -> R:
        """Runs a step's activity. It waits out any pause, the user's or one for a dead key."""
        # A model step may wait its turn, call, and ask once more.
        slow = isinstance(step, ModelStep) and step.use_model
        seconds = step.seconds + (4 * self.spec.model_seconds if slow else 0)
        step = step.model_copy(update={"researcher": self.researcher})
        while True:
            await self.wait_until_running()
            budget = self.budget_usd
            self.status.show(PHASES[step.activity], step.summary)
            try:
                answer = await calls.call(step, result, seconds)
            except DoggedlyError as error:
                await self._recover(step, error, budget)
            else:
                self.state.step_done(answer.usage)
                return answer

    async def call_model_or_rules(
        self, step: ModelStep, result: type[R], *, even_if_failing: bool = False
    ) -> R:
        """Runs a step with the model, and by the rules if there is none or it fails."""
        state = self.state
        if self.spec.strong_model and step.use_model and (even_if_failing or state.model_works):
            try:
                answer = await self.call(step, result)
            except DoggedlyError as error:
                if error.kind is ErrorKind.DECLINED and isinstance(step, PlanStep):
                    raise
                if error.kind not in CAPS:
                    state.model_failed(step.activity, error)
                elif isinstance(step, AnalyzeStep):
                    state.defer(Batch(analyses=(step.source,)))
            else:
                state.model_answered()
                return answer
        return await self.call(step.model_copy(update={"use_model": False}), result)

    def pause_or_fail(self, problem: Problem, *, has_worked: bool) -> None:
        """Waits for the user, unless nobody is watching or the run's settings never worked."""
        was_sound = has_worked or self.state.sources or problem.kind is ErrorKind.SETTINGS
        if self.spec.unattended or not was_sound:
            raise CannotStartError(problem)
        self.controls.pause(problem)

    async def _recover(self, step: Step, error: DoggedlyError, budget: float) -> None:
        """Returns if the step should be tried again, and raises its error if not."""
        state = self.state
        if error.kind is ErrorKind.PAUSED:
            await self.status.publish_again()
        elif error.kind is ErrorKind.BUDGET and self.budget_usd > budget:
            pass  # the cap was raised while the step ran
        elif error.kind in NEEDS_THE_USER and not self.controls.finishing:
            has_worked = state.planned if isinstance(step, ModelStep) else state.search_worked
            self.pause_or_fail(Problem.of(error), has_worked=has_worked)
        else:
            if error.kind in CAPS:
                state.call_refused(error.kind, budget)
            raise error
