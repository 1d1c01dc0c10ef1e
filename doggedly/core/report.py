"""The report, as stored and as printed by `--format json`."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from doggedly.core.evidence import Name
from doggedly.core.value import Value

SCHEMA_VERSION = 1

ReportStatus = Literal["complete", "partial", "no_evidence", "declined"]
StopReason = Literal[
    "criteria_met",
    "max_iterations",
    "max_sources",
    "max_tool_calls",
    "max_tokens",
    "max_time",
    "budget",
    "stalled",
    "criteria_unmet",
    "search_failed",
    "finish_requested",
    "cancelled",
    "declined",
]


class Usage(Value):
    cost_usd: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    model_calls: int = 0
    searches: int = 0
    fetches: int = 0
    iterations: int = 0
    reflections: int = 0


class Sentence(Value):
    """`verbatim` text is a quote, and may be a fenced code block or several lines long.

    It is `disputed` if a fact that it cites is.
    """

    text: str
    fact_ids: tuple[str, ...]
    inference: bool = False
    verbatim: bool = False
    confidence: float | None = None
    disputed: bool = False


class Row(Value):
    """A cell with no `fact_ids` is unknown."""

    label: str
    cells: tuple[Sentence, ...]


class Table(Value):
    columns: tuple[str, ...]
    rows: tuple[Row, ...]


class Checks(Value):
    """What became of a model's `sentences`. The rules saw them all, and a model `by_model` of them.

    `claims` counts the facts whose claim a model's check replaced by the quote.
    """

    sentences: int = 0
    by_model: int = 0
    repaired: int = 0
    replaced: int = 0
    dropped: int = 0
    claims: int = 0


class Section(Value):
    """`style` says whether the sentences run on as a paragraph or stand one to a bullet."""

    heading: str
    sentences: tuple[Sentence, ...]
    style: Literal["prose", "bullets"] = "prose"
    table: Table | None = None

    @property
    def statements(self) -> tuple[Sentence, ...]:
        """The sentences, and the cells that are known."""
        cells = (cell for row in self.table.rows for cell in row.cells) if self.table else ()
        return (*self.sentences, *(cell for cell in cells if cell.fact_ids))


class ReportFact(Value):
    """`page` is where a quote from a PDF starts. `header` names the columns of a quoted row.

    `context` is the path of headings above the quote, such as "Pricing > Pro". For a row it goes on
    with the caption, units and header. `ocr` says that the quote was recognised from a picture.
    """

    id: str
    claim: str
    quote: str
    source_id: str
    recalled: bool = False
    confidence: float
    status: Literal["single_source", "corroborated", "disputed"] = "single_source"
    page: int | None = None
    header: str | None = None
    context: str | None = None
    ocr: bool = False


class Dispute(Value):
    """Sources that cannot all be right. Each of the `sides` is the ids of facts that agree."""

    sides: tuple[tuple[str, ...], ...]


class ReportSource(Value):
    """`copy_of` is the id of an earlier source with the same work or nearly the same text.

    `names` has the parts of those `authors` whose parts are known. `readers` is a label that
    differs between versions of Doggedly that may read the same bytes differently.
    """

    id: str
    url: str
    title: str
    sha256: str
    fetched_at: datetime
    cited: bool
    authors: tuple[str, ...] = ()
    names: tuple[Name, ...] = Field((), exclude_if=lambda names: not names)
    published: str | None = None
    venue: str | None = None
    doi: str | None = None
    retracted: bool = False
    copy_of: str | None = None
    readers: str = ""


class Criterion(Value):
    text: str
    met: bool
    fact_ids: tuple[str, ...] = ()
    kind: Literal["criterion", "constraint"] = "criterion"


class Report(Value):
    """`model` wrote the text; None means extractive: the report is made of quotes."""

    schema_version: int = SCHEMA_VERSION
    id: str
    version: int = 1
    question: str
    status: ReportStatus
    stop_reason: StopReason
    created_at: datetime
    model: str | None = None
    answer: str | None = None
    answer_fact_ids: tuple[str, ...] = ()
    answer_inference: bool = False
    answer_disputed: bool = False
    sections: tuple[Section, ...] = ()
    disputes: tuple[Dispute, ...] = ()
    facts: tuple[ReportFact, ...] = ()
    sources: tuple[ReportSource, ...] = ()
    criteria: tuple[Criterion, ...] = ()
    gaps: tuple[str, ...] = ()
    confidence: str | None = None
    checks: Checks = Checks()
    usage: Usage = Usage()
