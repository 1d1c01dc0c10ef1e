"""Relays a run's model requests through a folder, to be answered from the prompt alone.

A benchmark gives a `Relay` to the stand-in model, which keeps the bill. Whoever answers repeats:

    python -m benchmarks.relay next FOLDER     # waits, then names the files to read
    python -m benchmarks.relay reply FOLDER    # takes lines of `ID: JSON` on standard input

Replies are kept by a hash of the request, so a run that is made again in the same folder replays
those that it has. Sources and facts are numbered as they arrive, so a prompt that lists them may
come out differently, and is then asked anew.
"""

import argparse
import hashlib
import json
import os
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import Any, Self

import psutil
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from testkit.standins.models import Call, Fault

FILE_CHARACTERS = 90_000
# A viewer puts a number before each line.
_LINE_NUMBER_CHARACTERS = 8
_POLL_SECONDS = 0.3
_LONGEST_SETTLING_SECONDS = 30
_REPLY_START = re.compile(r"^[ \t]*(\d+(?:, *\d+)*):", re.MULTILINE)


class Folder:
    """`requests/ID.json`, a mark `waiting/ID` until it is answered, and `replies/HASH.json`."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.requests, self.marks = self.path / "requests", self.path / "waiting"
        self.replies, self.bundles = self.path / "replies", self.path / "bundles"
        # The id of the process that is relaying, and empty once it has finished.
        self.owner = self.path / "owner"

    def request(self, id: int) -> dict[str, Any]:
        return json.loads((self.requests / f"{id}.json").read_text("utf-8"))

    def reply_file(self, key: str) -> Path:
        return self.replies / f"{key}.json"

    def waiting(self) -> list[int]:
        return sorted(int(mark.name) for mark in self.marks.glob("*"))

    def is_running(self) -> bool:
        try:
            return psutil.Process(int(self.owner.read_text())).status() != psutil.STATUS_ZOMBIE
        except (FileNotFoundError, ValueError, psutil.NoSuchProcess):
            return False

    def has_ended(self) -> bool:
        return self.owner.exists() and not self.is_running()


class Relay:
    """An `answer` for `ModelServer`, while in a `with` block."""

    def __init__(self, path: Path) -> None:
        self._folder = Folder(path)
        self._ids: dict[str, int] = {}
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        folder = self._folder
        if folder.is_running():
            sys.exit(f"Another run is relaying through {folder.path}. Give each its own folder.")
        for each in (folder.requests, folder.marks, folder.replies, folder.bundles):
            each.mkdir(parents=True, exist_ok=True)
        for id in folder.waiting():
            (folder.marks / str(id)).unlink()
        for file in folder.requests.glob("*.json"):
            self._ids[folder.request(int(file.stem))["key"]] = int(file.stem)
        _write(folder.owner, str(os.getpid()))
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        _write(self._folder.owner, "")

    def stop(self) -> None:
        """Fails the requests that still wait, which a stopping worker would wait for."""
        self._stopping.set()

    def __call__(self, call: Call) -> object:
        folder, key = self._folder, _key(call)
        reply = folder.reply_file(key)
        if not reply.exists():
            request = {
                name: getattr(call, name) for name in ("model", "step", "system", "user", "schema")
            }
            with self._lock:
                id = self._ids.setdefault(key, max(self._ids.values(), default=0) + 1)
                text = json.dumps(request | {"key": key}, ensure_ascii=False, indent=1)
                _write(folder.requests / f"{id}.json", text)
                (folder.marks / str(id)).touch()
            while not reply.exists():
                if self._stopping.wait(_POLL_SECONDS):
                    return Fault(400, message="The relay has stopped.")
            (folder.marks / str(id)).unlink(missing_ok=True)
        return json.loads(reply.read_text("utf-8"))


def _key(call: Call) -> str:
    """Leaves out today's date, so that the replies serve tomorrow too."""
    text = json.dumps([call.model, call.system, call.user, call.schema], sort_keys=True)
    return hashlib.sha256(text.replace(date.today().isoformat(), "").encode()).hexdigest()[:32]


def _write(file: Path, text: str) -> None:
    """Writes a file that another process sees whole or not at all."""
    partial = file.with_suffix(f".{os.getpid()}.part")
    partial.write_text(text, "utf-8")
    partial.replace(file)


def wait_for_requests(
    folder: Folder, seconds: float, settle: float, share: tuple[int, int] = (1, 1)
) -> list[int]:
    """Gives the waiting ids, once none has come for `settle` seconds. `share` is k of n."""
    deadline, changed_at, ids = time.monotonic() + seconds, 0.0, list[int]()
    while not folder.has_ended():
        now = time.monotonic()
        found = [id for id in folder.waiting() if id % share[1] == share[0] - 1]
        if found and not ids:
            deadline = now + _LONGEST_SETTLING_SECONDS
        if found != ids:
            ids, changed_at = found, now
        if now >= deadline or (ids and now >= changed_at + settle):
            return ids
        time.sleep(_POLL_SECONDS)
    return []


