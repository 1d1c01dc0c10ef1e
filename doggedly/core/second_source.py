"""The one search that a run makes for a second source of what its answer rests on."""

from collections.abc import Collection

from doggedly.core.agreement import Agreement
from doggedly.core.names import subjects_of
from doggedly.core.plan import Batch, Search
from doggedly.core.terms import keywords
from doggedly.core.working_memory import Fact, WorkingMemory

HITS_READ = 2
_QUERY_WORDS = 14


def search_for_second(memory: WorkingMemory, key_ids: Collection[str]) -> Batch:
    """For the last key claim with one voice. A researcher leaves this to its lead."""
    spec = memory.spec
    if spec.goal.depth == "quick" or not spec.backends or memory.brief.focus:
        return Batch()
    tried = {entry.target for entry in memory.actions if entry.activity == "search"}
    if not key_ids or any(_query(fact, memory) in tried for fact in memory.facts):
        return Batch()
    voices = Agreement(memory).voices
    lone = [fact for fact in memory.facts if fact.id in key_ids and voices[fact.id] == 1]
    return Batch(searches=tuple(Search(query=_query(f, memory), take=HITS_READ) for f in lone[-1:]))


def _query(fact: Fact, memory: WorkingMemory) -> str:
    """Without the claim's figures, so that a source with other figures is found as readily."""
    names = " ".join(subjects_of(memory.spec.goal.question)).split()
    words = [word for word in keywords(fact.claim).split() if not word.strip("($€£")[:1].isdigit()]
    own = list(dict.fromkeys([*names, *words]))[:_QUERY_WORDS]
    # The last word tells it from any other search, so that it is made only once.
    return f"{' '.join(own)[:300]} source"
