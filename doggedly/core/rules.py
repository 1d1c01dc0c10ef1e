"""What to do next when there is no model, or it has failed."""

from doggedly.core.extractive import compose
from doggedly.core.plan import Batch, Plan, Read, Search, SubQuestion
from doggedly.core.steps import Decision
from doggedly.core.terms import keywords
from doggedly.core.working_memory import WorkingMemory, forbids, repeats


def plan_by_rules(memory: WorkingMemory) -> Decision:
    """One sub-question and one search for the question, each criterion and each direction."""
    goal, take = memory.spec.goal, memory.spec.effort.hits_per_search
    topic = keywords(goal.question)
    aims = [goal.question, *goal.criteria, *memory.directions]
    queries = [
        *reversed(memory.directions),
        goal.question,
        *(f"{keywords(text)} {topic}" for text in goal.criteria),
        *(f"{topic} {keywords(text)}" for text in goal.constraints if not forbids(text)),
    ]
    plan = tuple(SubQuestion(number=number, text=aim) for number, aim in enumerate(aims, 1))
    searches = [Search(query=query, take=take + (query == goal.question) * 2) for query in queries]
    return Decision(plan=plan, batch=new_searches(searches, memory), note="planned by rules")


def choose_by_rules(memory: WorkingMemory) -> Decision:
    """Enough facts, stop; unread hits, fetch; otherwise search for what is still unmet."""
    draft = compose(memory)
    wanted = [c.text for c in draft.criteria if not (c.met or forbids(c.text))]
    wanted += [] if draft.answer else [memory.spec.goal.question]
    plan = _marked(memory.brief.plan, wanted, memory)
    if not wanted:
        return Decision(plan=plan, done=True, note="enough facts")
    take = memory.spec.effort.hits_per_search
    reads = tuple(Read(url=hit.url, query=query) for hit, query in memory.unread_hits[:take])
    batch = Batch(reads=reads) or new_searches(
        [Search(query=keywords(text), take=take) for text in wanted], memory
    )
    return Decision(plan=plan, batch=batch, note=f"{len(wanted)} still unmet")


def reflect_by_rules(memory: WorkingMemory) -> Decision:
    """Judges progress by the criteria met, and doubts the sources that gave no fact."""
    decision = choose_by_rules(memory)
    barren = memory.sources.keys() - {fact.source for fact in memory.facts}
    note = f"{len(memory.facts)} facts; {len(barren)} of {len(memory.sources)} sources gave none"
    return decision.model_copy(update={"note": note, "doubted": tuple(sorted(barren))})


def new_searches(searches: list[Search], memory: WorkingMemory) -> Batch:
    """Without those that repeat an earlier query, or each other."""
    kept: list[Search] = []
    for search in searches:
        if not repeats(search.query, [*memory.queries, *(other.query for other in kept)]):
            kept.append(search)
    return Batch(searches=tuple(kept))


def _marked(plan: Plan, wanted: list[str], memory: WorkingMemory) -> Plan:
    judged = {memory.spec.goal.question, *memory.spec.goal.criteria}
    return tuple(
        item.model_copy(update={"state": "open" if item.text in wanted else "answered"})
        if item.text in judged
        else item
        for item in plan
    )
