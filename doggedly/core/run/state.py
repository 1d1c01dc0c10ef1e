"""All that the workflow remembers of a run. It changes only through its methods."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from pydantic import BaseModel, Field

from doggedly.core.budget import NANO, Amount
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import is_url
from doggedly.core.plan import Batch, Read, Reread, Search, SubQuestion
from doggedly.core.privacy import added_words, typed_since, withheld_gap
from doggedly.core.report import StopReason, Usage
from doggedly.core.run.batches import kept_after_redirect, searches_for_plan
from doggedly.core.run.controls import PlanItem, Redirect, edited_plan, unpruned_by_text
from doggedly.core.run.costs import Costs
from doggedly.core.run.reading import ReadParts, Window
from doggedly.core.run.steps import (
    AnalyzeResult,
    Decision,
    PromptContext,
    RecallResult,
    SearchResult,
)
from doggedly.core.spec import Limits, RunSpec
from doggedly.core.urls import canonical_url, in_domain

DRY_ROUNDS_TO_STALL = 3
DRY_SEARCHES_TO_PRUNE = 3
MODEL_FAILURES_TO_GIVE_UP = 3
MOST_DIRECTIONS = 10
MOST_GAPS = 40
MOST_KEY_FACTS = 80
MOST_REREADS = 12
MOST_WITHHELD = 200

# What `tried_urls` holds in place of a source's number.
_UNREAD, _FEED = None, 0


class ResearchState(BaseModel):
    """It crosses continue-as-new and is stored when the run ends, so its fields keep their names.

    A field that a researcher changes also needs a line in `merge_child`.
    """

    limits: Limits
    brief: PromptContext = PromptContext()
    usage: Usage = Usage()
    version: int = 1  # of the next report
    # Money. A researcher has a `portion` of what is left under its parent's `round_limit`.
    costs: Costs | None = None
    round_limit: Amount | None = None
    portion: float = 1
    # Rounds
    pending: Batch = Batch()
    iteration: int = 0
    round_unfinished: bool = False
    facts_before_round: int = Field(default=0, exclude=True)
    dry_rounds: int = 0
    tool_calls: int = 0
    seconds: float = 0
    # Decisions
    planned: bool = False
    second_guessed: bool = False
    model_failures: int = 0
    verdict: StopReason | None = None
    capped_at: float | None = None
    out_of_tokens: bool = False
    # Searches
    search_worked: bool = False
    branch_lost: bool = False
    dry_searches: dict[int, int] = Field(default_factory=dict)
    lagging: list[str] = Field(default_factory=list)
    # Pages
    tried_urls: dict[str, int | None] = Field(default_factory=dict)
    reading: int = Field(default=0, exclude=True)
    page_outage: bool = False
    fetched: list[int] = Field(default_factory=list)
    unanalysed: list[int] = Field(default_factory=list)
    fruitful: set[int] = Field(default_factory=set)
    facts_found: int = 0
    empty: list[int] = Field(default_factory=list)  # sources that gave their places back
    parts: dict[int, ReadParts] = Field(default_factory=dict)
    # Memory
    nothing_to_recall: bool = False
    recalled: list[int] = Field(default_factory=list)
    searched_at: datetime | None = None
    # Researchers
    researchers: int = 0
    delegated: list[int] = Field(default_factory=list)
    # What the report will admit
    gaps: list[str] = Field(default_factory=list)
    withheld: list[str] = Field(default_factory=list)

    # Where the run stands

    @property
    def sources(self) -> list[int]:
        return sorted({*filter(None, self.tried_urls.values()), *self.recalled})

    @property
    def places_taken(self) -> int:
        return len(self.sources) - len(self.empty) + self.reading

    @property
    def sources_left(self) -> int:
        return max(self.limits.max_sources - self.places_taken, 0)

    @property
    def spent(self) -> Amount:
        usage = self.usage
        return Amount(round(usage.cost_usd * NANO), usage.input_tokens + usage.output_tokens)

    @property
    def banned_sources(self) -> set[int]:
        return {n for url, n in self.tried_urls.items() if n and self._is_banned(url)}

    @property
    def unfinished(self) -> list[int]:
        """The sources of which money would buy more reading."""
        wanted = {n for n, each in self.parts.items() if each.has_more and each.share < 1}
        return sorted(wanted - self.banned_sources)

    @property
    def research_fell_short(self) -> bool:
        """Whether the same research, done again, could be expected to find more."""
        is_unread = any(each.is_wanting for each in self.parts.values())
        return self.evidence_was_lost or self.page_outage or self.model_failures > 0 or is_unread

    def research_ceiling(self, budget_usd: float) -> Amount:
        """Returns how far the run's total may go before it must write its report."""
        cap = Amount(round(budget_usd * NANO), self.limits.max_tokens)
        ceiling = self.costs.research_ceiling(cap) if self.costs else cap
        return Amount(*map(min, ceiling, self.round_limit or ceiling))

    @property
    def tool_calls_left(self) -> int:
        return max(self.limits.max_tool_calls - self.tool_calls, 0)

    @property
    def next_iteration(self) -> int:
        """A round that the cap cut short is finished under its own number."""
        return self.iteration if self.round_unfinished and self.pending else self.iteration + 1

    @property
    def model_works(self) -> bool:
        return self.model_failures < MODEL_FAILURES_TO_GIVE_UP

    @property
    def is_capped(self) -> bool:
        return self.capped_at is not None or self.out_of_tokens

    @property
    def evidence_was_lost(self) -> bool:
        """A page that failed is only a gap, unless it may be why nothing was found."""
        nothing_readable = _UNREAD in self.tried_urls.values() and not self.sources
        outage = self.page_outage and not self.brief.fact_mark
        return self.branch_lost or nothing_readable or outage

    @property
    def all_gaps(self) -> list[str]:
        cleared = typed_since(self.withheld, self.brief.typed)
        words = [word for word in self.withheld if word not in cleared]
        return [*([withheld_gap(words)] if words else []), *self.gaps]

    def stop_reason(self, budget_usd: float) -> StopReason | None:
        """Returns the verdict, or the limit that has been reached."""
        # Even with no money at all there is one round, of what is free.
        capped = self.iteration > 0 and self.capped_at is not None and budget_usd <= self.capped_at
        if capped or (self.iteration > 0 and self.out_of_tokens):
            return "budget" if capped else "max_tokens"
        has_reading = self.pending.analyses or self.pending.rereads
        reached: dict[StopReason, bool] = {
            "max_iterations": self.next_iteration > self.limits.max_iterations,
            "max_sources": not (self.sources_left or has_reading),
            "max_tool_calls": not (self.tool_calls_left or has_reading),
            "stalled": self.dry_rounds >= DRY_ROUNDS_TO_STALL,
        }
        return self.verdict or next((reason for reason, hit in reached.items() if hit), None)

    def may_read(self, url: str) -> bool:
        return not (self._is_banned(url) or self.was_tried(url))

    def without_tried(self, batch: Batch) -> Batch:
        banned = self.banned_sources if self.costs else set()
        rereads = (each for each in batch.rereads if each not in self.brief.rereads)
        new = {
            "analyses": tuple(source for source in batch.analyses if source not in banned),
            "reads": tuple(read for read in batch.reads if self.may_read(read.url)),
            "calls": tuple(call for call in batch.calls if not self.was_tried(call.key)),
            "rereads": tuple(each for each in rereads if each.source not in banned),
        }
        return batch.model_copy(update=new)

    def was_tried(self, url: str) -> bool:
        return canonical_url(url) in self.tried_urls

    def was_read(self, url: str) -> bool:
        return self.tried_urls.get(canonical_url(url), _UNREAD) is not _UNREAD

    def is_feed(self, url: str) -> bool:
        return self.tried_urls.get(canonical_url(url)) == _FEED

    # Rounds

    def start_round(self) -> None:
        self.iteration, self.round_unfinished = self.next_iteration, False
        self.facts_before_round = self.brief.fact_mark

    def observe(self, *, acted: bool) -> None:
        """Ends a round, and notices a run that is getting nowhere."""
        found_facts = self.brief.fact_mark != self.facts_before_round
        self.dry_rounds = 0 if found_facts else self.dry_rounds + 1
        if self.branch_lost and not self.search_worked and not self.sources:
            self.verdict = "search_failed"
        elif not (acted or self.verdict):
            # A last tool call is of no use: a search needs another to read its hit.
            self.verdict = "stalled" if self.tool_calls_left > 2 else "max_tool_calls"

    def check_money(self, budget_usd: float) -> None:
        """Counts the cap as reached if what is left would not pay for one more search and page."""
        if self.costs and self.iteration and not self.stop_reason(budget_usd):
            left = self.research_ceiling(budget_usd).less(self.spent)
            if left.nanodollars < self.costs.least_round.nanodollars:
                self.capped_at = budget_usd
            elif left.tokens < self.costs.least_round.tokens:
                self.out_of_tokens = True

    def add_pending(self, batch: Batch) -> None:
        self.pending += batch

    def take_pending(self) -> Batch:
        batch, self.pending = self.pending, Batch()
        return batch

    def defer(self, refused: Batch) -> None:
        """Keeps what the cap refused, for when it is raised."""
        self.pending += refused
        self.round_unfinished = True

    def report_written(self) -> None:
        self.version += 1

    # What is used up

    def step_done(self, usage: Usage) -> None:
        # Steps that end together can report in any order.
        if usage.cost_usd >= self.usage.cost_usd:
            self.usage = usage

    def count_tool_calls(self, calls: int) -> None:
        self.tool_calls += calls

    def refund_tool_call(self) -> None:
        """For a call that made no request after all."""
        self.tool_calls -= 1

    def count_time(self, seconds: float) -> None:
        self.seconds += seconds

    def call_refused(self, kind: ErrorKind, budget_usd: float) -> None:
        """Notes which cap the ledger has met."""
        if kind is ErrorKind.TOKENS:
            self.out_of_tokens = True
        else:
            self.capped_at = budget_usd

    # Decisions

    def adopt(self, decision: Decision) -> None:
        self.pending += decision.batch
        self._revise(
            plan=decision.plan,
            comparison=decision.comparison or self.brief.comparison,
            advice=decision.advice or self.brief.advice,
            doubted=tuple(sorted({*self.brief.doubted, *decision.doubted})),
            simple=self.brief.simple if decision.simple is None else decision.simple,
            leads=self.brief.leads if decision.leads is None else decision.leads,
        )
        self._add_key_facts(decision.key_facts)
        for gap in decision.gaps:
            self.note_gap(gap)

    def plan_made(self) -> None:
        self.planned, self.delegated, self.dry_searches = True, [], {}

    def plan_declined(self, cause: str) -> None:
        self.note_gap(cause)
        # A refused redirect does not undo the research before it.
        self.verdict = None if self.planned else "declined"

    def use_context(self, context: PromptContext) -> None:
        """For a monitor's check, which takes its plan and its facts from the monitor."""
        self.brief, self.planned = context, True

    def second_look_taken(self) -> None:
        self.second_guessed = True

    def criteria_met(self) -> None:
        self.verdict = "criteria_met"

    def model_answered(self) -> None:
        self.model_failures = 0

    def model_failed(self, activity: str, error: DoggedlyError) -> None:
        if error.kind is not ErrorKind.DECLINED:
            self.model_failures += 1
        self.note_gap(f"Rules stood in for the model to {activity}: {error.as_gap()}")

    # Searches

    def backend_answered(self, backend: str, result: SearchResult) -> None:
        self.note_withheld(result.withheld)
        if backend in self.lagging:
            self.lagging.remove(backend)

    def backend_lagged(self, backend: str) -> None:
        if backend not in self.lagging:
            self.lagging.append(backend)
        self.note_gap(
            f"{backend} was slow, down or throttled, so at least one search went on without it."
        )

    def search_answered(self) -> None:
        self.search_worked = True

    def search_lost(self) -> None:
        self.branch_lost = True

    def gave_facts(self, urls: Iterable[str]) -> bool:
        return any(self.tried_urls.get(canonical_url(url)) in self.fruitful for url in urls)

    def hits_read(self, sub_question: int, urls: Iterable[str]) -> None:
        """Prunes a sub-question whose searches keep bringing no facts."""
        dry = 0 if self.gave_facts(urls) else self.dry_searches.get(sub_question, 0) + 1
        self.dry_searches[sub_question] = dry
        is_open = any(i.number == sub_question and i.state == "open" for i in self.brief.plan)
        if is_open and dry >= DRY_SEARCHES_TO_PRUNE:
            self._mark(sub_question, state="pruned")

    # Pages

    @contextmanager
    def claim_page(self, url: str) -> Iterator[None]:
        """Holds a place among the sources while the page is fetched, so no other hit takes it."""
        self.tried_urls[canonical_url(url)] = _UNREAD
        self.tool_calls += 1
        self.reading += 1
        try:
            yield
        finally:
            self.reading -= 1

    def release_page(self, read: Read, *, still_wanted: bool) -> None:
        """Undoes a claim. A page that is still wanted waits for a later round."""
        del self.tried_urls[canonical_url(read.url)]
        self.refund_tool_call()
        if still_wanted:
            self.pending += Batch(reads=(read,))

    def page_failed(self, url: str, error: DoggedlyError) -> None:
        self.note_gap(f"Could not read {url[:200]}: {error.cause}")
        self.page_outage |= error.kind in (ErrorKind.THROTTLED, ErrorKind.UNAVAILABLE)

    def page_read(self, url: str, source: int, *, reused: bool) -> bool:
        """Returns whether the source is new to the run, and so has yet to be analysed."""
        if not reused:
            self.fetched.append(source)
        is_new = source not in self.tried_urls.values()
        self.tried_urls[canonical_url(url)] = source
        if is_new:
            self.unanalysed.append(source)
            self.reading_begun(source)
            self.advance_marks(source=source)
        return is_new

    def feed_read(self, url: str, corpus_id: str) -> None:
        self.tried_urls[canonical_url(url)] = _FEED
        self.add_corpus(corpus_id)

    def add_corpus(self, corpus_id: str) -> None:
        self._revise(corpus_ids=tuple(dict.fromkeys([corpus_id, *self.brief.corpus_ids])))

    def facts_taken(self, source: int, found: AnalyzeResult) -> None:
        if found.facts:
            self.facts_found += len(found.facts)
            self.fruitful.add(source)
            self.advance_marks(fact=max(found.facts))
            self.empty = [each for each in self.empty if each != source]
        if found.parts:
            self._update_parts(source, found.parts)
        self._leads_found(found.leads)

    def source_analyzed(self, source: int) -> None:
        if source in self.unanalysed:
            self.unanalysed.remove(source)

    def source_reread(self, reread: Reread) -> None:
        self._revise(rereads=(*self.brief.rereads, reread)[-MOST_REREADS:])

    def reading_begun(self, source: int) -> None:
        """From here on, a report says how little of the source a model has read."""
        if self.costs:
            self._update_parts(source, ReadParts())

    def reading_ended(self, source: int, failed: Iterable[Window], *, has_more: bool) -> None:
        stretches = tuple(stretch for window in failed for stretch in window.stretches)
        parts = self.parts[source].updated(ReadParts(failed=stretches))
        self.parts[source] = parts.model_copy(update={"has_more": has_more})

    def give_place_back(self, source: int, spec: RunSpec) -> None:
        """For a page with no fact. A user's own limit counts every page, and no limit doubles."""
        is_empty = source not in {*self.fruitful, *self.recalled, *self.empty}
        has_room = not spec.goal.max_sources and len(self.empty) < self.limits.max_sources
        if self.costs and is_empty and has_room:
            self.empty.append(source)

    def advance_marks(self, *, source: int = 0, fact: int = 0) -> None:
        """Lets later steps see the sources and facts up to these numbers."""
        self._revise(
            source_mark=max(self.brief.source_mark, source),
            fact_mark=max(self.brief.fact_mark, fact),
        )

    # Memory

    def take_recalled(self, recalled: RecallResult, *, whole: bool) -> None:
        """Unless pages came `whole`, only some facts did, and a search may yet read them."""
        self.brief, self.nothing_to_recall = recalled.brief, recalled.empty
        self.pending += recalled.batch
        if whole:
            self.tried_urls |= recalled.sources
            self.planned = self.planned or bool(recalled.sources)
            self.verdict, self.searched_at = recalled.stop_reason, recalled.searched_at
        else:
            self.recalled += [n for n in recalled.sources.values() if n not in self.sources]

    def recall_failed(self, error: DoggedlyError) -> None:
        self.nothing_to_recall = True
        self.note_gap(f"Memory could not be searched: {error.cause}")

    # Steering

    def redirected(self, redirect: Redirect, spec: RunSpec) -> None:
        """Takes up a new direction. All that was gathered is kept."""
        directions = [*self.brief.directions, *([redirect.text] if redirect.text else [])]
        self._revise(directions=tuple(directions[-MOST_DIRECTIONS:]), advice="")
        self.ban(redirect.ban)
        named = tuple(Read(url=source) for source in redirect.sources if is_url(source))
        # Rules can look at what was read again, for nothing.
        again = self.sources if redirect.text and not spec.strong_model else []
        # In a deep run, the hits are pages that researchers had begun to fetch.
        kept = kept_after_redirect(self.pending, keep_hits=self.researchers > 0)
        self.pending = kept + Batch(reads=named, analyses=tuple(again))
        self.start_afresh()
        self.make_room(spec)

    def plan_edited(
        self, items: Sequence[PlanItem], old_searches: Sequence[Search], spec: RunSpec
    ) -> None:
        """Follows the user's own plan. `old_searches` were pending before their redirect."""
        plan = self.brief.plan
        loose = [s for s in old_searches if not s.sub_question and s not in self.pending.searches]
        self.pending += Batch(
            searches=(*loose, *searches_for_plan(items, plan, old_searches, spec))
        )
        # As directions, new sub-questions are looked for in what is read, with or without a model.
        known = unpruned_by_text(plan)
        added = [item.text for item in items if item.text not in known]
        directions = (*self.brief.directions, *added)[-MOST_DIRECTIONS:]
        shown = " ".join(item.text for item in plan)
        edits = {text: added_words(text, shown) for text in added} | dict(self.brief.edits)
        self._revise(
            plan=edited_plan(plan, items),
            directions=directions,
            edits={text: edits[text] for text in directions if text in edits},
            # The leads were the old plan's, and the user may have struck out what they served.
            leads=self.brief.leads if known.keys() <= {item.text for item in items} else (),
            simple=False,
        )
        self.plan_made()

    def ban(self, domains: Iterable[str]) -> None:
        self._revise(banned=tuple(dict.fromkeys([*self.brief.banned, *domains])))

    def start_afresh(self) -> None:
        """Overturns the decision to stop, after more money or a new direction."""
        self.verdict, self.capped_at, self.dry_rounds = None, None, 0
        self.pending += Batch(analyses=tuple(self.unanalysed))

    def make_room(self, spec: RunSpec) -> None:
        """Gives a new direction its depth's allowance anew, except in what the user limited."""
        fresh, goal = spec.limits, spec.goal
        room = {
            "max_sources": goal.max_sources
            or len(self.sources) - len(self.empty) + fresh.max_sources,
            "max_tool_calls": goal.tool_call_limit or self.tool_calls + fresh.max_tool_calls,
        }
        if not goal.max_iterations and fresh.max_iterations == spec.effort.iterations:
            room["max_iterations"] = self.iteration + fresh.max_iterations
        self.limits = self.limits.model_copy(update=room)

    # Researchers

    def new_researcher(self) -> str:
        """Returns its name."""
        self.researchers += 1
        return f"researcher-{self.researchers}"

    def merge_child(
        self, child: "ResearchState", item: SubQuestion, stop_reason: StopReason | None
    ) -> None:
        """Takes in what a researcher found for a sub-question, and what it left undone."""
        self.tool_calls += child.tool_calls
        self.fetched += child.fetched
        self.facts_found += child.facts_found
        for url, source in child.tried_urls.items():
            self.tried_urls[url] = source or self.tried_urls.get(url)
        self.unanalysed += [source for source in child.unanalysed if source not in self.unanalysed]
        self.advance_marks(source=child.brief.source_mark, fact=child.brief.fact_mark)
        self.step_done(child.usage)
        self.fruitful |= child.fruitful
        self.empty += [source for source in child.empty if source not in self.empty]
        for source, parts in child.parts.items():
            self._update_parts(source, parts)
        self._leads_found([n for n, lead in enumerate(child.brief.leads, 1) if lead.found])
        self._add_key_facts(child.brief.key_facts)
        for gap in child.gaps:
            self.note_gap(gap)
        self.note_withheld(child.withheld)
        self.branch_lost |= child.branch_lost
        self.page_outage |= child.page_outage
        self.search_worked |= child.search_worked
        self.out_of_tokens |= child.out_of_tokens
        if child.capped_at is not None:
            self.capped_at = max(self.capped_at or 0, child.capped_at)

        left = child.pending
        self.pending += Batch(analyses=(*left.analyses, *child.unanalysed))
        if stop_reason in (None, "budget", "max_tokens"):
            # It was cut off, so its sub-question is handed out again if the run goes on.
            searches = (s.model_copy(update={"sub_question": item.number}) for s in left.searches)
            self.pending += Batch(
                searches=tuple(searches), reads=left.reads, rereads=left.rereads, calls=left.calls
            )
            return
        self.delegated.append(item.number)
        same = next((each for each in child.brief.plan if each.text == item.text), item)
        if same.state == "answered":
            self._mark(item.number, state="answered", answer=same.answer)
        elif not child.facts_found:
            self._mark(item.number, state="pruned")

    # What the report will admit

    def note_gap(self, gap: str) -> None:
        if gap not in self.gaps and len(self.gaps) < MOST_GAPS:
            self.gaps.append(gap[:400])

    def note_withheld(self, words: Iterable[str]) -> None:
        self.withheld = list(dict.fromkeys([*self.withheld, *words]))[:MOST_WITHHELD]

    def _revise(self, **changes: object) -> None:
        self.brief = self.brief.model_copy(update=changes)

    def _is_banned(self, url: str) -> bool:
        return any(in_domain(url, domain) for domain in self.brief.banned)

    def _update_parts(self, source: int, later: ReadParts) -> None:
        self.parts[source] = self.parts.get(source, later).updated(later)
        shares = {**self.brief.read_shares, source: self.parts[source].share}
        self._revise(read_shares={n: share for n, share in sorted(shares.items()) if share < 1})

    def _leads_found(self, numbers: Sequence[int]) -> None:
        leads = (
            lead.model_copy(update={"found": True}) if number in numbers else lead
            for number, lead in enumerate(self.brief.leads, 1)
        )
        self._revise(leads=tuple(leads))

    def _add_key_facts(self, ids: Sequence[str]) -> None:
        self._revise(
            key_facts=tuple(dict.fromkeys([*self.brief.key_facts, *ids]))[-MOST_KEY_FACTS:]
        )

    def _mark(self, number: int, **changes: str) -> None:
        plan = (i.model_copy(update=changes) if i.number == number else i for i in self.brief.plan)
        self._revise(plan=tuple(plan))