def bundle(folder: Folder, ids: Iterable[int], most_files: int) -> tuple[list[int], list[Path]]:
    """Writes as many requests as fit into files to read in order. One may span several."""
    names: dict[tuple[str, str], str] = {}
    pages, taken = list[str](), list[int]()
    for id in ids:
        longer = _appended(pages, _shown(id, folder.request(id), names))
        if taken and len(longer) > most_files:
            break
        pages, taken = longer, [*taken, id]
    files = [folder.bundles / f"{taken[0]}-{part}.txt" for part in range(1, len(pages) + 1)]
    for file, page in zip(files, pages, strict=True):
        _write(file, page)
    return taken, files


def _shown(id: int, request: dict[str, Any], names: dict[tuple[str, str], str]) -> str:
    """A request, after its system text and its schema if `names` does not have them yet."""
    schema = json.dumps(request["schema"], ensure_ascii=False, separators=(",", ":"))
    parts, used = [], []
    for kind, text in (("SYSTEM", request["system"]), ("SCHEMA", schema)):
        if (kind, text) not in names:
            names[kind, text] = f"{kind}-{1 + sum(other == kind for other, _ in names)}"
            parts.append(f"===== {names[kind, text]} =====\n{text}\n\n")
        used.append(names[kind, text])
    head = f"REQUEST {id}: {request['step']}, to {request['model']}, with {' and '.join(used)}"
    return "".join([*parts, f"===== {head} =====\n{request['user']}\n===== END OF {id} =====\n\n"])


def _appended(pages: list[str], text: str) -> list[str]:
    if pages and _size(pages[-1] + text) < FILE_CHARACTERS:
        return [*pages[:-1], pages[-1] + text]
    return [*pages, *_paged(text)]


def _paged(text: str) -> Iterator[str]:
    page, size = "", 0
    for line in re.findall(rf".{{1,{FILE_CHARACTERS // 2}}}\n?|\n", text):
        if size + _size(line) >= FILE_CHARACTERS:
            yield page
            page, size = "", 0
        page, size = page + line, size + _size(line)
    yield page


def _size(text: str) -> int:
    return len(text) + _LINE_NUMBER_CHARACTERS * text.count("\n")


def take_replies(folder: Folder, text: str) -> tuple[list[int], list[str]]:
    """Stores each good reply. Gives their ids, and what is wrong with the rest."""
    before, *parts = _REPLY_START.split(text)
    taken, faults = [], []
    if before.strip() or not parts:
        faults.append('Start each reply on a new line with its id, as in 7: {"facts": []}')
    for ids, reply in zip(parts[::2], parts[1::2], strict=True):
        for id in map(int, ids.split(",")):
            if fault := _store(folder, id, reply.strip()):
                faults.append(f"{id}: {fault}")
            else:
                taken.append(id)
    return taken, faults


def _store(folder: Folder, id: int, text: str) -> str | None:
    """Holds a reply to its schema, as a provider would. Says what is wrong, if anything is."""
    try:
        request, reply = folder.request(id), json.loads(text)
    except FileNotFoundError:
        return "there is no request with this id."
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 40, 0) : error.pos + 20]
        return f"not valid JSON: {error.msg}, near {near!r}."
    if fault := best_match(Draft202012Validator(request["schema"]).iter_errors(reply)):
        return f"it does not fit the schema at {fault.json_path}: {fault.message[:300]}."
    if folder.reply_file(request["key"]).exists():
        return "it has a reply already, which stays."
    _write(folder.reply_file(request["key"]), text)
    (folder.marks / str(id)).unlink(missing_ok=True)
    return None


def _next(folder: Folder, options: argparse.Namespace) -> int:
    if ids := wait_for_requests(folder, options.wait, options.settle, options.share):
        taken, files = bundle(folder, ids, options.files)
        later = f" {len(ids) - len(taken)} more are waiting." if taken != ids else ""
        print(f"Requests to answer: {_listed(taken)}.{later} Read, in order:", *files, sep="\n")
    elif folder.has_ended():
        print("The run has ended.")
    elif folder.is_running():
        print("No request yet, and the run goes on. Run this again.")
    else:
        print(f"No run has started in {folder.path}.")
    return 0


def _reply(folder: Folder, _: argparse.Namespace) -> int:
    taken, faults = take_replies(folder, sys.stdin.read())
    print(f"Taken: {_listed(taken)}. Still waiting: {_listed(folder.waiting())}.")
    for fault in faults:
        print(f"NOT TAKEN. {fault}")
    return 1 if faults else 0


def _listed(ids: list[int]) -> str:
    return ", ".join(map(str, ids)) or "none"


def _share(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not (found and 1 <= int(found[1]) <= int(found[2])):
        raise argparse.ArgumentTypeError("write it like 1/3, 2/3 or 3/3")
    return int(found[1]), int(found[2])


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    ask = commands.add_parser("next", help="wait for requests, and write them to files")
    ask.add_argument("--wait", type=float, default=500, help="seconds to wait for the first")
    ask.add_argument("--settle", type=float, default=4, help="seconds to wait for one more")
    ask.add_argument("--files", type=int, default=4, help="most files at a time")
    ask.add_argument("--share", type=_share, default="1/1", help="K/N: you are the Kth of N")
    answer = commands.add_parser("reply", help="read `ID: JSON` or `ID,ID: JSON` from stdin")
    for command, action in ((ask, _next), (answer, _reply)):
        command.add_argument("folder", type=Path)
        command.set_defaults(action=action)
    options = parser.parse_args(arguments)
    return options.action(Folder(options.folder), options)


if __name__ == "__main__":
    sys.exit(main())
