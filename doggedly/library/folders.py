"""Reads the files and folders given with `--source` into the library."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Snapshot
from doggedly.core.text.decoding import clean
from doggedly.library.search import Corpus, Library
from doggedly.library.writer import FileRecord, digest, known_files, save_corpus, save_files
from doggedly.readers import readers_version
from doggedly.readers.copies import page_sources, sketch
from doggedly.readers.limits import LARGEST_FILE, LARGEST_PDF, is_pdf
from doggedly.readers.parsers import ParserLostError, Parsers
from doggedly.readers.source import ONLY_LINKS, READABLE
from doggedly.store.database import Database

_NOT_DOCUMENTS = frozenset(
    """
    .avif .bmp .gif .heic .ico .jpeg .jpg .png .svg .tif .tiff .webp
    .mov .mp3 .mp4 .ogg .wav .webm .eot .otf .ttf .woff .woff2 .css .less .sass .scss
    .bat .cjs .js .jsx .map .mjs .ps1 .py .pyc .pyi .rb .sh .ts .tsx .wasm
    """.split()  # noqa: SIM905
)
_MOST_PARSERS = 8
_FILES_A_TRANSACTION, _CHARACTERS_A_TRANSACTION = 100, 5_000_000


class _File(NamedTuple):
    path: Path
    name: str  # as the user would look for it
    stamp: str


_Outcome = tuple[FileRecord, Snapshot | None]


def index_sources(
    database: Database,
    paths: Sequence[Path],
    on_progress: Callable[[int, int], None] | None = None,
) -> Corpus:
    """Indexes files, blocking. `on_progress(done, total)` counts new and changed ones."""
    files, skipped = _find_files(paths)
    known = known_files(database, files)
    records = {url: known[url] for url in known if known[url].stamp == files[url].stamp}
    changed = {url: file for url, file in files.items() if url not in records}
    records |= _read_files(database, changed, on_progress)
    skipped += [
        f"{files[url].name}: {record.problem}"
        for url, record in records.items()
        if record.problem not in ("", ONLY_LINKS)
    ]
    skipped.sort()
    readable = {url: record.snapshot_id for url, record in records.items() if record.snapshot_id}
    if not readable:
        raise DoggedlyError(
            ErrorKind.USAGE,
            " ".join([f"Nothing can be read in {', '.join(map(_shown, paths))}.", *skipped[:3]]),
            f"Give --source a file of {READABLE}, or a folder that holds some.",
        )
    copies = page_sources({url: records[url].sketch for url in sorted(readable)})
    ids = (snapshot_id for url, snapshot_id in readable.items() if url not in copies)
    return Library(database).corpus(save_corpus(database, paths, ids, skipped))


def read_file(path: Path) -> Snapshot:
    """Reads one file, blocking, into the snapshot that indexing would store."""
    fix = "Give a file, or a URL that starts with https://."
    found = _existing(path, fix)
    if found.is_dir():
        raise DoggedlyError(ErrorKind.USAGE, f"{_shown(path)} is a folder.", fix)
    with closing(Parsers(1)) as parsers:
        record, snapshot = _read_file(parsers, found.as_uri(), _File(found, found.name, ""))
    if snapshot is None:
        raise DoggedlyError(ErrorKind.UNREADABLE, f"{_shown(path)}: {record.problem}")
    return snapshot


def _find_files(paths: Sequence[Path]) -> tuple[dict[str, _File], list[str]]:
    files: dict[str, _File] = {}
    skipped: list[str] = []
    version = readers_version()
    fix = "Give --source a file, a folder or a URL that starts with https://."
    for root in sorted({_existing(path, fix) for path in paths}):

        def skip(error: OSError, base: Path = root.parent) -> None:
            skipped.append(f"{_shown(Path(error.filename).relative_to(base))}: {error.strerror}.")

        for path in _walk(root, skip) if root.is_dir() else [root]:
            try:
                status = path.stat()
            except OSError as error:
                skip(error)
                continue
            # The change time also shows an edit that kept the size and modification time.
            facts = (version, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            file = _File(path, _shown(path.relative_to(root.parent)), digest(map(str, facts)))
            files.setdefault(path.as_uri(), file)
    return files, skipped


def _existing(path: Path, fix: str) -> Path:
    try:
        found = path.expanduser().resolve(strict=True)
    except FileNotFoundError:
        problem = "does not exist"
    except (OSError, RuntimeError, ValueError) as error:
        problem = f"cannot be opened: {getattr(error, 'strerror', error)}"
    else:
        if found.is_dir() or found.is_file():
            return found
        problem = "is not a file or a folder"
    raise DoggedlyError(ErrorKind.USAGE, f"The source {_shown(path)} {problem}.", fix)


def _walk(root: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """No link is followed: one leads out of the folder, or to something found anyway."""
    for folder, folders, names in os.walk(root, onerror=on_error):
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        for name in sorted(names):
            path = Path(folder, name)
            if name[0] == "." or path.suffix.lower() in _NOT_DOCUMENTS:
                continue
            try:
                if not path.is_symlink() and path.is_file():
                    yield path
            except OSError as error:
                on_error(error)


def _read_files(
    database: Database, files: dict[str, _File], on_progress: Callable[[int, int], None] | None
) -> dict[str, FileRecord]:
    records: dict[str, FileRecord] = {}
    unsaved: list[_Outcome] = []
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Starting a process costs as much as parsing a few dozen files.
    size = min(cores or 1, _MOST_PARSERS, 1 + len(files) // 20)
    with ThreadPoolExecutor(size + 1) as threads, closing(Parsers(size)) as parsers:
        waiting = iter(files.items())
        reading: deque[Future[_Outcome]] = deque()
        for done in range(1, len(files) + 1):
            while len(reading) < 16 * size and (item := next(waiting, None)):
                reading.append(threads.submit(_read_file, parsers, *item))
            record, snapshot = reading.popleft().result()
            records[record.url] = record
            unsaved.append((record, snapshot))
            if _is_full(unsaved) or done == len(files):
                save_files(database, [r for r, _ in unsaved], [s for _, s in unsaved if s])
                unsaved.clear()
            if on_progress:
                on_progress(done, len(files))
    return records


def _is_full(unsaved: list[_Outcome]) -> bool:
    characters = sum(len(snapshot.document.text) for _, snapshot in unsaved if snapshot)
    return len(unsaved) >= _FILES_A_TRANSACTION or characters > _CHARACTERS_A_TRANSACTION


def _read_file(parsers: Parsers, url: str, file: _File) -> _Outcome:
    """A failure that may pass gets no stamp, so that the file is tried again next time."""
    try:
        with file.path.open("rb") as opened:
            largest = LARGEST_PDF if is_pdf(opened.read(1024)) else LARGEST_FILE
        if file.path.stat().st_size > largest:
            problem = f"It is larger than {largest // 1_000_000} MB."
            return FileRecord(url, file.stamp, problem=problem), None
        document = parsers.read(file.path.read_bytes(), url)
    except OSError as error:
        return FileRecord(url, "", problem=f"{error.strerror}."), None
    except ParserLostError as error:
        return FileRecord(url, "", problem=error.cause), None
    except DoggedlyError as error:
        if error.kind is ErrorKind.UNAVAILABLE:
            raise
        return FileRecord(url, file.stamp, problem=error.cause), None
    if not document.title:
        document = document.model_copy(update={"title": _title(file.path)})
    snapshot = Snapshot(url=url, document=document, fetched_at=datetime.now(UTC))
    return FileRecord(url, file.stamp, snapshot.id, sketch(document.text)), snapshot


def _title(path: Path) -> str:
    """Gives a file's name without its extension. The end of `Apache-2.0` or `v1.2a` is none."""
    is_extension = re.fullmatch(r"\.[a-z][a-z0-9]{0,7}", path.suffix, re.I)
    return _shown(Path(path.stem if is_extension else path.name))


def _shown(path: Path) -> str:
    """A name that is not UTF-8 arrives with surrogates, which cannot be stored."""
    return clean(str(path))
