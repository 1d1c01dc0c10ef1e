"""Results go to stdout, everything else to stderr, and the outcome into the exit code."""

import os
import shlex
import sys
from enum import IntEnum
from typing import TextIO

from pydantic_core import to_jsonable_python

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.reports.printable import printable, printable_json


class Exit(IntEnum):
    DONE = 0
    FAILURE = 1
    USAGE = 2
    INCOMPLETE = 3
    INTERRUPTED = 130
    CLOSED_PIPE = 141


def emit(output: str | bytes) -> None:
    try:
        if isinstance(output, bytes):
            sys.stdout.buffer.write(output)
        else:
            print(printable(output).removesuffix("\n"))
        sys.stdout.flush()
    except OSError as error:
        _discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            raise
        raise DoggedlyError(
            ErrorKind.UNAVAILABLE,
            f"Cannot write the output: {error.strerror}.",
            "Send it somewhere else.",
        ) from None


def emit_json(data: object) -> None:
    """Prints plain data or pydantic models."""
    emit(printable_json(to_jsonable_python(data, by_alias=False)))


def emit_result(data: object, text: str, *, json: bool) -> None:
    if json:
        emit_json(data)
    else:
        emit(text)


def say(text: str, end: str = "\n") -> None:
    """A run goes on even when nobody reads its progress."""
    try:
        print(printable(text), end=end, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def command_for(name: str, run_id: str) -> str:
    """A command that can be pasted into a shell."""
    return f"doggedly {name} {shlex.quote(run_id)}"


def _discard(stream: TextIO) -> None:
    # Python flushes the stream once more on exit, and would complain.
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
