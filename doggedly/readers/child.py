"""The program of a parser process: one request on stdin, one reply on stdout, until the end.

An empty line before the reply says that another page is done.
"""

import faulthandler
import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any, TextIO

from doggedly.core.errors import DoggedlyError
from doggedly.readers import limits, progress, read_document


def serve() -> None:
    # A library that prints must not write into the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    threading.Thread(target=_exit_without, args=(os.getppid(),), daemon=True).start()
    print(f"\n{os.getpid()} ready", file=replies, flush=True)
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        data = sys.stdin.buffer.read(request["size"])
        progress.listen(partial(_advance, replies, len(data), count(1)))
        _exit_if_stuck(len(data), 0)
        reply = _reply(data, request["url"], request["content_type"])
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), file=replies, flush=True)


def _advance(replies: TextIO, size: int, pages: Iterator[int]) -> None:
    print(file=replies, flush=True)
    _exit_if_stuck(size, next(pages))


def _exit_if_stuck(size: int, pages: int) -> None:
    """Sets a timer that needs no interpreter lock, so it also ends an orphan that is stuck in C."""
    seconds = 2 * limits.CLOCK_FACTOR * limits.seconds_allowed(size, pages)  # after the parent's
    faulthandler.dump_traceback_later(seconds, exit=True)


def _reply(data: bytes, url: str, content_type: str) -> dict[str, Any]:
    try:
        return {"document": read_document(data, url=url, content_type=content_type).model_dump()}
    except DoggedlyError as error:
        return {"kind": error.kind, "cause": error.cause, "fix": error.fix}
    except MemoryError:
        return {
            "kind": "unreadable",
            "cause": "Parsing it needs more memory than there is.",
            "fix": "",
        }
    except Exception as error:  # noqa: BLE001 - parsers raise anything on a malformed document
        cause = f"It could not be parsed ({type(error).__name__})."
        return {"kind": "unreadable", "cause": cause, "fix": ""}


def _exit_without(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
