"""A zip of a report, its snapshots and its statements' seals. It is only read in memory."""

import hashlib
import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from pydantic import ValidationError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document
from doggedly.core.report import Report, Sentence
from doggedly.core.value import Value
from doggedly.reports.printable import printable_json

FORMAT_VERSION = 1
MOST_BYTES = 256 * 1024 * 1024
MOST_FILES = 20_000
MANIFEST, REPORT = "manifest.json", "report.json"
_AGAIN = "Ask for the file again, or make one with `doggedly show ID -o report.zip`."
_Model = TypeVar("_Model", bound=Value)


class CitedStatement(NamedTuple):
    kind: Literal["answer", "sentence", "cell", "quote", "criterion", "disagreement"]
    place: str
    sentence: Sentence

    @property
    def seal(self) -> str:
        """Hashes the statement. What it covers cannot change within a bundle format's version."""
        said = self.sentence
        content = [self.kind, self.place, said.text, said.fact_ids, said.inference, said.verbatim]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()

    @property
    def name(self) -> str:
        return f"The {self.kind} {self.place}".rstrip()


def statements_of(report: Report) -> Iterator[CitedStatement]:
    """Lists all that rests on facts, each with a name that a reader can find it by."""
    if report.answer:
        answer = Sentence(
            text=report.answer, fact_ids=report.answer_fact_ids, inference=report.answer_inference
        )
        yield CitedStatement("answer", "", answer)
    for section in report.sections:
        for sentence in section.sentences:
            yield CitedStatement("sentence", f"under “{section.heading}”", sentence)
        if table := section.table:
            for row in table.rows:
                for column, cell in zip(table.columns, row.cells, strict=False):
                    yield CitedStatement("cell", f"for {row.label}, {column}", cell)
    for number, dispute in enumerate(report.disputes, 1):
        for side in dispute.sides:
            yield CitedStatement("disagreement", str(number), Sentence(text="", fact_ids=side))
    for criterion in report.criteria:
        judged = Sentence(text=criterion.text, fact_ids=criterion.fact_ids)
        yield CitedStatement("criterion", "marked met" if criterion.met else "marked unmet", judged)
    for fact in report.facts:
        quote = Sentence(text=fact.quote, fact_ids=(fact.id,), verbatim=True)
        yield CitedStatement("quote", f"{fact.id} from {fact.source_id}", quote)


class _Label(Value):
    format: Literal["doggedly-bundle"]
    format_version: int


class Manifest(_Label):
    """`files` has the SHA-256 of each other file, and `seals` that of each statement."""

    files: dict[str, str]
    seals: tuple[str, ...]
    page_starts: dict[str, tuple[int, ...]]


class Bundle(NamedTuple):
    manifest: Manifest
    files: dict[str, bytes]
    report: Report
    documents: dict[str, Document]


def is_bundle(target: str | os.PathLike[str]) -> bool:
    """Whether the target names a bundle. Anything else is the id of a run."""
    if not isinstance(target, str):
        return True
    return target.lower().endswith(".zip") or os.path.isfile(target)  # noqa: PTH113 - never raises


def snapshot_name(source_id: str) -> str:
    return f"snapshots/{source_id}.txt"


def write_bundle(
    report: Report, documents: Mapping[str, Document], views: Mapping[str, bytes]
) -> bytes:
    files = {**views, REPORT: _json(report)}
    files |= {snapshot_name(id): document.text.encode() for id, document in documents.items()}
    if sum(map(len, files.values())) > MOST_BYTES:
        cause = f"The snapshots of this run are over a bundle's limit of {MOST_BYTES >> 20} MB."
        raise DoggedlyError(ErrorKind.TOO_LARGE, cause, "Use the format html.")
    manifest = Manifest(
        format="doggedly-bundle",
        format_version=FORMAT_VERSION,
        files={name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
        seals=tuple(statement.seal for statement in statements_of(report)),
        page_starts={id: each.page_starts for id, each in documents.items() if each.page_starts},
    )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in {MANIFEST: _json(manifest), **files}.items():
            entry = zipfile.ZipInfo(name, report.created_at.timetuple()[:6])
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def read_bundle(path: Path) -> Bundle:
    try:
        files = _files(path)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        cause = f"Cannot read {path}: {error.strerror}."
        raise DoggedlyError(ErrorKind.NOT_FOUND, cause, "Give a bundle or a run's id.") from None
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error):
        raise _unreadable(path, "is damaged, encrypted or not a zip file") from None
    label = _parsed(_Label, files.get(MANIFEST), _foreign(path))
    if label.format_version != FORMAT_VERSION:
        cause = f"{path} is a bundle of format {label.format_version}, and this Doggedly reads"
        raise DoggedlyError(ErrorKind.UNREADABLE, f"{cause} {FORMAT_VERSION}.", "Upgrade Doggedly.")
    manifest = _parsed(
        Manifest, files.pop(MANIFEST), _unreadable(path, f"has a damaged {MANIFEST}")
    )
    report = _parsed(Report, files.get(REPORT), _unreadable(path, f"has no readable {REPORT}"))
    documents = {
        source.id: Document(
            text=files[snapshot_name(source.id)].decode(errors="replace"),
            page_starts=manifest.page_starts.get(source.id, ()),
        )
        for source in {source.id: source for source in report.sources}.values()
        if snapshot_name(source.id) in files
    }
    return Bundle(manifest, files, report, documents)


def _files(path: Path) -> dict[str, bytes]:
    if path.stat().st_size > MOST_BYTES:
        raise _oversized(path)
    with zipfile.ZipFile(path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        names = {entry.filename for entry in entries}
        if MANIFEST not in names:
            raise _foreign(path)
        if len(entries) > MOST_FILES or sum(entry.file_size for entry in entries) > MOST_BYTES:
            raise _oversized(path)
        # The reader could be shown one of two, and the audit the other.
        if len(names) < len(entries):
            raise _unreadable(path, "has two files of one name")
        # Only deflate can be told to stop at the size that an entry declares.
        if any(e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries):
            raise _unreadable(path, "is compressed in a way that bundles are not")
        files = {}
        for entry in entries:
            with archive.open(entry) as file:
                files[entry.filename] = file.read(entry.file_size + 1)
        return files


def _json(value: Value) -> bytes:
    return f"{printable_json(value.model_dump(mode='json'))}\n".encode()


def _parsed(model: type[_Model], data: bytes | None, otherwise: DoggedlyError) -> _Model:
    try:
        return model.model_validate_json(data or b"")
    except ValidationError:
        raise otherwise from None


def _unreadable(path: Path, why: str) -> DoggedlyError:
    return DoggedlyError(ErrorKind.UNREADABLE, f"{path} {why}.", _AGAIN)


def _foreign(path: Path) -> DoggedlyError:
    return _unreadable(path, "is a zip file, but not a Doggedly bundle")


def _oversized(path: Path) -> DoggedlyError:
    cause = f"{path} holds more than a bundle may: {MOST_BYTES >> 20} MB in {MOST_FILES:,} files."
    return DoggedlyError(ErrorKind.TOO_LARGE, cause, _AGAIN)
