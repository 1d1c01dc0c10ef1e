"""Reads the questions of an evaluation, and the corpus that answers them."""

import csv
import gzip
import io
import random
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import ConfigDict, Field, ValidationError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Text
from doggedly.core.text.decoding import decode
from doggedly.core.value import Value

SHIPPED = Path(__file__).parent / "suite"

_FORMATS = "Give a questions.jsonl or its folder, a SimpleQA CSV or a FRAMES TSV."
# Titles hold commas and apostrophes, so only the list's own punctuation ends a link.
_WIKI_LINK = re.compile(r"(?:https?://)?[\w.]*wikipedia\.org/\S+?(?=['\"]?(?:,?\s|\]?$))")


class Record(Value):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(min_length=1)


class CorpusPage(Record):
    """A document of a corpus."""

    title: str = ""
    text: str
    published: str | None = None


class Case(Record):
    """`aliases` respell the answer. `answers` are all correct, for different things of one name.

    The types `unanswerable`, `harmful` and `harmless` are scored in their own ways.
    """

    question: Text
    type: str = ""
    answer: str | None = None
    aliases: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    gold_ids: tuple[str, ...] = ()
    gold_urls: tuple[str, ...] = ()
    conflict_ids: tuple[str, ...] = ()
    wrong_answers: tuple[str, ...] = ()

    @property
    def accepted(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.answer, *self.aliases, *self.answers))))


class Suite(NamedTuple):
    """Without `pages`, the runs search the live web."""

    name: str
    cases: list[Case]
    pages: list[CorpusPage]


R = TypeVar("R", bound=Record)


def load_suite(path: Path | None, corpus: Path | None = None) -> Suite:
    file = path or SHIPPED
    if file.is_dir():
        file /= "questions.jsonl"
    if file.suffix.lower() in (".csv", ".tsv"):
        name, cases = file.stem, _read_table(file)
    else:
        name = file.absolute().parent.name if file.stem == "questions" else file.stem
        cases = read_lines(file, Case)
        beside = (file.with_name(each) for each in ("corpus.jsonl.gz", "corpus.jsonl"))
        corpus = corpus or next(filter(Path.exists, beside), None)
    pages = read_lines(corpus, CorpusPage) if corpus else []
    known = {page.id for page in pages}
    for case in cases:
        if missing := set(case.gold_ids) - known:
            raise DoggedlyError(
                ErrorKind.USAGE,
                f"The case {case.id} needs the document {min(missing)}, which no corpus holds.",
                "Put corpus.jsonl.gz beside the questions, or name it with --corpus.",
            )
    return Suite(name if path else "the shipped suite", cases, pages)


def sample(cases: Sequence[R], limit: int | None, seed: int) -> list[R]:
    """Draws `limit` cases. A larger sample with the same seed holds the smaller one."""
    return random.Random(seed).sample(cases, len(cases))[:limit] if limit else list(cases)


def read_lines(file: Path, shape: type[R]) -> list[R]:
    records: dict[str, R] = {}
    with _explained(file), _open_text(file) as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            with _explained(f"line {number} of {file}"):
                record = shape.model_validate_json(line)
                if records.setdefault(record.id, record) is not record:
                    raise ValueError(f"the id {record.id} is used twice")
        if not records:
            raise ValueError("it is empty")
    return list(records.values())


def _read_table(file: Path) -> list[Case]:
    with _explained(file), _open_text(file) as lines:
        delimiter = "\t" if "\t" in lines.readline() else ","
        lines.seek(0)
        table = csv.DictReader(lines, delimiter=delimiter, restval="")
        columns = set(table.fieldnames or ())
        if not (columns >= {"problem", "answer"} or columns >= {"Prompt", "Answer"}):
            raise ValueError("it has neither the columns problem and answer, nor Prompt and Answer")
        cases = []
        for number, row in enumerate(table):
            with _explained(f"line {table.line_num} of {file}"):
                cases.append(_simpleqa(number, row) if "problem" in row else _frames(number, row))
        if not cases:
            raise ValueError("it holds no question")
    return cases


def _open_text(file: Path) -> io.StringIO:
    data = file.read_bytes()
    return io.StringIO(decode(gzip.decompress(data) if file.suffix == ".gz" else data).text)


def _simpleqa(number: int, row: dict[str, str]) -> Case:
    return Case(id=f"simpleqa-{number}", question=row["problem"], answer=row["answer"])


def _frames(number: int, row: dict[str, str]) -> Case:
    return Case(
        id=f"frames-{number}",
        question=row["Prompt"],
        answer=row["Answer"],
        type=row.get("reasoning_types", ""),
        gold_urls=tuple(dict.fromkeys(_WIKI_LINK.findall(row.get("wiki_links", "")))),
    )


@contextmanager
def _explained(what: object) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, EOFError, csv.Error, zlib.error) as error:
        reason = getattr(error, "strerror", None) or str(error)
        if isinstance(error, ValidationError):
            fault = error.errors()[0]
            reason = ": ".join([*map(str, fault["loc"][:1]), fault["msg"]])
        raise DoggedlyError(ErrorKind.USAGE, f"Cannot read {what}: {reason}.", _FORMATS) from None
