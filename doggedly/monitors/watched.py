"""What a monitor watches: each source's baseline, and the discovery sources that give new ones."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, delete, func, insert, select, true, update

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.records import Change, Coverage
from doggedly.core.monitors.steps import CheckPlan, DiscoverySource, StoredAddress
from doggedly.core.run.steps import PromptContext
from doggedly.core.run.working_memory import Finding
from doggedly.core.urls import canonical_url
from doggedly.core.value import Value
from doggedly.readers import readers_version
from doggedly.store.database import insert_new
from doggedly.store.runs.journal import StoredHit
from doggedly.store.tables.library_tables import documents, members
from doggedly.store.tables.monitor_tables import checks, listings, monitors, unreported, watched

Outcome = Literal["unchanged", "changed", "down"]
# What is known of the bytes of a source that is due because other readers have read it.
Rereading = Literal["", "same_bytes", "unsure"]

_MOST_GAPS = 20
_WANTED = watched.c.polled | watched.c.due


class CheckRef(NamedTuple):
    """A monitor's key, and the number of one of its checks."""

    monitor: str
    number: int


class LastScan(NamedTuple):
    """The readers and validators of a feed or the files, and when all were last taken in."""

    readers: str
    conditions: dict[str, str]
    started_at: datetime | None


class Watched(Value):
    """`facts` are quotes from the snapshot, whose text was first met at `seen_at`.

    `tried_in` is the last check that looked at it, `readers` are that check's, and `cause` its gap.
    """

    id: str
    url: StoredAddress
    snapshot_id: str | None = None
    facts: tuple[Finding, ...] = ()
    listed_id: str | None = None
    hits: tuple[StoredHit, ...] = ()
    polled: bool = False
    due: bool = False
    rereading: Rereading = ""
    tried_in: int = 0
    cause: str = ""
    readers: str = ""
    seen_at: datetime | None = None

    @classmethod
    def at(cls, url: str, **fields: object) -> "Watched":
        return cls.model_validate({"id": canonical_url(url), "url": url, **fields})


def load_check_ref(connection: Connection, run_id: str) -> CheckRef:
    query = select(checks.c.monitor, checks.c.number).filter_by(run_id=run_id)
    if row := connection.execute(query).first():
        return CheckRef(*row)
    raise DoggedlyError(ErrorKind.NOT_FOUND, "The monitor has been removed.")


def load_check_plan(connection: Connection, run_id: str, most_sources: int) -> CheckPlan:
    ref = load_check_ref(connection, run_id)
    context = connection.scalar(select(monitors.c.brief).filter_by(key=ref.monitor))
    untried = select(listings).where(_untried(listings, ref))
    rows = connection.execute(untried.order_by(listings.c.tried_in, listings.c.number))
    sources = connection.scalars(
        select(watched.c.id)
        .where(_untried(watched, ref), _WANTED)
        .order_by(watched.c.tried_in, watched.c.id)
        .limit(most_sources)
    ).all()
    return CheckPlan(
        brief=PromptContext.model_validate(context or {}),
        listings=tuple(DiscoverySource.model_validate(row, from_attributes=True) for row in rows),
        sources=tuple(sources),
    )


def load_watched(connection: Connection, monitor: str, id: str) -> Watched:
    row = connection.execute(select(watched).filter_by(monitor=monitor, id=id)).one()
    return Watched.model_validate(row, from_attributes=True)


def with_facts(connection: Connection, monitor: str) -> list[Watched]:
    query = select(watched).filter_by(monitor=monitor).order_by(watched.c.seen_at, watched.c.id)
    rows = connection.execute(query.where(watched.c.seen_at.is_not(None)))
    return [Watched.model_validate(row, from_attributes=True) for row in rows if row.facts]


def any_known(connection: Connection, monitor: str, ids: Sequence[str]) -> bool:
    query = select(watched.c.id).filter_by(monitor=monitor).where(watched.c.id.in_(ids))
    return connection.scalar(query.limit(1)) is not None


def add_watched(connection: Connection, monitor: str, sources: Iterable[Watched]) -> None:
    """Adds sources to the baseline. Of two with one id, the first stays."""
    insert_new(connection, watched, [{"monitor": monitor, **_row(each)} for each in sources])


def note_visit(
    connection: Connection,
    ref: CheckRef,
    source: Watched,
    outcome: Outcome,
    *,
    changes: Sequence[Change] = (),
    cause: str = "",
) -> None:
    """Moves the source's baseline and stores its changes together, and only once in a check."""
    connection.execute(select(monitors.c.key).filter_by(key=ref.monitor).with_for_update())
    values = _row(source) | {"tried_in": ref.number, "outcome": outcome, "cause": cause}
    values["readers"] = readers_version()
    this = update(watched).where(_untried(watched, ref), watched.c.id == source.id)
    if connection.execute(this.values(values)).rowcount and changes:
        last = select(func.max(unreported.c.number)).filter_by(monitor=ref.monitor)
        rows = [
            {"monitor": ref.monitor, "number": number, "body": change.model_dump_json()}
            for number, change in enumerate(changes, (connection.scalar(last) or 0) + 1)
        ]
        connection.execute(insert(unreported), rows)


