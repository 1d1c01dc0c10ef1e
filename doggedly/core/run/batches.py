"""Rules that shape a batch of actions: what fits, which hits come first, what a redirect keeps."""

from collections import Counter
from collections.abc import Iterable, Sequence

from doggedly.core.plan import Batch, Plan, Search
from doggedly.core.run.controls import PlanItem, unpruned_by_text
from doggedly.core.run.steps import SearchResult
from doggedly.core.spec import OWN_SOURCES, RunSpec
from doggedly.core.urls import canonical_url, host_of

HITS_PER_HOST = 2


def fit_batch(
    batch: Batch, sources_left: int, tool_calls_left: int, backends: Sequence[str]
) -> Batch:
    """Cut a batch down to the room left, so that no search is made whose hits cannot be read."""
    room = min(sources_left, tool_calls_left)
    reads = batch.reads[:room]
    calls = batch.calls[: room - len(reads)]
    taken = len(reads) + len(calls)
    sources_left, tool_calls_left = sources_left - taken, tool_calls_left - taken
    # With few calls left, each search that is kept should still lead to a couple of pages.
    searches: list[Search] = []
    for search in batch.searches if backends else ():
        if len(backends) > 1 and not search.backends and tool_calls_left < 4 * len(backends):
            search = search.model_copy(update={"backends": tuple(backends[:1])})
        asks = len(search.backends or backends)
        if len(searches) == sources_left or tool_calls_left < asks + 1 + 2 * len(searches):
            break
        tool_calls_left -= asks
        searches.append(search)
    takes = [search.take for search in searches]
    while sum(takes) > min(sources_left, tool_calls_left):
        takes[max(range(len(takes)), key=lambda index: (takes[index], index))] -= 1
    fitted = (s.model_copy(update={"take": take}) for s, take in zip(searches, takes, strict=True))
    return batch.model_copy(update={"searches": tuple(fitted), "reads": reads, "calls": calls})


def fuse_hits(answers: Iterable[SearchResult]) -> list[str]:
    """One ranking from several backends', with no site taking more than its share of the top.

    Hits that share a canonical URL or an alias count as one, under the address seen first.
    """
    scores: dict[str, float] = {}
    spellings: dict[str, str] = {}
    strong: set[str] = set()
    for found in answers:
        for rank, url in enumerate(found.urls):
            names = (canonical_url(url), *found.aliases.get(url, ()))
            page = next((spellings[name] for name in names if name in spellings), url)
            spellings = dict.fromkeys(names, page) | spellings
            scores[page] = scores.get(page, 0) + 1 / (10 + rank)
            if url not in found.weak:
                strong.add(page)
    per_host: Counter[str] = Counter()
    crowded = {}
    for url in sorted(scores, key=lambda url: -scores[url]):
        host = host_of(url)
        per_host[host] += 1
        crowded[url] = bool(host) and per_host[host] > HITS_PER_HOST
    return sorted(crowded, key=lambda url: (url not in strong, crowded[url]))


def search_of_own_sources(spec: RunSpec) -> Search:
    """For files or a feed that joined the run after its plan was made."""
    take = spec.effort.hits_per_search
    return Search(query=spec.goal.question, take=take, backends=(OWN_SOURCES,))


def kept_after_redirect(pending: Batch, *, keep_hits: bool) -> Batch:
    """Drops the old plan's web searches and their hits. What the user named stays wanted."""
    return Batch(
        searches=tuple(s for s in pending.searches if s.backends == (OWN_SOURCES,)),
        reads=tuple(read for read in pending.reads if keep_hits or not read.query),
        analyses=pending.analyses,
    )


def searches_for_plan(
    items: Sequence[PlanItem], old_plan: Plan, old_searches: Sequence[Search], spec: RunSpec
) -> tuple[Search, ...]:
    """A sub-question that stays in an edited plan keeps its searches. A new one is searched for."""
    old = unpruned_by_text(old_plan)
    searches = []
    for number, item in enumerate(items, 1):
        kept = old.get(item.text)
        own = [search for search in old_searches if kept and search.sub_question == kept.number]
        # Without a model, nothing would come back to a sub-question that waits.
        if not (kept or (item.after and spec.strong_model)):
            own = [Search(query=item.text, take=spec.effort.hits_per_search)]
        searches += [search.model_copy(update={"sub_question": number}) for search in own]
    return tuple(searches)
