"""Recall: brings into a run the facts of earlier ones, with their quotes, sources and dates."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain

from sqlalchemy import Connection

from doggedly.activities.outgoing import private_origins
from doggedly.activities.services import Services
from doggedly.core.evidence import Snapshot
from doggedly.core.memory.reuse import (
    bears_on,
    best_style,
    goal_digest,
    goal_kind,
    max_age,
    poor_choices,
)
from doggedly.core.plan import Batch, Read
from doggedly.core.run.steps import PromptContext, RecallResult, RecallStep
from doggedly.core.run.working_memory import Finding, aims_of
from doggedly.core.scope import Scope
from doggedly.core.spec import RunSpec
from doggedly.core.text.names import names_in
from doggedly.core.text.passages import Relevance, split_document
from doggedly.core.tool_urls import tool_origin
from doggedly.core.urls import canonical_url
from doggedly.memory import episodic, procedural
from doggedly.memory.graph import leads_from
from doggedly.memory.semantic.facts import Remembered
from doggedly.reports.wording import counted
from doggedly.search.registry import SCHOLARLY_BACKENDS, is_plugin
from doggedly.store.runs import evidence
from doggedly.store.runs.bans import load_scope, withheld_from
from doggedly.store.runs.privacy import private_origin
from doggedly.store.runs.reports import load_report
from doggedly.store.runs.runs import last_context, load_spec
from doggedly.store.runs.snapshots import load_snapshot

_FACTS_SEARCHED = 20
# Recalled pages may take this share of the sources that are left; the rest is for new research.
_SHARE_OF_SOURCES = 0.25
_PAGES_REREAD = 3
_MOST_POOR_DOMAINS = 40
_ALL = 2**31 - 1

Pages = dict[str, tuple[Snapshot, list[Finding]]]


async def recall(services: Services, step: RecallStep) -> RecallResult:
    database = services.database
    spec = await database.query(load_spec, step.run_id)
    follows = spec.goal.follows if step.opening else None
    if follows:
        banned = (*step.brief.banned, *(await database.query(last_context, follows)).banned)
        step = step.model_copy(update={"brief": step.brief.model_copy(update={"banned": banned})})
    recall = _Recall(services, spec, step, datetime.now(UTC) - max_age(spec))
    if follows:
        return await recall.earlier_run(follows)
    if spec.goal.no_memory or not await database.query(episodic.has_episodes, spec.goal.collection):
        return RecallResult(brief=step.brief, empty=True, note="nothing is remembered")
    if step.opening:
        digests = {goal_digest(spec, step.brief.corpus_ids, n) for n in (None, spec.goal.words)}
        same = await database.query(episodic.same_episode, digests, recall.since)
        is_alike = same and not await services.toolbox.has_new_tools(spec, same.run_id)
        if same and is_alike and (repeated := await recall.same_goal(same)):
            return repeated
    return await recall.related()


@dataclass
class _Recall:
    services: Services
    spec: RunSpec
    step: RecallStep
    since: datetime
    stale: list[Read] = field(default_factory=list)

    async def same_goal(self, episode: episodic.Episode) -> RecallResult | None:
        """Recalls all the evidence of the same goal's run, unless some is no longer good."""
        pages = await self.services.database.query(_pages_of, episode.run_id)
        usable = await self._usable(pages)
        if len(usable) < len(pages) or not pages:
            self.stale.clear()
            return None
        kept = episode.brief.model_dump(include={"plan", "comparison", "leads", "read_shares"})
        context = PromptContext.model_validate(self.step.brief.model_dump() | kept)
        recalled = await self._take(usable, context, f"the research of {episode.run_id}")
        return recalled.model_copy(
            update={"stop_reason": episode.stop_reason, "searched_at": episode.searched_at}
        )

    async def earlier_run(self, run_id: str) -> RecallResult:
        """Recalls the evidence of the run that is followed up, and rereads its best pages."""
        database, question = self.services.database, self.spec.goal.question
        pages = await self._usable(await database.query(_pages_of, run_id), named=True)
        # Its answer may rest on something that has since been forgotten.
        whole = not await database.query(withheld_from, run_id)
        report = await database.query(load_report, run_id) if whole else None
        context = self.step.brief
        if report:
            answer = (report.answer or "")[:600]
            earlier = {"earlier_question": report.question, "earlier_answer": answer}
            context = context.model_copy(update=earlier)
        recalled = await self._take(pages, context, run_id)
        again = list(await asyncio.to_thread(_by_fit, pages, question))
        if self.spec.strong_model:
            # A model can find an answer in other words.
            again = list(dict.fromkeys([*again, *recalled.sources]))[:_PAGES_REREAD]
        batch = Batch(analyses=tuple(recalled.sources[url] for url in again))
        partly_read = await database.query(_read_shares, run_id)
        shares = {n: partly_read[url] for url, n in recalled.sources.items() if url in partly_read}
        context = recalled.brief.model_copy(update={"read_shares": shares})
        return recalled.model_copy(update={"batch": batch + recalled.batch, "brief": context})

    async def related(self) -> RecallResult:
        services, spec, context = self.services, self.spec, self.step.brief
        aims = [
            *aims_of(spec, context),
            *(item.text for item in context.plan if item.state == "open"),
        ]
        has_private = await services.database.query(private_origins, spec.id, context.corpus_ids)
        own_aims = set(aims_of(spec, context)).difference(context.edits)
        pages: Pages = {}
        for aim in list(dict.fromkeys(aims))[:8]:
            found = await services.semantic_memory.search(
                spec.goal.collection,
                aim,
                _FACTS_SEARCHED,
                private=self._may_be_private,
                run_id=spec.id,
                private_query=bool(has_private) and aim not in own_aims,
            )
            for fact in found:
                if bears_on(aim, f"{fact.title} {fact.context} {fact.claim} {fact.quote}"):
                    await self._add(pages, fact)
        room = min(max(int(self.step.sources_left * _SHARE_OF_SOURCES), 1), self.step.sources_left)
        usable = await self._usable(pages)
        await self._follow_leads(usable)
        usable = dict(list(usable.items())[:room])
        self.stale = self.stale[: room - len(usable)]
        if self.step.opening:
            context = await services.database.query(self._advised, context)
        return await self._take(usable, context, "memory")

    async def _follow_leads(self, pages: Pages) -> None:
        """Both ends of a lead must be usable. A mere lead is not worth fetching again."""
        goal, stale = self.spec.goal, list(self.stale)
        leads = await self.services.database.query(
            leads_from,
            goal.collection,
            names_in(goal.question),
            goal.question,
            private=self._may_be_private,
        )
        reached: Pages = {}
        for fact in chain.from_iterable(leads):
            await self._add(reached, fact)
        usable = await self._usable(reached)
        self.stale = stale
        for lead in leads:
            if all(fact.snapshot_id in usable for fact in lead):
                for fact in lead:
                    await self._add(pages, fact)

    async def _add(self, pages: Pages, fact: Remembered) -> None:
        if fact.snapshot_id not in pages:
            snapshot = await self.services.database.query(load_snapshot, fact.snapshot_id)
            pages[fact.snapshot_id] = (snapshot, [])
        pages[fact.snapshot_id][1].append(Finding.model_validate(fact, from_attributes=True))

    @property
    def _may_be_private(self) -> bool:
        has_own = self.step.brief.corpus_ids or any(map(is_plugin, self.spec.backends))
        return self.spec.goal.recall_private or bool(has_own)

    def _advised(self, connection: Connection, context: PromptContext) -> PromptContext:
        goal = self.spec.goal
        yields, runs = procedural.load_yields(connection, goal.collection, goal_kind(goal.question))
        mine = [y for y in yields if y.dimension != "backend" or y.name in self.spec.backends]
        similar = episodic.similar_episodes(
            connection, goal.collection, goal.question, private=goal.recall_private
        )
        lessons = [
            f"“{each.question[:200]}” ended {each.status} after searching for: "
            f"{'; '.join(each.queries[:6])[:400]}. {each.brief.advice}".strip()
            for each in (() if goal.sources or goal.scope(()) != Scope() else similar)
        ]
        if style := best_style(yields):
            lessons.append(f"Queries made of {style} have found the most.")
        learnt = {
            "lessons": tuple(lessons),
            "poor_backends": poor_choices(mine, "backend", runs),
            "poor_domains": poor_choices(yields, "domain", runs)[:_MOST_POOR_DOMAINS],
        }
        return context.model_copy(update=learnt)

    async def _usable(self, pages: Pages, *, named: bool = False) -> Pages:
        """Those within the run's limits and fresh enough. The too old go to `stale`."""
        scope = await self.services.database.query(load_scope, self.spec, self.step.brief.banned)
        usable: Pages = {}
        for id, (snapshot, findings) in pages.items():
            if scope.objection(snapshot.url, snapshot.document.published):
                continue
            if await self._is_current(snapshot, named):
                usable[id] = (snapshot, findings)
        return usable

    async def _is_current(self, snapshot: Snapshot, named: bool) -> bool:
        goal, url, library = self.spec.goal, snapshot.url, self.services.library
        if tool_origin(url):
            # It cannot be checked again, and may rest on files that have changed since.
            is_wanted = (named or goal.recall_private) and not self.step.brief.corpus_ids
            return is_wanted and snapshot.fetched_at >= self.since
        for corpus_id in self.step.brief.corpus_ids:
            if indexed := await asyncio.to_thread(library.snapshot_id, corpus_id, url):
                return indexed == snapshot.id
        if origin := await self.services.database.query(private_origin, snapshot):
            from_own_tool = origin in self.spec.backends and snapshot.fetched_at >= self.since
            return from_own_tool or (goal.recall_private and not goal.sources)
        backends, document = set(self.spec.backends), snapshot.document
        is_paper = bool(document.doi or document.venue)
        on_the_web = bool(backends) if is_paper else bool(backends - set(SCHOLARLY_BACKENDS))
        if not (on_the_web or canonical_url(url) in map(canonical_url, goal.sources)):
            return False
        fresh = await self.services.database.query(episodic.fresh_page, goal, url, self.since)
        if fresh is None and not (named and snapshot.fetched_at >= self.since):
            self.stale.append(Read(url=url, query=goal.question[:200]))
            return False
        return fresh in (None, snapshot.id)

    async def _take(self, pages: Pages, context: PromptContext, origin: str) -> RecallResult:
        numbers, facts = await self.services.database.transact(_adopt, self.spec.id, pages)
        marks = {
            "source_mark": max([context.source_mark, *numbers.values()]),
            "fact_mark": max([context.fact_mark, *facts]),
        }
        return RecallResult(
            brief=context.model_copy(update=marks),
            sources=numbers,
            batch=Batch(reads=tuple(self.stale)),
            note=f"{counted(len(facts), 'fact')} from {origin}; "
            f"{counted(len(self.stale), 'page')} to check again",
        )


