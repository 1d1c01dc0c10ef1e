"""Plan, reason and reflect: with the model, or by the rules."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from doggedly.activities.services import Services
from doggedly.core.extractive.rules import choose_by_rules, plan_by_rules, reflect_by_rules
from doggedly.core.run.steps import (
    Decision,
    ModelStep,
    PlanStep,
    PromptContext,
    ReasonStep,
    ReflectStep,
)
from doggedly.core.run.working_memory import WorkingMemory, aims_of
from doggedly.core.spec import RunSpec, backends_of
from doggedly.core.text.terms import terms
from doggedly.store.runs.evidence import load_working_memory
from doggedly.tools.planner import Planner


async def plan(services: Services, step: PlanStep) -> Decision:
    memory = await working_memory(services, step)
    if step.use_model:
        return await _by_model(services, memory, lambda planner: planner.plan(step))
    return await asyncio.to_thread(plan_by_rules, memory)


async def reason(services: Services, step: ReasonStep) -> Decision:
    memory = await working_memory(services, step)
    if step.use_model:
        return await _by_model(services, memory, lambda planner: planner.reason(step))
    return await asyncio.to_thread(choose_by_rules, memory, may_stop=step.may_stop)


async def reflect(services: Services, step: ReflectStep) -> Decision:
    memory = await working_memory(services, step)
    if step.use_model:
        return await _by_model(services, memory, lambda planner: planner.reflect(step))
    return await asyncio.to_thread(reflect_by_rules, memory)


async def working_memory(
    services: Services, step: ModelStep, *, checked: bool = False
) -> WorkingMemory:
    memory = await services.database.query(load_working_memory, step, checked=checked)
    return replace(memory, rarity=await rarity(services, memory.spec, step.brief))


async def rarity(services: Services, spec: RunSpec, context: PromptContext) -> dict[str, float]:
    """How rare the goal's words are in the user's first set of files, if there is one."""
    if not context.corpus_ids:
        return {}
    wanted = terms(" ".join(aims_of(spec, context)))
    return await asyncio.to_thread(services.library.rarity, context.corpus_ids[-1], wanted)


async def _by_model(
    services: Services, memory: WorkingMemory, decide: Callable[[Planner], Awaitable[Decision]]
) -> Decision:
    spec, corpus_ids = memory.spec, memory.brief.corpus_ids
    names = (*backends_of(spec, corpus_ids), *spec.optional_backends)
    backends = await services.search.describe(spec.id, names)
    offers = await services.toolbox.offers(spec, corpus_ids)
    decision = await decide(Planner(services.models, memory, backends, offers.tools))
    return decision.model_copy(update={"gaps": (*offers.gaps, *decision.gaps)})
