"""Starting a run: once only, even if the request is repeated or its first caller died."""

import asyncio
import hashlib

from doggedly.binding import prices_for
from doggedly.client import intake
from doggedly.client.caller_limits import CallerLimits
from doggedly.client.gateway import TemporalGateway
from doggedly.core.goal import Goal
from doggedly.core.run.steps import StartOptions
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.store.runs import bindings, runs, statuses


class RunStarter:
    def __init__(
        self, settings: Settings, database: Database, gateway: TemporalGateway, limits: CallerLimits
    ) -> None:
        self._settings, self._database, self._gateway = settings, database, gateway
        self._limits = limits

    async def start(
        self, goal: Goal, id: str | None, on_indexing: intake.OnIndexing | None, key: str | None
    ) -> str:
        """Checks the goal, stores the run and starts its workflow. Returns the run's id."""
        idempotency = earlier = None
        if key:
            idempotency = runs.IdempotencyKey(_hash(key), _hash(f"{id} {goal.model_dump_json()}"))
            earlier = await self._database.query(runs.run_with_key, idempotency)
        if earlier:
            has_begun = await self._database.query(runs.has_begun, earlier)
            if has_begun:
                return earlier

        if goal.follows:
            await self._database.query(statuses.load_status, goal.follows)  # raises if unknown
        run_id, goal = intake.run_id_for(goal, id), self._limits.admit(goal)
        goal = await asyncio.to_thread(intake.checked_goal, self._settings, goal)
        await asyncio.to_thread(intake.check_tools, self._settings, goal)
        binding = intake.binding_for(self._settings, goal)
        prices = binding and prices_for(self._settings, binding)
        if not earlier:
            await self._database.query(runs.require_unused, run_id)
        corpus_id = await intake.index_files(self._database, goal.sources, on_indexing)

        await self._gateway.connect(adopt_settings=True)
        earlier = await self._database.transact(runs.announce_run, run_id, goal, idempotency)
        if binding and prices:
            # Here, as another command may replace the worker before that has seen the run.
            await self._database.transact(bindings.save_binding, earlier or run_id, binding, prices)

        options = StartOptions(corpus_id=corpus_id, announced=True)
        if earlier:
            # Its first caller may have died before Temporal heard of it.
            await self._gateway.start(earlier, goal, options)
            return earlier
        started = False
        try:
            started = await self._gateway.start(run_id, goal, options)
            # A repeat of this request may have been the quicker to start this very run.
            started = started or (idempotency is not None and id is None)
        finally:
            if not started:
                await self._database.transact(runs.withdraw_run, run_id)
        if not started:
            raise runs.id_in_use(run_id)
        return run_id


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
