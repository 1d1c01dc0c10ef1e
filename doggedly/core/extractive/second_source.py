"""The one search that a run makes for a second source of what its answer rests on."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from doggedly.core.agreement.corroboration import agreement_in
from doggedly.core.plan import Batch, Search
from doggedly.core.run.working_memory import Fact, JournalEntry, WorkingMemory
from doggedly.core.text.names import subjects_of
from doggedly.core.text.terms import keywords
from doggedly.core.urls import canonical_url

HITS_READ = 2
_QUERY_WORDS = 14
# It tells this search from any other in the journal, so that it is made only once.
LAST_WORD = " source"


def search_for_second(memory: WorkingMemory, key_ids: Collection[str]) -> Batch:
    """Searches for the last key claim with one publisher. A child leaves this to its parent."""
    spec = memory.spec
    if spec.goal.depth == "quick" or not spec.backends or memory.brief.focus or spec.goal.follows:
        return Batch()
    if not key_ids or _was_sought(memory.actions, memory):
        return Batch()
    publishers = agreement_in(memory).publishers
    lone = [fact for fact in memory.facts if fact.id in key_ids and publishers[fact.id] == 1]
    return Batch(searches=tuple(Search(query=_query(f, memory), take=HITS_READ) for f in lone[-1:]))


def without_second_sources(memory: WorkingMemory) -> WorkingMemory:
    """Leaves out the pages that were read last, only to confirm or dispute an answer."""
    last = max((entry.iteration for entry in memory.actions), default=0)
    final = [entry for entry in memory.actions if entry.iteration == last]
    queries = {entry.target for entry in final if entry.activity == "search"}
    if len(queries) != 1 or not _was_sought(final, memory):
        return memory
    read = {canonical_url(entry.target) for entry in final if entry.activity == "fetch"}
    sources = {n: each for n, each in memory.sources.items() if canonical_url(each.url) not in read}
    facts = tuple(fact for fact in memory.facts if fact.source in sources)
    return replace(memory, sources=sources, facts=facts)


def _was_sought(actions: Iterable[JournalEntry], memory: WorkingMemory) -> bool:
    tried = {each.target for each in actions if each.target.endswith(LAST_WORD)}
    return bool(tried) and any(_query(fact, memory) in tried for fact in memory.facts)


def _query(fact: Fact, memory: WorkingMemory) -> str:
    """Without the claim's figures, so that a source with other figures is found as readily."""
    names = " ".join(subjects_of(memory.spec.goal.question)).split()
    words = [word for word in keywords(fact.claim).split() if not word.strip("($€£")[:1].isdigit()]
    own = list(dict.fromkeys([*names, *words]))[:_QUERY_WORDS]
    return " ".join(own)[:300] + LAST_WORD
