"""Which backends, styles of query and domains have yielded cited facts, and at what cost."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, func, select

from doggedly.core.memory.reuse import Dimension, Yield, query_style
from doggedly.core.report import Report
from doggedly.core.run.working_memory import JournalEntry
from doggedly.core.urls import canonical_url, host_of
from doggedly.store.database import insert_new
from doggedly.store.tables.memory_tables import episodes, experience

# Only recent runs count, so that a backend that has improved or decayed is judged anew.
_RUNS_THAT_COUNT = 50
_RUNS_TO_KNOW_A_KIND = 5


def yields_of(
    report: Report, actions: Sequence[JournalEntry], prices: Mapping[str, float]
) -> list[Yield]:
    """Credits each search with the cited facts of its hits, and each domain with its pages'."""
    cited = {id for part in report.sections for line in part.statements for id in line.fact_ids}
    cited.update(report.answer_fact_ids)
    urls = {source.id: canonical_url(source.url) for source in report.sources}
    facts_at = Counter(urls[fact.source_id] for fact in report.facts if fact.id in cited)
    tries: defaultdict[tuple[Dimension, str], list[tuple[int, float]]] = defaultdict(list)
    for entry in actions:
        if entry.activity == "search" and not entry.failed:
            facts = sum(facts_at[canonical_url(hit.url)] for hit in entry.hits)
            outcome = (facts, prices.get(entry.backend, 0))
            tries["backend", entry.backend].append(outcome)
            tries["style", query_style(entry.target)].append(outcome)
        elif entry.activity == "fetch" and (host := host_of(entry.target)):
            tries["domain", host].append((facts_at[canonical_url(entry.target)], 0))
    return [
        Yield(*choice, len(each), sum(facts for facts, _ in each), sum(usd for _, usd in each))
        for choice, each in tries.items()
    ]


def save_yields(connection: Connection, run_id: str, yields: Sequence[Yield]) -> None:
    insert_new(connection, experience, [each._asdict() | {"run_id": run_id} for each in yields])


def load_yields(connection: Connection, collection: str, kind: str) -> tuple[list[Yield], int]:
    """Sums the yields of this kind of goal, or of all kinds while it is new, and counts runs."""
    ours = [episodes.c.collection == collection, ~episodes.c.particular]
    counts = select(episodes.c.kind, func.count()).where(*ours).group_by(episodes.c.kind)
    runs: dict[str, int] = dict(connection.execute(counts).all())
    if runs.get(kind, 0) >= _RUNS_TO_KNOW_A_KIND:
        ours.append(episodes.c.kind == kind)
    recent = select(episodes.c.run_id).where(*ours).order_by(episodes.c.searched_at.desc())
    choice = (experience.c.dimension, experience.c.name)
    sums = map(func.sum, (experience.c.calls, experience.c.facts, experience.c.usd))
    query = select(*choice, *sums).where(experience.c.run_id.in_(recent.limit(_RUNS_THAT_COUNT)))
    return [Yield(*row) for row in connection.execute(query.group_by(*choice))], sum(runs.values())
