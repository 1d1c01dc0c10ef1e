"""Remember: keeps a finished run's checked facts, its pages, and what its choices yielded."""

from datetime import UTC, datetime

from sqlalchemy import Connection

from doggedly.activities.outgoing import private_origins
from doggedly.activities.services import Services
from doggedly.core.memory.reuse import goal_digest, goal_kind
from doggedly.core.run.steps import RememberStep, Result
from doggedly.core.run.working_memory import WorkingMemory, one_for_each_quote
from doggedly.core.scope import Scope
from doggedly.memory import episodic, procedural
from doggedly.memory.semantic.facts import NewFact
from doggedly.reports.wording import counted
from doggedly.search.registry import backend_named
from doggedly.store.runs import evidence
from doggedly.store.runs.bans import withheld_from
from doggedly.store.runs.bindings import load_run_settings
from doggedly.store.runs.privacy import private_origin
from doggedly.store.runs.reports import load_report


async def remember(services: Services, step: RememberStep) -> Result:
    database = services.database
    memory = await database.query(evidence.load_working_memory, step, checked=True)
    withheld = await database.query(withheld_from, step.run_id)
    new = [
        NewFact(
            snapshot_id=snapshot.id,
            url=snapshot.url,
            private=fact.source in memory.private,
            checked_at=snapshot.fetched_at,
            **fact.model_dump(include=set(NewFact.model_fields)),
        )
        for fact in one_for_each_quote(memory.facts)
        if (snapshot := memory.sources[fact.source]).id not in withheld
    ]
    await services.semantic_memory.remember(memory.spec.goal.collection, step.run_id, new)
    run = await database.query(load_run_settings, services.settings, step.run_id)
    paid = (n for n in memory.spec.backends if backend_named(run.settings, n).is_paid(run.settings))
    prices = {name: run.prices.search(name) for name in paid}
    await database.transact(_keep_episode, memory, step, prices)
    return Result(note=counted(len(new), "fact"))


def _keep_episode(
    connection: Connection, memory: WorkingMemory, step: RememberStep, prices: dict[str, float]
) -> None:
    spec, context, report = memory.spec, memory.brief, load_report(connection, step.run_id)
    if report is None or withheld_from(connection, step.run_id):
        return
    goal, now = spec.goal, datetime.now(UTC)
    steered = bool(context.directions or context.banned)
    # A run that was steered, or lost some of its research, is not what its goal alone would give.
    repeatable = not (steered or step.flawed)
    episode = episodic.Episode(
        run_id=spec.id,
        collection=goal.collection,
        question=goal.question,
        digest=goal_digest(spec, context.corpus_ids) if repeatable else "",
        kind=goal_kind(goal.question),
        private=bool(context.corpus_ids or private_origins(connection, spec.id, ())),
        particular=steered or bool(goal.constraints) or goal.scope(()) != Scope(),
        status=report.status,
        stop_reason=report.stop_reason,
        queries=tuple(memory.queries),
        brief=context,
        searched_at=step.searched_at or now,
    )
    episodic.save_episode(connection, episode)
    procedural.save_yields(
        connection, spec.id, procedural.yields_of(report, memory.actions, prices)
    )
    fetched = (memory.sources.get(number) for number in step.fetched)
    public = (source for source in fetched if source and not private_origin(connection, source))
    episodic.note_pages(connection, goal.collection, ((source, now) for source in public))
