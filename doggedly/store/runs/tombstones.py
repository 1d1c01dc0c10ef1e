"""What was forgotten, but still stands in the records of runs and must not come back from them."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from doggedly.core.run.working_memory import Finding
from doggedly.core.urls import canonical_url, covers
from doggedly.store.runs.bans import load_bans
from doggedly.store.runs.runs import load_goal
from doggedly.store.tables.fact_tables import barred
from doggedly.store.tables.run_tables import snapshots, sources, withheld


def withheld_from(connection: Connection, run_id: str) -> set[str]:
    return set(connection.scalars(select(withheld.c.snapshot_id).filter_by(run_id=run_id)))


def unbarred(
    connection: Connection, run_id: str, source: int, text: str, findings: Sequence[Finding]
) -> Sequence[Finding]:
    """Without those from a source or a passage that the run's collection has ruled out."""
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
