"""An evaluation's folder: what it was started with, its outcomes so far, and its own home."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal
from doggedly.core.value import Value
from doggedly.evals.outcomes import Outcome
from doggedly.evals.suites import Suite
from doggedly.settings import Settings

_ELSEWHERE = "Give another --output."


class _Manifest(Value):
    """`digests` tell whether a later command means the same. Runs in progress hold the `port`."""

    digests: dict[str, str] = {}  # noqa: RUF012 - pydantic copies it
    port: int = 0


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        self._manifest = self.path / "evaluation.json"
        self._outcomes = self.path / "runs.jsonl"

    @contextmanager
    def held(self) -> Iterator[None]:
        """Locks the folder, since two commands in it would each spend the total budget."""
        lock = FileLock(self.path / "lock", blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if not self._manifest.exists() and set(self.path.iterdir()) - {self.path / "lock"}:
                cause = f"{self.path} holds other files than an evaluation's."
                raise DoggedlyError(ErrorKind.USAGE, cause, _ELSEWHERE)
            lock.acquire()
        except OSError as error:
            reason = "an evaluation is running there" if isinstance(error, Timeout) else None
            cause = f"Cannot use {self.path}: {reason or error.strerror}."
            raise DoggedlyError(ErrorKind.USAGE, cause, _ELSEWHERE) from None
        try:
            yield
        finally:
            lock.release()

    def settings(self, base: Settings) -> Settings:
        """The user's keys and models, but none of their data and no cluster of theirs."""
        own: dict[str, object] = {"doggedly_database_url": "", "log_dir": None, "temporal": {}}
        return base.model_copy(update={"doggedly_home": self.path / "home", **own})

    def commit_to(self, suite: Suite, variants: Mapping[str, Goal], judge: str | None) -> None:
        """Refuses to mix outcomes that mean different things. Variants and a judge may be added."""
        digests = {
            "suite": _digest([each.model_dump() for each in (*suite.cases, *suite.pages)]),
            **({"judge": judge} if judge else {}),
        }
        for name, goal in variants.items():
            digests[f"set of options for {name}"] = _digest(
                goal.model_dump(mode="json", exclude_defaults=True)
            )
        manifest = self._read()
        for part, digest in digests.items():
            if manifest.digests.get(part, digest) != digest:
                cause = f"The evaluation in {self.path} was started with another {part}."
                raise DoggedlyError(ErrorKind.USAGE, cause, _ELSEWHERE)
        self._write(_Manifest(digests=manifest.digests | digests, port=manifest.port))

    @property
    def port(self) -> int:
        return self._read().port

    @port.setter
    def port(self, port: int) -> None:
        self._write(self._read().model_copy(update={"port": port}))

    def outcomes(self) -> dict[tuple[str, str], Outcome]:
        """The latest of each variant and case. A line that a crash cut short is passed over."""
        found = {}
        with suppress(FileNotFoundError), self._outcomes.open("rb") as lines:
            for line in lines:
                with suppress(ValidationError):
                    outcome = Outcome.model_validate_json(line)
                    found[outcome.variant, outcome.case_id] = outcome
        return found

    def record(self, outcome: Outcome) -> None:
        with self._outcomes.open("ab+") as file:
            file.seek(max(file.tell() - 1, 0))
            mend = b"" if file.read(1) in (b"", b"\n") else b"\n"
            file.write(mend + outcome.model_dump_json().encode() + b"\n")

    def _read(self) -> _Manifest:
        try:
            return _Manifest.model_validate_json(self._manifest.read_bytes())
        except FileNotFoundError:
            return _Manifest()
        except ValidationError:
            cause = f"{self._manifest} is not an evaluation's."
            raise DoggedlyError(ErrorKind.USAGE, cause, _ELSEWHERE) from None

    def _write(self, manifest: _Manifest) -> None:
        draft = self._manifest.with_suffix(".new")
        draft.write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
        draft.replace(self._manifest)


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]
