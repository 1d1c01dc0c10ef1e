"""Consolidate: merges, links and supersedes what a run has added to memory, and draws its graph."""

import asyncio
from collections import Counter

import structlog
from pydantic import BaseModel

from doggedly.activities.services import Services
from doggedly.core.errors import DoggedlyError
from doggedly.core.run.steps import ConsolidateStep, Result
from doggedly.core.spec import RunSpec
from doggedly.memory import consolidation
from doggedly.memory.consolidation import FactPair
from doggedly.memory.graph import draw_graph
from doggedly.store.runs.runs import load_spec
from doggedly.tools.model_client import ModelRequest

_MOST_PAIRS = 20
_MODEL_SECONDS = 10

log = structlog.get_logger()


class Duplicates(BaseModel):
    same: list[int]


async def consolidate(services: Services, step: ConsolidateStep) -> Result:
    database = services.database
    ids = await database.query(consolidation.found_by, step.run_id)
    if not ids:
        return Result(note="nothing new")
    await database.transact(draw_graph, ids)
    await database.transact(consolidation.revive, ids)
    pairs = await database.query(consolidation.compare, ids)
    spec = await database.query(load_spec, step.run_id)
    # Two wordings that one run kept side by side are not worth paying for.
    unsure = [pair for pair in pairs if pair.verdict == "unsure" and pair.old.id not in ids]
    # Another run may have read a private file with a model that stays on the user's machine.
    ours = {pair.new.url for pair in pairs}
    unsure = [pair for pair in unsure if not pair.old.private or pair.old.url in ours]
    if unsure and step.use_model and spec.fast_model:
        pairs += await _merged_by_model(services, spec, unsure[:_MOST_PAIRS])
    await database.transact(consolidation.link, pairs)
    counts = Counter(pair.verdict for pair in pairs if pair.verdict != "unsure")
    return Result(note=", ".join(f"{verdict}: {n}" for verdict, n in counts.items()) or "no links")


async def _merged_by_model(
    services: Services, spec: RunSpec, pairs: list[FactPair]
) -> list[FactPair]:
    """Without an answer both facts are kept, which loses nothing."""
    request = ModelRequest(
        "consolidate",
        Duplicates,
        lambda _: {"pairs": pairs},
        characters=0,
        max_tokens=200,
        strong=False,
        # The report is written, so nothing needs holding back for it.
        for_report=True,
    )
    try:
        async with asyncio.timeout(_MODEL_SECONDS):
            reply = (await services.models.ask(spec, request)).value
    except (DoggedlyError, TimeoutError) as error:
        log.warning("duplicates left to the rules", cause=str(error) or "no reply in time")
        return []
    same = (pair for number, pair in enumerate(pairs, 1) if number in reply.same)
    return [pair._replace(verdict="duplicates") for pair in same]
