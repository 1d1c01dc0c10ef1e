"""A model's verdict on an answer. Each goes through a ledger, so it is capped and paid once."""

import asyncio
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import select

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal
from doggedly.core.report import Report
from doggedly.core.spec import RunSpec
from doggedly.evals.outcomes import Verdict
from doggedly.evals.own_ledger import OwnLedger, spent_by
from doggedly.evals.scores import findings
from doggedly.evals.suites import Case
from doggedly.evals.total_budget import TotalBudget
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.store.tables import run_tables
from doggedly.tools.model_client import ModelRequest

VERDICT_CAP_USD = 0.15

_ATTEMPTS = 3
_PASSING = (ErrorKind.THROTTLED, ErrorKind.UNAVAILABLE)
_OF_ONE_CASE = (ErrorKind.UNREADABLE, ErrorKind.DECLINED, ErrorKind.TOO_LARGE, ErrorKind.BUDGET)


class Grade(BaseModel):
    reason: str = ""
    verdict: Verdict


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
        request = ModelRequest("judge", Grade, lambda _: variables, 0, 600, for_report=True)
        verdict = await self._ask(spec, request)
        self._total_budget.settle(account, await self.ledger.spent(account))
        return verdict

    async def _ask(self, spec: RunSpec, request: ModelRequest[Grade]) -> Verdict | None:
        """No workflow stands behind a verdict, so it is retried here."""
        for attempt in range(_ATTEMPTS):
            await asyncio.sleep(attempt)
            try:
                return (await self.ledger.models.ask(spec, request)).value.verdict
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
        return {account: spent_by(connection, account) for account in accounts}
