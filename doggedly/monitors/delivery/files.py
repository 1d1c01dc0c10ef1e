"""Notices as Markdown files, written so that a reader never sees half of one."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.records import Notice
from doggedly.reports.changes import render_notice

_LASTING = {
    errno.EACCES,
    errno.EPERM,
    errno.EROFS,
    errno.ENOTDIR,
    errno.EISDIR,
    errno.EEXIST,
    errno.ENAMETOOLONG,
}


def write_notice(folder: Path, notice: Notice) -> None:
    """Writes the notice's file. One that is there stays, with any notes of its reader's."""
    path = folder / f"{_file_stem(notice)}.md"
    with explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            replace(path, render_notice(notice).encode())


def replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def require_writable(folder: Path) -> None:
    """Raises unless the folder can be written to. It need not exist yet."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    with explained(folder):
        is_folder = nearest.is_dir()
    if not (is_folder and os.access(nearest, os.W_OK | os.X_OK)):
        fault = "cannot be written to" if is_folder else "is not a folder"
        raise DoggedlyError(ErrorKind.USAGE, f"{nearest} {fault}.", "Choose another path.")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Explains a failed write. A full disk or a lost mount may pass; a denial will not."""
    try:
        yield
    except OSError as error:
        kind = ErrorKind.REJECTED if error.errno in _LASTING else ErrorKind.UNAVAILABLE
        cause = f"Cannot write {path}: {error.strerror or 'another process is writing it'}."
        raise DoggedlyError(kind, cause, "Check the path, its permissions and the disk.") from None


def _file_stem(notice: Notice) -> str:
    """The id itself where that is a safe name. Different ids never share one."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", notice.id)[:120].strip("-")
    return stem if stem == notice.id else f"{stem}-{notice.uuid.hex[:12]}".lstrip("-")
