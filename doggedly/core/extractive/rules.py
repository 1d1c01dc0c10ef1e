"""What to do next when there is no model, or it has failed."""

from doggedly.core.extractive.answers import is_settled, rank_facts
from doggedly.core.extractive.comparison import comparison_in, filled_cells, searches_for_cells
from doggedly.core.extractive.leads import SAME_THING, find_leads, subject_sources, worth_reading
from doggedly.core.extractive.question import with_plain_question
from doggedly.core.extractive.quoting import compose
from doggedly.core.extractive.second_source import search_for_second
from doggedly.core.plan import Batch, Plan, Read, Search, SubQuestion
from doggedly.core.run.steps import Decision
from doggedly.core.run.working_memory import WorkingMemory, forbids, repeats
from doggedly.core.text.names import subjects_of, title_match, without_tail
from doggedly.core.text.terms import keywords, listed_things, terms

MOST_SUBJECTS = 5
LEADS_PER_ROUND = 3
MENTIONED_PER_ROUND = 1
ROUNDS_OF_LEADS = 2
LEAST_PROMISE = 0.2


def plan_by_rules(memory: WorkingMemory) -> Decision:
    """Search for the question, for what it names or lists, and for each criterion and direction."""
    memory = with_plain_question(memory.focused())
    goal, take = memory.spec.goal, memory.spec.effort.hits_per_search
    topic = keywords(goal.question)
    names = subjects_of(goal.question)[:MOST_SUBJECTS]
    things = listed_things(goal.question)[:MOST_SUBJECTS]
    if comparison := None if memory.brief.focus else comparison_in(goal):
        plan = tuple(SubQuestion(number=n, text=t) for n, t in enumerate(comparison.things, 1))
        queries = [*reversed(memory.directions), *comparison.things]
        batch = Batch(searches=tuple(Search(query=query, take=2) for query in queries))
        return Decision(plan=plan, comparison=comparison, batch=batch, note="a comparison")
    aims = [*goal.criteria, *(text for text in goal.constraints if not forbids(text))]
    searches = [
        *(Search(query=text, take=take) for text in reversed(memory.directions)),
        Search(query=goal.question, take=take if names or things else take + 2),
        *(Search(query=name, name=name, take=1) for name in [*names, *things]),
        *(Search(query=f"{keywords(text)} {topic}", take=take) for text in aims),
    ]
    texts = dict.fromkeys([goal.question, *goal.criteria, *memory.directions])
    plan = tuple(SubQuestion(number=number, text=text) for number, text in enumerate(texts, 1))
    return Decision(plan=plan, batch=new_searches(searches, memory), note="planned by rules")


def choose_by_rules(memory: WorkingMemory, *, may_stop: bool = True) -> Decision:
    """Chooses the next step: follow leads, stop, read unread hits, or search for what is unmet."""
    memory = with_plain_question(memory.focused())
    if cells := searches_for_cells(memory):
        return Decision(
            plan=memory.brief.plan, batch=Batch(searches=tuple(cells)), note="empty cells"
        )
    if memory.brief.comparison and filled_cells(memory):
        return Decision(plan=memory.brief.plan, done=True, note="every cell was looked for")
    draft = compose(memory)
    wanted = [c.text for c in draft.criteria if c.kind == "criterion" and not c.met]
    wanted += [] if draft.answer else [memory.spec.goal.question]
    plan = _marked(memory.brief.plan, wanted, memory)
    rounds = len({entry.iteration for entry in memory.actions})
    settled = is_settled(rank_facts(memory, memory.spec.goal.question))
    if rounds <= ROUNDS_OF_LEADS and not settled and (batch := _follow_leads(memory)):
        return Decision(plan=plan, batch=batch, note="following leads")
    if may_stop and not wanted:
        second = search_for_second(memory, draft.answer_fact_ids)
        note = "looking for a second source" if second else "enough facts"
        return Decision(plan=plan, batch=second, done=True, note=note)
    take = memory.spec.effort.hits_per_search
    reads = tuple(Read(url=hit.url, query=query) for hit, query in memory.unread_hits[:take])
    batch = Batch(reads=reads) if rounds <= ROUNDS_OF_LEADS + 1 else Batch()
    batch = batch or new_searches(
        [Search(query=_in_context(t, memory), take=take) for t in wanted], memory
    )
    done = not (wanted or batch)
    return Decision(plan=plan, batch=batch, done=done, note=f"{len(wanted)} still unmet")


