"""Takes each case through a whole run for each variant, several at once."""

import asyncio
import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from doggedly.client import Client, DoggedlyError, ErrorKind, Goal, Settings, Status
from doggedly.evals.folder import Folder
from doggedly.evals.judge import Judge
from doggedly.evals.outcomes import Outcome, load_outcome
from doggedly.evals.suites import Case
from doggedly.evals.total_budget import TotalBudget
from doggedly.local.stack import worker_problem
from doggedly.store.database import Database

# Over all runs together. `Client.watch` looks so often that it would take the processor from them.
_POLLS_A_SECOND = 4
# Every other run would meet these too.
_FATAL = (ErrorKind.CREDENTIALS, ErrorKind.UNKNOWN_MODEL, ErrorKind.USAGE)
_TOOLS = ("search", "fetch")


@dataclass
class Runner:
    """`outcomes` starts with those of earlier commands, and gains each new one."""

    client: Client
    database: Database
    settings: Settings
    folder: Folder
    total_budget: TotalBudget
    judge: Judge | None
    offline: bool

    def __post_init__(self) -> None:
        self._inherited: dict[str, Status] = {}
        self._under_way: set[str] = set()
        self.outcomes = self.folder.outcomes()

    async def run(
        self,
        cases: Sequence[Case],
        variants: Mapping[str, Goal],
        parallel: int,
        on_done: Callable[[], None],
    ) -> None:
        await self._inherit()
        # Case by case, so that an evaluation that is cut short still has pairs.
        jobs = [(name, case) for case in cases for name in variants]
        # Open runs first: each holds its cap of the total budget until it ends.
        jobs.sort(key=lambda job: not self._is_open(*job))

        async def work(waiting: Iterable[tuple[str, Case]]) -> None:
            for name, case in waiting:
                await self._evaluate(name, variants[name], case)
                on_done()

        waiting = iter(jobs)
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(parallel, len(jobs))):
                    group.create_task(work(waiting))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            await asyncio.gather(*map(self._pause, self._under_way))

    async def _pause(self, run_id: str) -> None:
        """Or the wait for the next command would count as the run's working time."""
        with suppress(DoggedlyError):
            await self.client.pause(run_id)

    async def _inherit(self) -> None:
        for status in await self.client.runs(sys.maxsize):
            self._inherited[status.id] = status
            cap = (status.budget_usd or 0) if status.is_open else 0
            self.total_budget.inherit(status.id, status.usage.cost_usd, cap)

    def _is_open(self, variant: str, case: Case) -> bool:
        for run_id in _run_ids(variant, case):
            if run_id not in self._inherited or self._inherited[run_id].is_open:
                break
        return run_id in self._inherited

    async def _evaluate(self, variant: str, goal: Goal, case: Case) -> None:
        outcome = self.outcomes.get((variant, case.id))
        if outcome is None or outcome.report is None:
            if (outcome := await self._research(variant, goal, case)) is None:
                return
            self._record(outcome)
        if self.judge and case.accepted and not outcome.verdict:
            report = outcome.report
            verdict = await self.judge.verdict(case, report) if report else "not_attempted"
            self._record(outcome.model_copy(update={"verdict": verdict}))

    async def _research(self, variant: str, goal: Goal, case: Case) -> Outcome | None:
        """None if the total budget has no room for the run."""
        goal = goal.model_copy(update={"question": case.question})
        for run_id in _run_ids(variant, case):
            if run_id not in self._inherited:
                break
            if outcome := await self._take_over(variant, goal, case, self._inherited[run_id]):
                return outcome
        if not await self.total_budget.hold(run_id, most_cost(goal, offline=self.offline)):
            return None
        status = await self._ended(await self._start(goal, run_id))
        if status.problem and status.problem.kind in _FATAL:
            raise status.problem.as_error()
        return await self._outcome(variant, case, status)

    async def _start(self, goal: Goal, run_id: str) -> Status:
        """Not to be cut short: Temporal could be left with a run that is listed nowhere."""
        self._under_way.add(run_id)
        starting = asyncio.create_task(self.client.start(goal, id=run_id))
        try:
            return await asyncio.shield(starting)
        finally:
            await asyncio.wait([starting])

    async def _take_over(
        self, variant: str, goal: Goal, case: Case, status: Status
    ) -> Outcome | None:
        """The outcome of an earlier command's run, or None if it has to be made again."""
        interrupted = status.is_open
        if interrupted:
            await self.total_budget.hold(status.id, goal.budget)
            self._under_way.add(status.id)
            if status.state == "paused":
                # The offline web may have had to take another port.
                status = await self.client.resume(status.id, move=self.offline)
            status = await self._ended(status)
        if status.state != "finished":
            return None
        outcome = await self._outcome(variant, case, status)
        # The offline web dies with a command that is killed, while its runs go on.
        if self.offline and any(s.failed and s.activity in _TOOLS for s in outcome.trace):
            return None
        return outcome.model_copy(update={"seconds": None}) if interrupted else outcome

    async def _ended(self, status: Status) -> Status:
        while status.is_open:
            await asyncio.sleep(len(self._under_way) / _POLLS_A_SECOND)
            status = await self.client.status(status.id)
            if status.is_open and status.problem:
                raise status.problem.as_error()
            if problem := worker_problem(self.settings):
                cause = f"The worker keeps stopping: {problem}"
                raise DoggedlyError(ErrorKind.INTERNAL, cause, f"See {self.settings.log_folder}.")
        self._under_way.remove(status.id)
        self.total_budget.settle(status.id, status.usage.cost_usd)
        return status

    async def _outcome(self, variant: str, case: Case, status: Status) -> Outcome:
        report = await self.client.report(status.id) if status.state == "finished" else None
        return await self.database.query(load_outcome, variant, case.id, status, report)

    def _record(self, outcome: Outcome) -> None:
        self.folder.record(outcome)
        self.outcomes[outcome.variant, outcome.case_id] = outcome


def most_cost(goal: Goal, *, offline: bool) -> float:
    return 0 if offline and goal.model == "none" else goal.budget


def _run_ids(variant: str, case: Case) -> Iterator[str]:
    """One for each attempt."""
    digest = hashlib.sha256(f"{variant}\n{case.id}".encode()).hexdigest()[:16]
    return (f"eval-{digest}-{attempt}" for attempt in count(1))
