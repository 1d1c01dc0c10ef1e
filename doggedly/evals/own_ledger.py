"""Model calls that belong to no run, capped and paid once like those that do."""

from datetime import date
from pathlib import Path

from sqlalchemy import Connection, select

from doggedly.core.goal import Goal
from doggedly.core.spec import RunSpec, limits_for
from doggedly.settings import Settings
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.billing.spending import load_spend
from doggedly.store.database import Database
from doggedly.store.runs import runs
from doggedly.store.tables import run_tables
from doggedly.tools.model_client import ModelClient

_DRAIN_SECONDS = 8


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
        return await self._database.query(spent_by, account)

    async def aclose(self) -> None:
        await self._paid_calls.drain(_DRAIN_SECONDS)
        await self.models.close()
        self._database.close()


def _open_account(connection: Connection, spec: RunSpec) -> None:
    if not connection.scalar(select(run_tables.runs.c.id).where(run_tables.runs.c.id == spec.id)):
        runs.announce_run(connection, spec.id, spec.goal)
        runs.save_spec(connection, spec)


def spent_by(connection: Connection, account: str) -> float:
    return sum(line.cost_usd for line in load_spend(connection, account, in_flight=True))
