"""Starting a run."""

import asyncio
import hashlib
from collections.abc import Mapping

from doggedly.binding import prices_for
from doggedly.client import intake
from doggedly.client.results import Results
from doggedly.core.goal import Goal, parse_goal
from doggedly.core.run.steps import StartOptions
from doggedly.core.status import Status
from doggedly.store.runs import bindings, runs


class Starting(Results):
    async def start(
        self,
        goal: Goal | str | Mapping[str, object],
        *,
        id: str | None = None,
        on_indexing: intake.OnIndexing | None = None,
        idempotency_key: str | None = None,
    ) -> Status:
        """`on_indexing(done, total)` is called from another thread while files are read.

        The same request with the same `idempotency_key` returns the run that it first started.
        """
        goal = goal if isinstance(goal, Goal) else parse_goal(goal)
        idempotency = earlier = None
        if idempotency_key:
            idempotency = runs.IdempotencyKey(
                _hash(idempotency_key), _hash(f"{id} {goal.model_dump_json()}")
            )
            earlier = await self._database.query(runs.run_with_key, idempotency)
        if earlier:
            has_begun = await self._database.query(runs.has_begun, earlier)
            if has_begun:
                return await self._statuses.stored(earlier)
        if goal.follows:
            await self._statuses.stored(goal.follows)
        run_id, goal = intake.run_id_for(goal, id), self._limits.admit(goal)
        goal = await asyncio.to_thread(intake.checked_goal, self._settings, goal)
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
            return await self._statuses.stored(earlier)
        started = False
        try:
            started = await self._gateway.start(run_id, goal, options)
            # A twin request may have been the quicker to start this very run.
            started = started or (idempotency is not None and id is None)
        finally:
            if not started:
                await self._database.transact(runs.withdraw_run, run_id)
        if not started:
            raise runs.id_in_use(run_id)
        return await self._statuses.stored(run_id)

    async def ask(
        self,
        id: str,
        question: str,
        *,
        budget: float | None = None,
        idempotency_key: str | None = None,
    ) -> Status:
        """Starts a follow-up, with that run's evidence and options but not its criteria."""
        await self.report(id)
        earlier = await self._database.query(runs.load_goal, id)
        options = earlier.model_dump(exclude={"criteria", "review_plan"}, exclude_defaults=True)
        cap = self._limits.lowered(earlier.budget) if budget is None else budget
        goal = options | {"question": question, "follows": id, "budget": cap}
        return await self.start(goal, idempotency_key=idempotency_key)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
