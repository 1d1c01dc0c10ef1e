"""What a collection has banned or forgotten, which must not come back from the records of runs."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, select

from doggedly.core.run.working_memory import Finding
from doggedly.core.scope import Scope
from doggedly.core.spec import RunSpec
from doggedly.core.urls import canonical_url, covers
from doggedly.store.database import insert_new
from doggedly.store.runs.runs import load_goal
from doggedly.store.tables.memory_tables import banned_sources, barred
from doggedly.store.tables.run_tables import snapshots, sources, withheld


def add_ban(connection: Connection, collection: str, source: str) -> None:
    """From now on no run of the collection reads, recalls or cites the source."""
    insert_new(connection, banned_sources, [{"collection": collection, "source": source}])


def lift_ban(connection: Connection, collection: str, source: str) -> bool:
    """Returns whether there was one."""
    this = delete(banned_sources).filter_by(collection=collection, source=source)
    return bool(connection.execute(this).rowcount)


def load_bans(connection: Connection, collection: str) -> list[str]:
    query = select(banned_sources.c.source).filter_by(collection=collection)
    return sorted(connection.scalars(query))


def load_scope(connection: Connection, spec: RunSpec, banned: tuple[str, ...] = ()) -> Scope:
    """The goal's scope, with the bans of its redirects and of its collection."""
    for_good = tuple(load_bans(connection, spec.goal.collection))
    return spec.goal.scope(banned).model_copy(update={"banned_sources": for_good})


def withheld_from(connection: Connection, run_id: str) -> set[str]:
    return set(connection.scalars(select(withheld.c.snapshot_id).filter_by(run_id=run_id)))


def unbarred(
    connection: Connection, run_id: str, source: int, text: str, findings: Sequence[Finding]
) -> Sequence[Finding]:
    """Drops the findings from a source or a passage that the run's collection has ruled out."""
    page = select(snapshots.c.url).join(sources).filter_by(run_id=run_id, number=source)
    url = canonical_url(connection.scalar(page) or "")
    goal = load_goal(connection, run_id)
    if any(covers(each, url) for each in load_bans(connection, goal.collection)):
        return []
    rows = connection.execute(select(barred).filter_by(url=url)).all()
    if not rows or goal.no_memory:
        return findings
    quotes = [row.quote for row in rows if row.collection == goal.collection]
    return [each for each in findings if not any(_touches(each, text, quote) for quote in quotes)]


def _touches(finding: Finding, text: str, quote: str) -> bool:
    reach = len(quote) - 1
    return quote in text[max(finding.start - reach, 0) : finding.end + reach]