def reflect_by_rules(memory: WorkingMemory) -> Decision:
    """Judges progress by the criteria met, and doubts the sources that gave no fact."""
    decision = choose_by_rules(memory)
    if decision.done and decision.batch:
        # A reflection's verdict ends the run at once, so the last search is left to reasoning.
        decision = Decision(plan=decision.plan)
    barren = memory.sources.keys() - {fact.source for fact in memory.facts}
    note = f"{len(memory.facts)} facts; {len(barren)} of {len(memory.sources)} sources gave none"
    return decision.model_copy(update={"note": note, "doubted": tuple(sorted(barren))})


def new_searches(searches: list[Search], memory: WorkingMemory) -> Batch:
    """Drops the searches that repeat an earlier query, or each other."""
    kept: list[Search] = []
    for search in searches:
        if not repeats(search.query, [*memory.queries, *(other.query for other in kept)]):
            kept.append(search)
    return Batch(searches=tuple(kept))


def _follow_leads(memory: WorkingMemory) -> Batch:
    """Look the best names up, and ask what is left of the question about the very best."""
    question = memory.spec.goal.question
    unread = (lead for lead in find_leads(memory) if not lead.source)
    promising = (lead for lead in unread if lead.promise >= LEAST_PROMISE)
    leads = [lead for lead in promising if not repeats(lead.name, memory.queries)][:LEADS_PER_ROUND]
    found_by = dict(memory.unread_hits)
    reads, searches = [], []
    for lead in leads:
        hits = worth_reading(list(found_by), lead.name)
        if hits and title_match(lead.name, hits[0].title) >= SAME_THING:
            reads.append(Read(url=hits[0].url, query=found_by[hits[0]]))
        else:
            searches.append(Search(query=lead.name, name=lead.name, take=1))
    for lead in leads[:1]:
        known = {*terms(lead.fact.quote), *terms(memory.sources[lead.fact.source].document.title)}
        rest = [word for word in keywords(question).split() if not known.issuperset(terms(word))]
        searches.append(Search(query=" ".join([lead.name, *rest]), take=1))
    reads += _mentioned_hits(memory)[:MENTIONED_PER_ROUND]
    return new_searches(searches, memory) + Batch(reads=tuple(dict.fromkeys(reads)))


def _mentioned_hits(memory: WorkingMemory) -> list[Read]:
    """Unread hits about something that the pages on the question's subjects mention."""
    subjects = subject_sources(memory) or set(memory.sources)
    said = " ".join(fact.quote for fact in memory.facts if fact.source in subjects)
    return [
        Read(url=hit.url, query=query)
        for hit, query in memory.unread_hits
        if len(name := without_tail(hit.title)) > 3
        and name in said
        and name.casefold() not in memory.spec.goal.question.casefold()
    ]


def _in_context(text: str, memory: WorkingMemory) -> str:
    """A follow-up that names nothing is about what the earlier question was."""
    earlier = memory.brief.earlier_question
    subjects = [] if subjects_of(text) else subjects_of(earlier) or [keywords(earlier)]
    return " ".join([keywords(text), *subjects]).strip()


def _marked(plan: Plan, wanted: list[str], memory: WorkingMemory) -> Plan:
    judged = {memory.spec.goal.question, *memory.spec.goal.criteria}
    return tuple(
        item.model_copy(update={"state": "open" if item.text in wanted else "answered"})
        if item.text in judged
        else item
        for item in plan
    )
