"""Plans, reasons and reflects with a model, and holds its choices to the rules."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence

from doggedly.core.claims import invented
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.extractive.answers import rank_facts
from doggedly.core.extractive.comparison import searches_for_cells
from doggedly.core.extractive.rules import choose_by_rules, new_searches, plan_by_rules
from doggedly.core.extractive.second_source import search_for_second
from doggedly.core.plan import (
    MOST_SUB_QUESTIONS,
    Batch,
    Comparison,
    Lead,
    Plan,
    Read,
    Reread,
    Search,
    SubQuestion,
    ToolCall,
    ToolOffer,
)
from doggedly.core.run.steps import Decision, DecisionStep, PlanStep, ReasonStep, ReflectStep
from doggedly.core.run.working_memory import Fact, JournalEntry, WorkingMemory, facts_within
from doggedly.core.sources.links import Pointer, links_worth_following
from doggedly.core.text.terms import terms
from doggedly.reports.wording import counted
from doggedly.tools.decisions import Branch, Call, GoingBack, NextStep, Query, ResearchPlan, Review
from doggedly.tools.model_client import ModelClient, ModelRequest, Shape

# A reflection follows a reasoning step that has just been through the facts.
_EVIDENCE, _EVIDENCE_TO_REFLECT = 24_000, 14_000
_HITS_SHOWN, _LINKS_SHOWN = 12, 16
_ACTIONS_SHOWN, _CALLS_SHOWN = 5, 12
_LONGEST_TEXT, _LONGEST_LEAD, _LONGEST_CLAIM = 400, 200, 700
_MOST_LATER_LEADS = 8
_MOST_PARTS_WITH_A_KEY_CLAIM = 3


class Planner:
    """Decides with a model. `backends` maps each backend's name to its description."""

    def __init__(
        self,
        models: ModelClient,
        memory: WorkingMemory,
        backends: Mapping[str, str],
        tools: Sequence[ToolOffer] = (),
    ) -> None:
        self._models = models
        self._memory = memory
        self._backends = backends
        self._tools = tools

    async def plan(self, step: PlanStep) -> Decision:
        memory = self._memory
        reply = await self._ask(step, ResearchPlan)
        # A small model picks a verdict almost at random, and then plans all the same.
        if reply.verdict == "refuse" and not reply.searches:
            raise DoggedlyError(ErrorKind.DECLINED, f"{memory.spec.strong_model} refused.")
        by_rules = plan_by_rules(memory)
        plan = _grown((), reply.sub_questions[: memory.spec.effort.sub_questions])
        simple = reply.simple and len(plan) <= 1 and memory.spec.goal.depth != "deep"
        batch = self._searches(reply.searches, plan) + self._calls(reply.calls)
        # The rules take "differ in Python" for a column. One column does not overrule a model.
        table = by_rules.comparison
        table = table if table and len(table.attributes) > 1 else None
        return Decision(
            plan=plan or by_rules.plan,
            comparison=self._comparison(reply) or table,
            # A model that sees no need for research does not get its way.
            batch=_leaving_room(batch or by_rules.batch, plan, step.sources_left),
            simple=simple,
            leads=() if simple else self._with_leads((), reply.leads),
            note=counted(len(plan), "sub-question"),
        )

    async def reason(self, step: ReasonStep) -> Decision:
        memory = self._memory
        reply, links = await self._ask_with_links(step, NextStep)
        known = {fact.id for fact in memory.facts}
        answers = {a.sub_question: a.answer for a in reply.answered if known & set(a.fact_ids)}
        plan = tuple(
            item.model_copy(update={"state": "answered", "answer": _clip(answers[item.number])})
            if item.number in answers and item.state != "pruned"
            else item
            for item in memory.brief.plan
        )
        leads = tuple(
            lead.model_copy(update={"found": True}) if number in reply.leads_closed else lead
            for number, lead in enumerate(memory.brief.leads, 1)
        )
        key_ids = [id for each in reply.answered for id in each.fact_ids if id in known]
        decision = Decision(
            plan=plan,
            leads=self._with_leads(leads, reply.new_leads),
            key_facts=tuple(key_ids),
            note=_clip("; ".join(f"{option.action} ({option.gain})" for option in reply.options)),
        )
        done = reply.done and bool(memory.facts)
        if done and (cells := searches_for_cells(memory.focused())):
            batch = Batch(searches=tuple(cells))
            return decision.model_copy(update={"batch": batch, "note": "empty cells"})
        if done and step.may_stop:
            second = await asyncio.to_thread(self._second_source, set(key_ids))
            return decision.model_copy(update={"batch": second, "done": True})
        hits = dict(enumerate(memory.unread_hits[:_HITS_SHOWN], 1))
        reads = (Read(url=hits[n][0].url, query=hits[n][1]) for n in reply.read if n in hits)
        batch = Batch(reads=tuple(reads)) + self._actions(reply, plan, links)
        batch = batch or choose_by_rules(memory, may_stop=step.may_stop).batch
        return decision.model_copy(update={"batch": batch, "done": done and not batch})

    async def reflect(self, step: ReflectStep) -> Decision:
        memory = self._memory
        reply, links = await self._ask_with_links(step, Review)
        plan = tuple(
            item.model_copy(update={"state": "pruned"}) if item.number in reply.drop else item
            for item in memory.brief.plan
        )
        done = reply.verdict == "stop" and bool(memory.facts) and step.may_stop
        plan = _grown(plan, reply.add)
        batch = Batch() if done else self._actions(reply, plan, links)
        if done and not step.about_to_stop:
            # Its verdict would end the run at once, with no round for the search.
            batch = await asyncio.to_thread(self._second_source, set())
        return Decision(
            plan=plan,
            batch=batch,
            done=done and not batch,
            advice=_clip(reply.advice),
            doubted=tuple(number for number in reply.doubted_sources if number in memory.sources),
            note=_clip(reply.progress),
        )

    def _actions(self, reply: NextStep | Review, plan: Plan, links: Sequence[Pointer]) -> Batch:
        chosen = [link for number, link in enumerate(links, 1) if number in reply.follow]
        return (
            self._following(chosen)
            + self._searches(reply.searches, plan)
            + self._going_back(reply.reread)
            + self._calls(reply.calls)
        )

    def _following(self, links: Sequence[Pointer]) -> Batch:
        """A reference with no address is searched for, in the catalogues too if the run has any."""
        spec = self._memory.spec
        everywhere = (*spec.backends, *spec.optional_backends) if spec.optional_backends else ()
        reads = (
            Read(url=link.url, query=_clip(link.text) or link.url) for link in links if link.url
        )
        titles = (_clip(link.text) for link in links if not link.url)
        searches = [Search(query=title, take=1, backends=everywhere) for title in titles]
        return Batch(reads=tuple(reads)) + new_searches(searches, self._memory)

    def _going_back(self, wishes: Iterable[GoingBack]) -> Batch:
        """With no question, a source that was read in part is read on."""
        batch = Batch()
        for wish in wishes:
            if wish.source in self._memory.sources and (question := _clip(wish.question)):
                batch += Batch(rereads=(Reread(source=wish.source, question=question),))
            elif wish.source in self._memory.brief.read_shares:
                batch += Batch(analyses=(wish.source,))
        return batch

    def _calls(self, calls: Iterable[Call]) -> Batch:
        """One with a wrong name fails like any other, so that the model learns of it."""
        wanted = (ToolCall(tool=c.tool[:100], arguments=c.arguments.strip() or "{}") for c in calls)
        return Batch(calls=tuple(wanted) if self._tools else ())

    def _with_leads(self, leads: tuple[Lead, ...], texts: Iterable[str]) -> tuple[Lead, ...]:
        """A researcher adds none, since its parent knows each lead by its number."""
        memory = self._memory
        new = dict.fromkeys(_clip(text)[:_LONGEST_LEAD] for text in texts if text.strip())
        added = [Lead(text=text) for text in new if all(text != lead.text for lead in leads)]
        most = memory.spec.effort.leads + (_MOST_LATER_LEADS if leads else 0)
        return leads if memory.brief.focus else (*leads, *added)[:most]

    def _second_source(self, key_ids: set[str]) -> Batch:
        """If the model named no fact, the key claim is the one nearest to the question.

        A question of many parts has no one claim on which its answer rests.
        """
        memory = self._memory
        has_many_parts = len(memory.brief.plan) > _MOST_PARTS_WITH_A_KEY_CLAIM
        if memory.brief.comparison or memory.brief.simple or has_many_parts:
            return Batch()
        nearest = rank_facts(memory, memory.spec.goal.question).facts[:1]
        return search_for_second(memory, key_ids or {one.fact.id for one in nearest})

    async def _ask_with_links(
        self, step: DecisionStep, shape: type[Shape]
    ) -> tuple[Shape, list[Pointer]]:
        memory = self._memory
        links = await asyncio.to_thread(links_worth_following, memory, _LINKS_SHOWN, memory.private)
        return await self._ask(step, shape, links), links

    async def _ask(
        self, step: DecisionStep, shape: type[Shape], links: Sequence[Pointer] = ()
    ) -> Shape:
        memory, key_facts = self._memory, set(self._memory.brief.key_facts)

        def variables(characters: int) -> dict[str, object]:
            lines = max(characters // 600, 1)
            return {
                "spec": memory.spec,
                "brief": memory.brief,
                "step": step,
                "backends": self._backends,
                "tools": self._tools,
                "facts": facts_within(memory.facts, characters, _as_listed, key_facts),
                "longest_claim": _LONGEST_CLAIM,
                "fact_count": len(memory.facts),
                "queries": memory.queries[-lines:],
                "actions": _worth_showing(memory.actions, lines),
                "hits": [hit for hit, _ in memory.unread_hits[: min(_HITS_SHOWN, lines)]],
                "links": links[:lines],
                "sources": dict(list(memory.sources.items())[-lines:]),
            }

        has_use = {
            "backend": len(self._backends) > 1,
            "calls": self._tools,
            "follow": links,
            "leads_closed": not all(lead.found for lead in memory.brief.leads),
            "new_leads": not (memory.brief.focus or memory.brief.simple),
        }
        room = _EVIDENCE_TO_REFLECT if shape is Review else _EVIDENCE
        needless = tuple(field for field, used in has_use.items() if not used)
        request = ModelRequest(
            step.activity, shape, variables, room, 2500, needless=needless, effort="medium"
        )
        return (await self._models.ask(memory.spec, request)).value

    def _comparison(self, reply: ResearchPlan) -> Comparison | None:
        """Its labels reach the report uncited, so they may not bring in a figure or an address."""
        goal = self._memory.spec.goal
        asked = [goal.question, *goal.criteria, *self._memory.brief.directions]
        things, attributes, title = (
            tuple(
                dict.fromkeys(_clip(t)[:80] for t in texts if t.strip() and not invented(t, asked))
            )
            for texts in (reply.things, reply.attributes, [reply.table_title])
        )
        if len(things) < 2 or not attributes:
            return None
        return Comparison(things=things, attributes=attributes, title=(*title, "Comparison")[0])

    def _searches(self, queries: Iterable[Query], plan: Plan) -> Batch:
        effort = self._memory.spec.effort
        searches = [
            Search(
                query=_clip(query.query),
                take=effort.hits_for_a_model,
                backends=(query.backend,) if query.backend in self._backends else (),
                sub_question=_served_by(query, plan),
            )
            for query in queries
        ]
        fresh = new_searches(searches, self._memory).searches
        return Batch(searches=fresh[: effort.searches_per_round])


def _leaving_room(batch: Batch, plan: Plan, sources_left: int) -> Batch:
    """Sub-questions that wait for an answer keep their share of the pages."""
    if not any(item.after for item in plan):
        return batch
    share = sources_left * sum(not item.after for item in plan) // len(plan)
    most = max(share // max(len(batch.searches), 1), 2)
    searches = (s.model_copy(update={"take": min(s.take, most)}) for s in batch.searches)
    return batch.model_copy(update={"searches": tuple(searches)})


def _worth_showing(actions: Sequence[JournalEntry], lines: int) -> list[JournalEntry]:
    """The last few, and the tools' calls, whose errors say how to mend their arguments."""
    calls = [each for each in actions if each.activity == "call_tool"][-min(_CALLS_SHOWN, lines) :]
    last = actions[-min(_ACTIONS_SHOWN, lines) :]
    return [each for each in actions if each in calls or each in last]


def _served_by(query: Query, plan: Plan) -> int | None:
    """The sub-question that the model named, or else the one with most of the query's words."""
    if 0 < query.sub_question <= len(plan):
        return query.sub_question
    words = set(terms(query.query))
    closest = max(plan, key=lambda item: len(words.intersection(terms(item.text))), default=None)
    return closest.number if closest else None


def _grown(plan: Plan, branches: Sequence[Branch]) -> Plan:
    for branch in branches:
        text = _clip(branch.text)
        if text and len(plan) < MOST_SUB_QUESTIONS and all(text != item.text for item in plan):
            after = branch.after if 0 < branch.after <= len(plan) else None
            plan = (*plan, SubQuestion(number=len(plan) + 1, text=text, after=after))
    return plan


def _clip(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_TEXT]


def _as_listed(fact: Fact) -> str:
    return (fact.context if fact.claim == fact.quote else "") + fact.claim[:_LONGEST_CLAIM]