def note_scan(
    connection: Connection,
    ref: CheckRef,
    source: DiscoverySource,
    cause: str = "",
    found: LastScan | None = None,
) -> None:
    this = update(listings).filter_by(monitor=ref.monitor, number=source.number)
    this = this.values(tried_in=ref.number, cause=cause, outcome="down" if cause else "unchanged")
    if found:
        this = this.values(readers=found.readers, conditions=found.conditions)
    connection.execute(this)


def list_as_feed(connection: Connection, ref: CheckRef, source: Watched) -> None:
    """Makes a feed of an address that the user gave, which was down at the baseline."""
    number = select(func.max(listings.c.number)).filter_by(monitor=ref.monitor)
    row = {"monitor": ref.monitor, "number": (connection.scalar(number) or 0) + 1}
    row["readers"] = readers_version()
    if connection.execute(delete(watched).filter_by(monitor=ref.monitor, id=source.id)).rowcount:
        connection.execute(insert(listings), row | {"kind": "feed", "target": source.url})


def last_scan(connection: Connection, monitor: str, source: DiscoverySource) -> LastScan:
    query = select(listings).filter_by(monitor=monitor, number=source.number)
    row = connection.execute(query).one()
    which = checks.c.number == row.tried_in if row.tried_in else checks.c.is_baseline
    started = select(func.max(checks.c.started_at)).where(checks.c.monitor == monitor, which)
    return LastScan(
        row.readers, dict(row.conditions), None if row.cause else connection.scalar(started)
    )


def entries_of(connection: Connection, corpus_id: str) -> dict[str, str]:
    """The id of the snapshot at each address."""
    query = select(members.c.url, documents.c.snapshot_id).join(documents)
    rows = connection.execute(query.where(members.c.corpus_id == corpus_id))
    return {row.url: row.snapshot_id for row in rows}


def listed_now(connection: Connection, monitor: str) -> dict[str, tuple[str, str | None]]:
    """The address and the listed text of each source, by id."""
    query = select(watched.c.id, watched.c.url, watched.c.listed_id).filter_by(monitor=monitor)
    return {id: (url, listed_id) for id, url, listed_id in connection.execute(query)}


def relist(
    connection: Connection,
    monitor: str,
    id: str,
    listed_id: str | None,
    *,
    rereading: Rereading = "",
) -> None:
    """Makes a source due. `rereading` speaks of the time since it was last listed."""
    values: dict[str, object] = {"listed_id": listed_id, "due": True, "rereading": ""}
    if rereading and not (source := load_watched(connection, monitor, id)).due:
        if source.snapshot_id == source.listed_id and not (source.facts or source.polled):
            # There is nothing to move, so a large folder does not use up the checks' limits.
            values |= {"snapshot_id": listed_id, "due": False}
        else:
            values["rereading"] = rereading
    connection.execute(update(watched).filter_by(monitor=monitor, id=id).values(values))


def rename(connection: Connection, monitor: str, id: str, to: Watched) -> None:
    """Gives a source its new address and its listing. Its baseline stays."""
    values = to.model_dump(include={"id", "url", "listed_id", "due", "rereading"})
    connection.execute(update(watched).filter_by(monitor=monitor, id=id).values(values))


def move(connection: Connection, monitor: str, id: str, to: Watched) -> None:
    """Gives a renamed file its new address. Its text is the same, so it keeps its facts."""
    source = load_watched(connection, monitor, id)
    is_current = source.snapshot_id == source.listed_id
    values = to.model_dump(include={"id", "url", "listed_id"})
    values |= {"snapshot_id": to.listed_id} if is_current else {}
    connection.execute(update(watched).filter_by(monitor=monitor, id=id).values(values))


def load_coverage(connection: Connection, ref: CheckRef) -> tuple[Coverage, list[str]]:
    """Counts what the check looked at, and gives a gap for each thing that was down or unsure."""
    tried: list[tuple[str, str]] = []
    left = 0
    for table, wanted in ((listings, true()), (watched, _WANTED)):
        outcomes = select(table.c.outcome, table.c.cause).filter_by(monitor=ref.monitor)
        tried += connection.execute(outcomes.filter_by(tried_in=ref.number))
        left += connection.scalar(select(func.count()).where(_untried(table, ref), wanted)) or 0
    down = sorted(cause for outcome, cause in tried if outcome == "down")
    unsure = sorted(cause for outcome, cause in tried if cause and outcome != "down")
    changed = sum(outcome == "changed" for outcome, _ in tried)
    counts = {"changed": changed, "down": len(down), "left": left, "unsure": len(unsure)}
    return Coverage(checked=len(tried) - len(down), **counts), down[:_MOST_GAPS] + unsure


def _untried(table: Table, ref: CheckRef) -> ColumnElement[bool]:
    return (table.c.monitor == ref.monitor) & (table.c.tried_in < ref.number)


def _row(source: Watched) -> dict[str, object]:
    return source.model_dump(mode="json") | {"seen_at": source.seen_at}
