"""All that the workflow remembers of a run, and the rules that read it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

from pydantic import BaseModel, Field

from doggedly.core.plan import Batch, Search
from doggedly.core.privacy import typed_since, withheld_gap
from doggedly.core.report import StopReason, Usage
from doggedly.core.run.steps import Decision, PromptContext, RecallResult, SearchResult
from doggedly.core.spec import Limits, RunSpec
from doggedly.core.urls import canonical_url, host_of, in_domain

DRY_ROUNDS_TO_STALL = 3
DRY_SEARCHES_TO_PRUNE = 3
MODEL_FAILURES_TO_GIVE_UP = 3
HITS_PER_HOST = 2
MOST_GAPS = 40
MOST_WITHHELD = 200


class ResearchState(BaseModel):
    """It is carried across continue-as-new, and stored when the run ends.

    `tried_urls` has each address's source: None if it could not be read, and 0 for a feed.
    """

    limits: Limits
    brief: PromptContext = PromptContext()
    pending: Batch = Batch()
    usage: Usage = Usage()
    version: int = 1
    iteration: int = 0
    tool_calls: int = 0
    seconds: float = 0
    facts_found: int = 0
    dry_rounds: int = 0
    dry_searches: dict[int, int] = Field(default_factory=dict)
    researchers: int = 0
    delegated: list[int] = Field(default_factory=list)
    model_failures: int = 0
    nothing_to_recall: bool = False
    searched_at: datetime | None = None
    fetched: list[int] = Field(default_factory=list)
    recalled: list[int] = Field(default_factory=list)
    planned: bool = False
    second_guessed: bool = False
    branch_lost: bool = False
    search_worked: bool = False
    page_outage: bool = False
    verdict: StopReason | None = None
    capped_at: float | None = None
    out_of_tokens: bool = False
    round_unfinished: bool = False
    tried_urls: dict[str, int | None] = Field(default_factory=dict)
    unanalysed: list[int] = Field(default_factory=list)
    fruitful: set[int] = Field(default_factory=set, exclude=True)
    lagging: list[str] = Field(default_factory=list)
    reading: int = Field(default=0, exclude=True)
    gaps: list[str] = Field(default_factory=list)
    withheld: list[str] = Field(default_factory=list)

    @property
    def all_gaps(self) -> list[str]:
        cleared = typed_since(self.withheld, self.brief.typed)
        words = [word for word in self.withheld if word not in cleared]
        return [*([withheld_gap(words)] if words else []), *self.gaps]

    @property
    def sources(self) -> list[int]:
        return sorted({*filter(None, self.tried_urls.values()), *self.recalled})

    @property
    def evidence_was_lost(self) -> bool:
        """A page that failed is only a gap, unless it may be why nothing was found."""
        nothing_readable = None in self.tried_urls.values() and not self.sources
        outage = self.page_outage and not self.brief.fact_mark
        return self.branch_lost or nothing_readable or outage

    @property
    def model_works(self) -> bool:
        return self.model_failures < MODEL_FAILURES_TO_GIVE_UP

    @property
    def sources_left(self) -> int:
        return max(self.limits.max_sources - len(self.sources) - self.reading, 0)

    @property
    def tool_calls_left(self) -> int:
        return max(self.limits.max_tool_calls - self.tool_calls, 0)

    @property
    def next_iteration(self) -> int:
        """A round that the cap cut short is finished under its own number."""
        return self.iteration + (not (self.round_unfinished and self.pending))

    def defer(self, refused: Batch) -> None:
        """Keep what the cap refused, for when it is raised."""
        self.pending += refused
        self.round_unfinished = True

    def stop_reason(self, budget_usd: float) -> StopReason | None:
        # Even with no money at all there is one round, of what is free.
        capped = self.iteration > 0 and self.capped_at is not None and budget_usd <= self.capped_at
        if capped or (self.iteration > 0 and self.out_of_tokens):
            return "budget" if capped else "max_tokens"
        reached: dict[StopReason, bool] = {
            "max_iterations": self.next_iteration > self.limits.max_iterations,
            "max_sources": not (self.sources_left or self.pending.analyses),
            "max_tool_calls": not (self.tool_calls_left or self.pending.analyses),
            "stalled": self.dry_rounds >= DRY_ROUNDS_TO_STALL,
        }
        return self.verdict or next((reason for reason, hit in reached.items() if hit), None)

    def observe(self, *, acted: bool, new_facts: int) -> None:
        self.dry_rounds = 0 if new_facts else self.dry_rounds + 1
        if self.branch_lost and not self.search_worked and not self.sources:
            self.verdict = "search_failed"
        elif not (acted or self.verdict):
            # A last tool call is of no use: a search needs another to read its hit.
            self.verdict = "stalled" if self.tool_calls_left > 2 else "max_tool_calls"

    def start_afresh(self) -> None:
        """More money or a new direction overturns the decision to stop."""
        self.verdict, self.capped_at, self.dry_rounds = None, None, 0
        self.pending += Batch(analyses=tuple(self.unanalysed))

    def make_room(self, spec: RunSpec) -> None:
        """A new direction gets its depth's allowance anew, but no more of what the user limited."""
        fresh, goal = spec.limits, spec.goal
        room = {
            "max_sources": goal.max_sources or len(self.sources) + fresh.max_sources,
            "max_tool_calls": goal.tool_call_limit or self.tool_calls + fresh.max_tool_calls,
        }
        if not goal.max_iterations and fresh.max_iterations == spec.effort.iterations:
            room["max_iterations"] = self.iteration + fresh.max_iterations
        self.limits = self.limits.model_copy(update=room)

    def revise(self, **changes: object) -> None:
        self.brief = self.brief.model_copy(update=changes)

    def ban(self, domains: Iterable[str]) -> None:
        self.revise(banned=tuple(dict.fromkeys([*self.brief.banned, *domains])))

    def mark(self, number: int, **changes: str) -> None:
        plan = (i.model_copy(update=changes) if i.number == number else i for i in self.brief.plan)
        self.revise(plan=tuple(plan))

    def note_yield(self, sub_question: int, facts: int) -> None:
        """A branch whose searches keep bringing nothing is pruned."""
        dry = 0 if facts else self.dry_searches.get(sub_question, 0) + 1
        self.dry_searches[sub_question] = dry
        is_open = any(i.number == sub_question and i.state == "open" for i in self.brief.plan)
        if is_open and dry >= DRY_SEARCHES_TO_PRUNE:
            self.mark(sub_question, state="pruned")

    def adopt(self, decision: Decision) -> None:
        self.pending += decision.batch
        self.revise(
            plan=decision.plan,
            comparison=decision.comparison or self.brief.comparison,
            advice=decision.advice or self.brief.advice,
            doubted=tuple(sorted({*self.brief.doubted, *decision.doubted})),
        )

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

    def note_gap(self, gap: str) -> None:
        if gap not in self.gaps and len(self.gaps) < MOST_GAPS:
            self.gaps.append(gap[:400])

    def note_withheld(self, words: Iterable[str]) -> None:
        self.withheld = list(dict.fromkeys([*self.withheld, *words]))[:MOST_WITHHELD]

    def give_back(self, page: str) -> None:
        """For a page that was claimed, and then not read after all."""
        del self.tried_urls[page]
        self.tool_calls -= 1

    def may_read(self, url: str) -> bool:
        banned = any(in_domain(url, domain) for domain in self.brief.banned)
        return not banned and canonical_url(url) not in self.tried_urls


