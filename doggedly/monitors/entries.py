"""Holds what a folder or a feed lists now against what a monitor knows of it."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select

from doggedly.core.text.terms import terms
from doggedly.core.urls import canonical_url
from doggedly.library.feeds import made_up_from
from doggedly.library.writer import file_history
from doggedly.monitors import watched
from doggedly.monitors.watched import CheckRef, LastScan, Rereading, Watched
from doggedly.store.runs.snapshots import load_snapshot
from doggedly.store.tables.run_tables import snapshots

# The share of its words that a text keeps when other readers read it.
_SAME_TEXT = 0.8


class Scan(NamedTuple):
    """`entries` has the id of the snapshot at each address.

    `same_bytes` says that a feed's validators are those of the `last` scan.
    """

    entries: Mapping[str, str]
    last: LastScan
    is_deleted: Callable[[str], bool] = lambda url: False
    same_bytes: bool = False


def take_entries(connection: Connection, check_ref: CheckRef, scan: Scan) -> str:
    """Makes the new, the changed and the deleted entries due. Gives the readers that read them."""
    monitor, any_listed = check_ref.monitor, next(iter(scan.entries.values()), None)
    readers: str = _about(connection, any_listed).readers if any_listed else scan.last.readers
    has_new_readers = readers != scan.last.readers

    def is_reread(url: str, listed_id: str) -> bool:
        """Whether the readers have changed since a text was read, and its bytes have not."""
        old, file = _about(connection, listed_id), file_history(connection, url)
        is_same = file.is_unchanged_since(old.fetched_at) if file else scan.same_bytes
        return is_same and old.readers != readers

    known, new = watched.listed_now(connection, monitor), []
    for url, snapshot_id in scan.entries.items():
        id = canonical_url(url)
        if id not in known:
            rereading = _arrival(connection, scan, url) if has_new_readers else ""
            new.append(Watched.at(url, listed_id=snapshot_id, due=True, rereading=rereading))
        elif (listed_id := known.pop(id)[1]) != snapshot_id:
            is_same = listed_id is not None and is_reread(url, listed_id)
            watched.relist(
                connection, monitor, id, snapshot_id, rereading="same_bytes" if is_same else ""
            )
    arrivals = _Arrivals(connection, new)
    for id, (url, listed_id) in known.items():
        # The address of an entry with no link or id depends on its text.
        is_deleted, start = scan.is_deleted(url), made_up_from(url)
        if not listed_id or not (is_deleted or start):
            continue
        if is_deleted and (moved := arrivals.take_same(listed_id)):
            watched.move(connection, monitor, id, moved)
        elif has_new_readers and (moved := arrivals.take_alike(listed_id, start)):
            watched.rename(connection, monitor, id, moved)
        elif is_deleted:
            # New readers may pass over a file that is there, as only links or as a copy.
            file = file_history(connection, url) if has_new_readers else None
            is_passed_over = file and file.readers in (None, readers)
            watched.relist(
                connection, monitor, id, None, rereading="unsure" if is_passed_over else ""
            )
    watched.add_watched(connection, monitor, arrivals.left.values())
    return readers


class _Arrivals:
    """The entries at new addresses, some of which may be known ones that have moved."""

    def __init__(self, connection: Connection, entries: list[Watched]) -> None:
        self.left = {each.url: each for each in entries}
        self._connection = connection
        self._words = cache(lambda id: set(terms(load_snapshot(connection, id).document.text)))

    @cached_property
    def _by_text(self) -> dict[str, str]:
        return {_about(self._connection, e.listed_id).sha256: url for url, e in self.left.items()}

    def take_same(self, old_id: str) -> Watched | None:
        return self.left.pop(self._by_text.get(_about(self._connection, old_id).sha256, ""), None)

    def take_alike(self, old_id: str, start: str) -> Watched | None:
        """Takes the entry most like a text of other readers, of those whose address has `start`."""

        def share(url: str) -> float:
            words = self._words(old_id)
            return len(words & self._words(self.left[url].listed_id)) / (len(words) or 1)

        best = max((url for url in self.left if url.startswith(start)), key=share, default=None)
        return self.left.pop(best) if best and share(best) >= _SAME_TEXT else None


def _arrival(connection: Connection, scan: Scan, url: str) -> Rereading:
    """Tells an entry that earlier readers refused or passed over from one that is new."""
    file, since = file_history(connection, url), scan.last.started_at
    if not (file and since):
        return "same_bytes" if scan.same_bytes else ""
    if not file.was_seen_before(since):
        return ""
    return "same_bytes" if file.is_unchanged_since(since) else "unsure"


def _about(connection: Connection, snapshot_id: str | None) -> Row[*tuple[Any, ...]]:
    columns = (snapshots.c.sha256, snapshots.c.readers, snapshots.c.fetched_at)
    return connection.execute(select(*columns).filter_by(id=snapshot_id)).one()
