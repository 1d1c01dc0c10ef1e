"""What a monitor watches: each source's baseline, and the listings where new sources turn up."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, delete, func, insert, select, update

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.records import Change, Coverage
from doggedly.core.monitors.steps import CheckPlan, DiscoverySource, StoredAddress
from doggedly.core.run.steps import PromptContext
from doggedly.core.run.working_memory import Finding
from doggedly.core.urls import canonical_url
from doggedly.core.value import Value
from doggedly.store.database import insert_new
from doggedly.store.runs.journal import StoredHit
from doggedly.store.tables.library_tables import documents, members
from doggedly.store.tables.monitor_tables import checks, listings, monitors, unreported, watched

Outcome = Literal["unchanged", "changed", "down"]

_MOST_GAPS = 20
_WANTED = watched.c.polled | watched.c.due


class CheckRef(NamedTuple):
    """A monitor's key, and the number of one of its checks."""

    monitor: str
    number: int


class Watched(Value):
    """`facts` are places in the snapshot, whose text was first met at `seen_at`."""

    id: str
    url: StoredAddress
    snapshot_id: str | None = None
    facts: tuple[Finding, ...] = ()
    listed_id: str | None = None
    hits: tuple[StoredHit, ...] = ()
    polled: bool = False
    due: bool = False
    tried_in: int = 0
    seen_at: datetime | None = None

    @classmethod
    def at(cls, url: str, **fields: object) -> "Watched":
        return cls.model_validate({"id": canonical_url(url), "url": url, **fields})


def place_of(connection: Connection, run_id: str) -> CheckRef:
    query = select(checks.c.monitor, checks.c.number).filter_by(run_id=run_id)
    if row := connection.execute(query).first():
        return CheckRef(*row)
    raise DoggedlyError(ErrorKind.NOT_FOUND, "The monitor has been removed.")


def load_agenda(connection: Connection, run_id: str, most_sources: int) -> CheckPlan:
    place = place_of(connection, run_id)
    brief = connection.scalar(select(monitors.c.brief).filter_by(key=place.monitor))
    untried = select(listings).where(_untried(listings, place))
    rows = connection.execute(untried.order_by(listings.c.tried_in, listings.c.number))
    sources = connection.scalars(
        select(watched.c.id)
        .where(_untried(watched, place), _WANTED)
        .order_by(watched.c.tried_in, watched.c.id)
        .limit(most_sources)
    ).all()
    return CheckPlan(
        brief=PromptContext.model_validate(brief or {}),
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
    """Of two with one id, the first stays."""
    insert_new(connection, watched, [{"monitor": monitor, **_row(each)} for each in sources])


def note_visit(
    connection: Connection,
    place: CheckRef,
    source: Watched,
    outcome: Outcome,
    *,
    changes: Sequence[Change] = (),
    cause: str = "",
) -> None:
    """Moves the source's baseline and stores its changes together, and only once in a check."""
    connection.execute(select(monitors.c.key).filter_by(key=place.monitor).with_for_update())
    values = _row(source) | {"tried_in": place.number, "outcome": outcome, "cause": cause}
    this = update(watched).where(_untried(watched, place), watched.c.id == source.id)
    if connection.execute(this.values(values)).rowcount and changes:
        last = select(func.max(unreported.c.number)).filter_by(monitor=place.monitor)
        rows = [
            {"monitor": place.monitor, "number": number, "body": change.model_dump_json()}
            for number, change in enumerate(changes, (connection.scalar(last) or 0) + 1)
        ]
        connection.execute(insert(unreported), rows)


def note_scan(
    connection: Connection,
    place: CheckRef,
    listing: DiscoverySource,
    cause: str = "",
    conditions: Mapping[str, str] | None = None,
) -> None:
    values: dict[str, object] = {"tried_in": place.number, "cause": cause}
    values |= {"outcome": "down" if cause else "unchanged"}
    values |= {} if conditions is None else {"conditions": dict(conditions)}
    this = update(listings).filter_by(monitor=place.monitor, number=listing.number)
    connection.execute(this.values(values))


def list_as_feed(connection: Connection, place: CheckRef, source: Watched) -> None:
    """For an address that the user gave, which was down when the baseline was taken."""
    number = select(func.max(listings.c.number)).filter_by(monitor=place.monitor)
    row = {"monitor": place.monitor, "number": (connection.scalar(number) or 0) + 1}
    if connection.execute(delete(watched).filter_by(monitor=place.monitor, id=source.id)).rowcount:
        connection.execute(insert(listings), row | {"kind": "feed", "target": source.url})


def feed_conditions(
    connection: Connection, monitor: str, listing: DiscoverySource
) -> dict[str, str]:
    query = select(listings.c.conditions).filter_by(monitor=monitor, number=listing.number)
    return dict(connection.scalar(query) or {})


def entries_of(connection: Connection, corpus_id: str) -> dict[str, str]:
    """The id of the snapshot at each address."""
    query = select(members.c.url, documents.c.snapshot_id).join(documents)
    rows = connection.execute(query.where(members.c.corpus_id == corpus_id))
    return {row.url: row.snapshot_id for row in rows}


def listed_now(connection: Connection, monitor: str) -> dict[str, tuple[str, str | None]]:
    """The address and the listed text of each source, by id."""
    query = select(watched.c.id, watched.c.url, watched.c.listed_id).filter_by(monitor=monitor)
    return {id: (url, listed_id) for id, url, listed_id in connection.execute(query)}


def relist(connection: Connection, monitor: str, id: str, listed_id: str | None) -> None:
    this = update(watched).filter_by(monitor=monitor, id=id)
    connection.execute(this.values(listed_id=listed_id, due=True))


def move(connection: Connection, monitor: str, id: str, to: Watched) -> None:
    """A file with another name and the same text keeps its facts."""
    source = load_watched(connection, monitor, id)
    is_current = source.snapshot_id == source.listed_id
    values = to.model_dump(include={"id", "url", "listed_id"})
    values |= {"snapshot_id": to.listed_id} if is_current else {}
    connection.execute(update(watched).filter_by(monitor=monitor, id=id).values(values))


def load_coverage(connection: Connection, place: CheckRef) -> tuple[Coverage, list[str]]:
    """With a gap for each thing that was down."""
    tried = [
        row
        for table in (listings, watched)
        for row in connection.execute(
            select(table.c.outcome, table.c.cause).filter_by(
                monitor=place.monitor, tried_in=place.number
            )
        )
    ]
    left = sum(
        connection.scalar(select(func.count()).select_from(table).where(*conditions)) or 0
        for table, *conditions in (
            (listings, _untried(listings, place)),
            (watched, _untried(watched, place), _WANTED),
        )
    )
    gaps = sorted(cause for outcome, cause in tried if outcome == "down")
    changed = sum(outcome == "changed" for outcome, _ in tried)
    coverage = Coverage(checked=len(tried) - len(gaps), changed=changed, down=len(gaps), left=left)
    return coverage, gaps[:_MOST_GAPS]


def _untried(table: Table, place: CheckRef) -> ColumnElement[bool]:
    return (table.c.monitor == place.monitor) & (table.c.tried_in < place.number)


def _row(source: Watched) -> dict[str, object]:
    return source.model_dump(mode="json") | {"seen_at": source.seen_at}