def fit_batch(
    batch: Batch, sources_left: int, tool_calls_left: int, backends: Sequence[str]
) -> Batch:
    """Cut a batch down to the room left, so that no search is made whose hits cannot be read."""
    reads = batch.reads[: min(sources_left, tool_calls_left)]
    sources_left, tool_calls_left = sources_left - len(reads), tool_calls_left - len(reads)
    # With few calls left, each search that is kept should still lead to a couple of pages.
    searches: list[Search] = []
    for search in batch.searches if backends else ():
        if len(backends) > 1 and not search.backends and tool_calls_left < 4 * len(backends):
            search = search.model_copy(update={"backends": tuple(backends[:1])})
        calls = len(search.backends or backends)
        if len(searches) == sources_left or tool_calls_left < calls + 1 + 2 * len(searches):
            break
        tool_calls_left -= calls
        searches.append(search)
    takes = [search.take for search in searches]
    while sum(takes) > min(sources_left, tool_calls_left):
        takes[max(range(len(takes)), key=lambda index: (takes[index], index))] -= 1
    fitted = (s.model_copy(update={"take": take}) for s, take in zip(searches, takes, strict=True))
    return Batch(searches=tuple(fitted), reads=reads, analyses=batch.analyses)


def fuse_hits(answers: Iterable[SearchResult]) -> list[str]:
    """One ranking from several backends', with no site taking more than its share of the top.

    Hits that share a canonical URL or an alias count as one, under the address seen first.
    """
    scores: dict[str, float] = {}
    spellings: dict[str, str] = {}
    for found in answers:
        for rank, url in enumerate(found.urls):
            names = (canonical_url(url), *found.aliases.get(url, ()))
            page = next((spellings[name] for name in names if name in spellings), url)
            spellings = dict.fromkeys(names, page) | spellings
            scores[page] = scores.get(page, 0) + 1 / (10 + rank)
    per_host: Counter[str] = Counter()
    crowded = {}
    for url in sorted(scores, key=lambda url: -scores[url]):
        host = host_of(url)
        per_host[host] += 1
        crowded[url] = bool(host) and per_host[host] > HITS_PER_HOST
    return sorted(crowded, key=crowded.__getitem__)
