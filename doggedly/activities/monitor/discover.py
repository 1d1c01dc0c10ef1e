"""Finds what a check should look at: new hits, and new or changed files and feed entries."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from sqlalchemy import Connection

from doggedly.activities.research import corpus_of
from doggedly.activities.services import Services
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import is_url
from doggedly.core.monitors.steps import CheckPlan, CheckPlanRequest, ScanStep
from doggedly.core.run.steps import Result
from doggedly.core.urls import canonical_url
from doggedly.library.feeds import made_up_from
from doggedly.library.indexing import index_feed
from doggedly.monitors import watched
from doggedly.monitors.entries import Scan, take_entries
from doggedly.monitors.watched import CheckRef, LastScan, Watched
from doggedly.readers import readers_version
from doggedly.store.runs.journal import hits_for
from doggedly.store.runs.runs import load_goal


async def plan_check(services: Services, step: CheckPlanRequest) -> CheckPlan:
    return await services.database.query(watched.load_check_plan, step.run_id, step.most_sources)


async def scan(services: Services, step: ScanStep) -> Result:
    database, source = services.database, step.listing
    check_ref = await database.query(watched.load_check_ref, step.run_id)
    cause, found = step.cause, None
    try:
        if source.kind == "search":
            await database.transact(_take_hits, check_ref, step)
        elif source.kind == "feed":
            found = await _scan_feed(services, check_ref, step)
        else:
            found = await _scan_files(services, check_ref, step)
    except DoggedlyError as error:
        cause = error.cause
    gap = cause and f"Could not check {step.target[:200]}: {cause}"
    await database.transact(watched.note_scan, check_ref, source, gap, found)
    return Result(note=cause or "scanned")


async def _scan_feed(services: Services, check_ref: CheckRef, step: ScanStep) -> LastScan:
    """Takes in a feed's entries. One that has dropped off the feed's end is not withdrawn."""
    database = services.database
    last = await database.query(watched.last_scan, check_ref.monitor, step.listing)
    # New readers need the bytes, so that their text is the baseline before the feed next changes.
    asked = last.conditions if last.readers == readers_version() else {}
    feed, conditions = await services.fetcher.download(step.listing.target, asked)
    if feed.not_modified:
        return last
    corpus = await asyncio.to_thread(index_feed, database, feed.data, feed.url)
    entries = await database.query(watched.entries_of, corpus.id)
    scan = Scan(entries, last, same_bytes=bool(conditions) and conditions == last.conditions)
    readers = await database.transact(take_entries, check_ref, scan)
    return last._replace(readers=readers, conditions=conditions)


async def _scan_files(services: Services, check_ref: CheckRef, step: ScanStep) -> LastScan:
    """Takes in the files. A missing source does not keep the others from being checked."""
    database = services.database
    goal = await database.query(load_goal, step.run_id)
    paths = [source for source in goal.sources if not is_url(source)]
    missing: Sequence[str] = ()
    down: Sequence[Path] = ()
    if services.reads_local_files:
        known = await database.query(watched.listed_now, check_ref.monitor)
        urls = {url for url, _ in known.values()}
        missing, down = await asyncio.to_thread(_missing_and_down, paths, urls)
    entries: Mapping[str, str] = {}
    skipped: Sequence[str] = ()
    if present := [path for path in paths if path not in missing]:
        corpus = await asyncio.to_thread(corpus_of, services, present)
        entries, skipped = await database.query(watched.entries_of, corpus.id), corpus.skipped
    last = await database.query(watched.last_scan, check_ref.monitor, step.listing)
    scan = Scan(entries, last, partial(_is_deleted, skipped=skipped, down=down))
    readers = await database.transact(take_entries, check_ref, scan)
    if down:
        raise DoggedlyError(ErrorKind.UNAVAILABLE, f"The source {down[0]} cannot be found.")
    return last._replace(readers=readers)


def _missing_and_down(paths: Sequence[str], known: set[str]) -> tuple[list[str], list[Path]]:
    """A file that has left its folder was deleted. A whole folder may only be unmounted."""
    missing = [path for path in paths if not os.access(path, os.F_OK)]
    down = [
        path
        for path in map(Path, map(os.path.realpath, missing))
        if path.as_uri() not in known or not os.access(path.parent, os.X_OK)
    ]
    return missing, down


def _take_hits(connection: Connection, check_ref: CheckRef, step: ScanStep) -> None:
    for url in step.urls:
        hits = hits_for(connection, step.run_id, url)
        names = [canonical_url(url), *(name for hit in hits for name in hit.identities)]
        if not watched.any_known(connection, check_ref.monitor, names):
            watched.add_watched(
                connection, check_ref.monitor, [Watched.at(url, hits=hits, due=True)]
            )


def _is_deleted(url: str, skipped: Sequence[str], down: Sequence[Path]) -> bool:
    """A file that cannot be read just now is not, and neither is an entry of a feed file."""
    path = f"{unquote(url)}/"
    unreadable = any(f"/{each.partition(': ')[0]}/" in path for each in skipped)
    unreadable |= any(f"{url}/".startswith(f"{each.as_uri()}/") for each in down)
    return url.startswith("file:") and not made_up_from(url) and not unreadable
