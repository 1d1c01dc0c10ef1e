"""One live run: its state, and the gate that every step passes through."""

from typing import Protocol, TypeVar

from temporalio import workflow

from doggedly.core.errors import NEEDS_THE_USER, DoggedlyError, ErrorKind
from doggedly.core.plan import Batch
from doggedly.core.run.controls import Controls
from doggedly.core.run.state import ResearchState
from doggedly.core.run.steps import AnalyzeStep, ModelStep, Result, Step
from doggedly.core.spec import RunSpec, backends_of
from doggedly.core.status import PHASES, Problem
from doggedly.workflows.calls import call

R = TypeVar("R", bound=Result)

CAPS = (ErrorKind.BUDGET, ErrorKind.TOKENS)


class CannotStartError(Exception):
    """A fault in the settings, in a run that is unattended or has nothing to wait with."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.cause)
        self.problem = problem


class StatusSink(Protocol):
    @property
    def in_force(self) -> bool:
        """Whether the ledger has the run's current state and cap."""

    def show(self, phase: str, step: str) -> None: ...

    async def publish_again(self) -> None: ...


class Run:
    """`researcher` is empty for a run's own workflow, and names a child of a deep run."""

    def __init__(
        self,
        spec: RunSpec,
        notebook: ResearchState,
        controls: Controls,
        status_sink: StatusSink,
        researcher: str = "",
    ) -> None:
        self.researcher = researcher
        self.spec = spec
        self.notebook = notebook
        self.controls = controls
        self.status_sink = status_sink

    @property
    def budget_usd(self) -> float:
        return self.controls.budget_usd or 0

    @property
    def backends(self) -> tuple[str, ...]:
        names = backends_of(self.spec, self.notebook.brief.corpus_ids)
        return tuple(n for n in names if n not in self.notebook.brief.poor_backends) or names

    async def gate(self) -> None:
        await workflow.wait_condition(
            lambda: not self.controls.waiting and self.status_sink.in_force
        )

    async def do(self, step: Step, result: type[R]) -> R:
        """Waits out a pause, whether the user asked for it or a dead key caused it."""
        # A model step may wait its turn, call, and ask once more.
        slow = isinstance(step, ModelStep) and step.use_model
        seconds = step.seconds + (4 * self.spec.model_seconds if slow else 0)
        step = step.model_copy(update={"researcher": self.researcher})
        while True:
            await self.gate()
            budget = self.budget_usd
            self.status_sink.show(PHASES[step.activity], step.summary)
            try:
                answer = await call(step, result, seconds)
            except DoggedlyError as error:
                await self._recover(step, error, budget)
            else:
                self.notebook.usage = answer.usage
                return answer

    async def think(self, step: ModelStep, result: type[R], *, insist: bool = False) -> R:
        """With the model if it works, and else by the rules. `insist` tries even a failing one."""
        notebook = self.notebook
        if self.spec.strong_model and step.use_model and (insist or notebook.model_works):
            try:
                answer = await self.do(step, result)
            except DoggedlyError as error:
                if error.kind is ErrorKind.DECLINED and step.activity == "plan":
                    raise
                gap = f"Rules stood in for the model to {step.activity}: {error.as_gap()}"
                if error.kind not in CAPS:
                    notebook.model_failures += error.kind is not ErrorKind.DECLINED
                    notebook.note_gap(gap)
                elif isinstance(step, AnalyzeStep):
                    notebook.defer(Batch(analyses=(step.source,)))
            else:
                notebook.model_failures = 0
                return answer
        return await self.do(step.model_copy(update={"use_model": False}), result)

    def pause_or_fail(self, problem: Problem, *, has_worked: bool) -> None:
        """Waits for the user, unless nobody is watching or the run's settings never worked."""
        was_sound = has_worked or self.notebook.sources or problem.kind is ErrorKind.SETTINGS
        if self.spec.unattended or not was_sound:
            raise CannotStartError(problem)
        self.controls.pause(problem)

    async def _recover(self, step: Step, error: DoggedlyError, budget: float) -> None:
        """Returns if the step should be tried again."""
        notebook, controls = self.notebook, self.controls
        if error.kind is ErrorKind.PAUSED:
            await self.status_sink.publish_again()
        elif error.kind is ErrorKind.BUDGET and self.budget_usd > budget:
            pass
        elif error.kind in NEEDS_THE_USER and not controls.finishing:
            has_worked = notebook.planned if isinstance(step, ModelStep) else notebook.search_worked
            self.pause_or_fail(Problem.of(error), has_worked=has_worked)
        else:
            notebook.out_of_tokens |= error.kind is ErrorKind.TOKENS
            if error.kind is ErrorKind.BUDGET:
                notebook.capped_at = budget
            raise error
