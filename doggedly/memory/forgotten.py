"""What was forgotten, but still stands in the records of runs and must not come back from them."""

from collections.abc import Sequence

from sqlalchemy import Column, Connection, ForeignKey, Index, String, Table, Text, select

from doggedly.core.urls import canonical_url, covers
from doggedly.core.working_memory import Finding
from doggedly.memory.bans import load_bans
from doggedly.memory.runs import load_goal
from doggedly.memory.tables import metadata, snapshots, sources

# The pages of a run that it may not hand on, to a follow-up or to memory.
withheld = Table(
    "withheld_pages",
    metadata,
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column(
        "snapshot_id", ForeignKey("snapshots.id", ondelete="CASCADE"), primary_key=True, index=True
    ),
)

# A forgotten fact's page is still read for its other facts, so the passage itself is barred.
barred = Table(
    "barred_quotes",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("collection", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("quote", Text, nullable=False),
    Index(None, "url"),
)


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