def _pages_of(connection: Connection, run_id: str) -> Pages:
    step = RecallStep(run_id=run_id, brief=PromptContext(fact_mark=_ALL, source_mark=_ALL))
    memory = evidence.load_working_memory(connection, step, checked=True)
    pages: Pages = {snapshot.id: (snapshot, []) for snapshot in memory.sources.values()}
    for fact in memory.facts:
        pages[memory.sources[fact.source].id][1].append(Finding.model_validate(fact.model_dump()))
    withheld = withheld_from(connection, run_id)
    return {id: page for id, page in pages.items() if id not in withheld}


def _read_shares(connection: Connection, run_id: str) -> dict[str, float]:
    """How much a run read of each source that it read in part, by address."""
    return {
        canonical_url(evidence.load_source(connection, run_id, number).url): share
        for number, share in last_context(connection, run_id).read_shares.items()
    }


def _by_fit(pages: Pages, question: str) -> Sequence[str]:
    read = {canonical_url(s.url): split_document(s.document) for s, _ in pages.values()}
    relevance = Relevance(question, read.values())
    best = {url: max(relevance.scores(page), default=0) for url, page in read.items()}
    return sorted((url for url in best if best[url]), key=lambda url: -best[url])


def _adopt(connection: Connection, run_id: str, pages: Pages) -> tuple[dict[str, int], list[int]]:
    numbers, facts = {}, []
    for snapshot, findings in pages.values():
        source = evidence.add_source(connection, run_id, snapshot.id)
        numbers[canonical_url(snapshot.url)] = source
        facts += evidence.add_facts(
            connection, run_id, source, snapshot.document.text, findings, recalled=True
        )
    return numbers, facts
