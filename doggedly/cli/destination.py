"""Where a report goes, and in which format."""

import errno
import os
import secrets
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from doggedly.cli.streams import Exit, command_for, emit, say
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.report import Report
from doggedly.reports import BINARY, FILE_TYPES, Format, render
from doggedly.settings import expand_home

if TYPE_CHECKING:
    from doggedly.client import Client

_FORMAT_BY_EXTENSION: dict[str, Format] = {
    ".csl.json": "csl-json",  # before .json, which would match too
    **{extension: format for format, (extension, _) in FILE_TYPES.items()},
    ".markdown": "markdown",
    ".text": "text",
    ".htm": "html",
}


@dataclass(frozen=True)
class Destination:
    path: Path | None
    format: Format
    json: bool

    async def deliver(self, client: "Client", report: Report) -> Exit:
        stored = f"The report is stored. Get it with: {command_for('show', report.id)}"
        try:
            document = await client.export(report.id, self.format, report.version)
        except DoggedlyError as error:
            raise DoggedlyError(error.kind, error.cause, f"{error.fix} {stored}") from None
        if self.path is None:
            emit(document if self.format in BINARY else document.decode())
        else:
            try:
                _write_whole(self.path, document)
            except OSError as error:
                cause = f"Cannot write {self.path}: {error.strerror}."
                raise DoggedlyError(ErrorKind.UNAVAILABLE, cause, stored) from None
            say(f"Wrote {self.path} ({report.status.replace('_', ' ')}).")
            if self.json:
                emit(render(report, "json"))
        return Exit.DONE if report.status == "complete" else Exit.INCOMPLETE


def choose_destination(path: Path | None, format: Format | None, *, json: bool) -> Destination:
    """Refuses a file that cannot be written now, before any money is spent on its content."""
    default: Format = "json" if json else "markdown"
    if path is None:
        if json and format not in (None, "json"):
            raise DoggedlyError(
                ErrorKind.USAGE,
                f"--json and --format {format} both ask for standard output.",
                "Drop one, or send the report to a file with -o.",
            )
        if format in BINARY and sys.stdout.isatty():
            raise _not_for_terminals(format)
        return Destination(None, format or default, json)
    path = expand_home(path)
    name = path.name.lower()
    guesses = (each for ending, each in _FORMAT_BY_EXTENSION.items() if name.endswith(ending))
    format = format or next(guesses, default)
    try:
        _try_writing(path)
        if format in BINARY and _is_terminal(path):
            raise _not_for_terminals(format)
    except OSError as error:
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"Cannot write {path}: {error.strerror}.",
            "Give -o a file in a folder that exists and that you can write to.",
        ) from None
    return Destination(path, format, json)


def _not_for_terminals(format: Format | None) -> DoggedlyError:
    cause = f"The format {format} is binary, and cannot be shown on a terminal."
    return DoggedlyError(ErrorKind.USAGE, cause, "Send it to a file with -o.")


def _is_terminal(path: Path) -> bool:
    if not path.is_char_device():
        return False
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_NOCTTY), "wb") as device:
        return device.isatty()


def _try_writing(path: Path) -> None:
    if path.is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    if path.exists() and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")
    if not _is_stream(path):
        tempfile.TemporaryFile(dir=Path(os.path.realpath(path)).parent).close()


def _is_stream(path: Path) -> bool:
    """A device or a pipe, never to be replaced. /dev/stdout counts even when it leads to a file."""
    return path.exists() and (not path.is_file() or str(path.parent) in ("/dev", "/dev/fd"))


def _write_whole(path: Path, document: bytes) -> None:
    """The file has either its old content or all of the new."""
    if _is_stream(path):
        with path.open("ab") as stream:
            stream.write(document)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".doggedly-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(document)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
