"""A model's verdict on an answer. Each goes through a ledger, so it is capped and paid once."""

import asyncio
from contextlib import closing
from datetime import date
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import Connection, select

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal
from doggedly.core.report import Report
from doggedly.core.spec import RunSpec, limits_for
from doggedly.evals.outcomes import Verdict
from doggedly.evals.scores import findings
from doggedly.evals.suites import Case
from doggedly.evals.total_budget import TotalBudget
from doggedly.settings import Settings
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.billing.spending import load_spend
from doggedly.store.database import Database
from doggedly.store.runs import runs
from doggedly.store.tables import run_tables
from doggedly.tools.model_client import ModelClient, ModelRequest

VERDICT_CAP_USD = 0.15

_ATTEMPTS = 3
_DRAIN_SECONDS = 8
_PASSING = (ErrorKind.THROTTLED, ErrorKind.UNAVAILABLE)
_OF_ONE_CASE = (ErrorKind.UNREADABLE, ErrorKind.DECLINED, ErrorKind.TOO_LARGE, ErrorKind.BUDGET)


class Grade(BaseModel):
    reason: str = ""
    verdict: Verdict


class OwnLedger:
    """Lets a model be asked outside any run. Each account is capped as a run would be."""

    def __init__(self, settings: Settings, file: Path) -> None:
        self._database = Database(f"sqlite:///{file}")
        self._paid_calls = PaidCalls(self._database)
        self.models = ModelClient(settings, self._database, self._paid_calls)

    async def open_account(self, id: str, goal: Goal, model: str) -> RunSpec:
        limits = limits_for(goal, 1, 0)
        spec = RunSpec(
            id=id,
            goal=goal,
            today=date.today(),
            limits=limits,
            strong_model=model,
            fast_model=model,
        )
        await self._database.transact(_open_account, spec)
        return spec

    async def spent(self, account: str) -> float:
        return await self._database.query(_spent, account)

    async def aclose(self) -> None:
        await self._paid_calls.drain(_DRAIN_SECONDS)
        await self.models.close()
        self._database.close()


class Judge:
    """Each verdict has an account in a ledger of the judge's own, named after the run."""

    def __init__(self, settings: Settings, model: str, total_budget: TotalBudget) -> None:
        self._model, self._total_budget = model, total_budget
        self._prompts = {"judge.md": Path(__file__).with_suffix(".md").read_text(encoding="utf-8")}
        self.ledger = OwnLedger(settings, ledger_file(settings))

    async def verdict(self, case: Case, report: Report) -> Verdict | None:
        """Grades the answer. None if the total budget has no room, or the model gave no grade."""
        account = f"{report.id}-verdict"
        if not await self._total_budget.hold(account, VERDICT_CAP_USD):
            return None
        goal = Goal(question=case.question, budget=VERDICT_CAP_USD, prompts=self._prompts)
        spec = await self.ledger.open_account(account, goal, self._model)
        reply = "\n\n".join(filter(None, (report.answer, findings(report)))) or "(no answer)"
        variables = {"question": case.question, "accepted": case.accepted, "reply": reply}
        request = ModelRequest("judge", Grade, lambda _: variables, 0, 1000, for_report=True)
        verdict = await self._ask(spec, request)
        self._total_budget.settle(account, await self.ledger.spent(account))
        return verdict

    async def _ask(self, spec: RunSpec, request: ModelRequest[Grade]) -> Verdict | None:
        """No workflow stands behind a verdict, so it is retried here."""
        for attempt in range(_ATTEMPTS):
            await asyncio.sleep(attempt)
            try:
                return (await self.ledger.models.ask(spec, request))[0].verdict
            except DoggedlyError as error:
                if error.kind in _OF_ONE_CASE:
                    break
                if error.kind not in _PASSING:
                    raise
        return None


def ledger_file(settings: Settings) -> Path:
    return settings.doggedly_home / "judge.db"


def earlier_spend(settings: Settings) -> dict[str, float]:
    """What each verdict of earlier commands cost."""
    if not ledger_file(settings).exists():
        return {}
    url = f"sqlite:///{ledger_file(settings)}"
    with closing(Database(url)) as database, database.read() as connection:
        accounts = connection.scalars(select(run_tables.runs.c.id)).all()
        return {account: _spent(connection, account) for account in accounts}


def _open_account(connection: Connection, spec: RunSpec) -> None:
    if not connection.scalar(select(run_tables.runs.c.id).where(run_tables.runs.c.id == spec.id)):
        runs.announce_run(connection, spec.id, spec.goal)
        runs.save_spec(connection, spec)


def _spent(connection: Connection, account: str) -> float:
    return sum(line.cost_usd for line in load_spend(connection, account, in_flight=True))
