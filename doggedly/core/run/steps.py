"""What the workflow sends to each activity and gets back.

All of it enters Temporal's history, so it never holds a page or a key, and its fields keep their
names. A request's `activity` is the name that histories have for it, which never changes.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, ClassVar, Literal

from doggedly.core.budget import Amount
from doggedly.core.goal import Depth, Goal
from doggedly.core.plan import Batch, Comparison, Lead, Plan, Reread, ToolCall
from doggedly.core.report import ReportStatus, StopReason, Usage
from doggedly.core.run.costs import Costs
from doggedly.core.run.reading import ReadParts, Window
from doggedly.core.spec import RunSpec
from doggedly.core.status import Problem, RunState
from doggedly.core.text.windows import Stretch
from doggedly.core.value import Value

PAGE_SECONDS = 45
STEP_SECONDS = 120
READING_SECONDS = 15 * 60
INDEXING_SECONDS = 4 * 3600
CHECK_BATCH = 20
TASK_QUEUE = "doggedly"
# The type of an activity's failure on a worker whose database does not have the run.
OTHER_DATABASE = "other_database"
# How long a run stands still when its worker dies between two steps.
WORKFLOW_TASK_TIMEOUT = timedelta(seconds=8)
# Temporal's priority keys. A workflow hands its own to its steps and children; the default is 3.
PRIORITIES: Mapping[Depth, int] = {"quick": 2, "standard": 3, "deep": 4}


class PromptContext(Value):
    """Pins working memory, so that a retried step builds the same prompt and is not paid again.

    Only facts and sources numbered up to the marks are seen. `focus` is the one sub-question of a
    researcher in a deep run. `sent_queries` are those of a monitor's baseline, as they were sent.
    `edits` has, for each direction that came from editing the plan, the words that the user added.
    `key_facts` are those that answer a sub-question, and `read_shares` has the sources that a model
    has read only in part. A `simple` question asks for one fact.
    """

    plan: Plan = ()
    comparison: Comparison | None = None
    focus: str = ""
    directions: tuple[str, ...] = ()
    edits: Mapping[str, str] = {}
    banned: tuple[str, ...] = ()
    corpus_ids: tuple[str, ...] = ()
    earlier_question: str = ""
    earlier_answer: str = ""
    lessons: tuple[str, ...] = ()
    poor_backends: tuple[str, ...] = ()
    poor_domains: tuple[str, ...] = ()
    sent_queries: tuple[str, ...] = ()
    advice: str = ""
    doubted: tuple[int, ...] = ()
    fact_mark: int = 0
    source_mark: int = 0
    simple: bool = False
    leads: tuple[Lead, ...] = ()
    key_facts: tuple[str, ...] = ()
    rereads: tuple[Reread, ...] = ()
    read_shares: Mapping[int, float] = {}

    @property
    def typed(self) -> tuple[str, ...]:
        """The directions without the words that a model or a rule wrote."""
        return tuple(self.edits.get(text, text) for text in self.directions)


class Request(Value):
    activity: ClassVar[str]
    # For an outside service that fails: how often to try, if not the usual, and the longest wait.
    max_attempts: ClassVar[int | None] = None
    longest_backoff: ClassVar[float] = 30

    run_id: str

    @property
    def needs_run(self) -> bool:
        """Whether `run_id` names a run that must be in the worker's database."""
        return True

    @property
    def seconds(self) -> float:
        return STEP_SECONDS

    @property
    def target(self) -> str:
        return ""

    @property
    def summary(self) -> str:
        return f"{self.activity}: {self.target}"[:190] if self.target else self.activity


class Step(Request):
    """A request that is part of the research, and so is kept in the run's journal."""

    iteration: int = 0
    researcher: str = ""


class Result(Value):
    """`note` goes into the journal. `usage` is the whole run's, so far."""

    note: str = ""
    usage: Usage = Usage()


class ModelStep(Step):
    """A step for the model, or for the rules when `use_model` is off."""

    brief: PromptContext
    use_model: bool = True


class RecallStep(ModelStep):
    activity = "recall"

    opening: bool = False
    sources_left: int = 0


class RecallResult(Result):
    """`batch` has what must be read again. A `stop_reason` says that this very research was done,
    at `searched_at`. `empty` says that asking again is no use."""

    brief: PromptContext
    sources: dict[str, int] = {}  # noqa: RUF012
    batch: Batch = Batch()
    stop_reason: StopReason | None = None
    searched_at: datetime | None = None
    empty: bool = False


class RememberStep(ModelStep):
    """`fetched` are the sources that this run read from the web itself."""

    activity = "remember"

    fetched: tuple[int, ...]
    flawed: bool
    searched_at: datetime | None


class ConsolidateStep(ModelStep):
    activity = "consolidate"


class DecisionStep(ModelStep):
    sources_left: int
    tool_calls_left: int
    may_stop: bool = True


class PlanStep(DecisionStep):
    activity = "plan"

    @property
    def target(self) -> str:
        return self.brief.directions[-1] if self.brief.directions else ""


class ReasonStep(DecisionStep):
    activity = "reason"


class ReflectStep(DecisionStep):
    activity = "reflect"

    about_to_stop: bool = False


class Decision(Result):
    """`done` means that the criteria look met. A batch that comes with it is the last one.

    `simple` and `leads` are None where they stay as they were.
    """

    plan: Plan
    comparison: Comparison | None = None
    batch: Batch = Batch()
    done: bool = False
    advice: str = ""
    doubted: tuple[int, ...] = ()
    simple: bool | None = None
    leads: tuple[Lead, ...] | None = None
    key_facts: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()


class SearchStep(Step):
    """`cleared` are texts beside the goal whose words may leave a run with private sources."""

    activity = "search"

    query: str
    backend: str
    name: str = ""
    corpus_ids: tuple[str, ...] = ()
    banned: tuple[str, ...] = ()
    poor_domains: tuple[str, ...] = ()
    cleared: tuple[str, ...] = ()

    @property
    def target(self) -> str:
        return self.query


class SearchResult(Result):
    """`aliases` has the DOIs and other addresses of those hits that have any.

    `withheld` are the words of the query that were not sent. `weak` hits are read last.
    """

    urls: tuple[str, ...]
    aliases: Mapping[str, tuple[str, ...]] = {}
    withheld: tuple[str, ...] = ()
    weak: tuple[str, ...] = ()


class FetchStep(Step):
    """`named` means that the user gave this address."""

    activity = "fetch"

    url: str
    named: bool = False
    corpus_ids: tuple[str, ...] = ()
    banned: tuple[str, ...] = ()

    @property
    def seconds(self) -> float:
        """Leaves time to read a long document. A run waits less long for one that it only found."""
        return INDEXING_SECONDS if self.named else READING_SECONDS

    @property
    def target(self) -> str:
        return self.url


class FetchResult(Result):
    """A feed gives no source, but the corpus of its entries."""

    source: int | None = None
    corpus_id: str | None = None
    gaps: tuple[str, ...] = ()
    # Whether no request was needed; and, if another researcher had the page first, the last fact.
    reused: bool = False
    others_fact_mark: int | None = None


class ToolStep(Step):
    """Its result is a `FetchResult`: what a tool returns is a source like any page."""

    activity = "call_tool"

    call: ToolCall
    corpus_ids: tuple[str, ...] = ()
    cleared: tuple[str, ...] = ()

    @property
    def seconds(self) -> float:
        """Each tool has a shorter timeout of its own."""
        return READING_SECONDS

    @property
    def target(self) -> str:
        return f"{self.call.tool} {self.call.arguments}"


class AnalyzeStep(ModelStep):
    """`query` found the source, and `question` is the new one for which it is read again.

    With no `window`, a model is shown the best passages.
    """

    activity = "analyze"

    source: int
    query: str = ""
    question: str = ""
    window: Window | None = None

    @property
    def target(self) -> str:
        return f"S{self.source}"


class AnalyzeResult(Result):
    """`parts` are what a model was shown, and `leads` are the numbers of those that it found."""

    facts: tuple[int, ...]
    parts: ReadParts | None = None
    leads: tuple[int, ...] = ()


class SurveyRequest(Request):
    """Asks for the windows that `money` buys of what is not yet `done`."""

    activity = "survey"

    step: AnalyzeStep
    money: Amount
    done: tuple[Stretch, ...] = ()
    at_least_one: bool = True

    @property
    def target(self) -> str:
        return self.step.target


class SurveyResult(Result):
    """`has_more` says that more money would buy more windows."""

    windows: tuple[Window, ...]
    has_more: bool
    at_once: int


class PartStep(ModelStep):
    """Part 0 is the report's head. Each later one is the section on one of the topics."""

    version: int
    part: int

    @property
    def target(self) -> str:
        return f"section {self.part}" if self.part else "answer"


class DraftStep(PartStep):
    activity = "draft"

    topics: tuple[int, ...]


class CheckStep(PartStep):
    activity = "check"


class VerifyStep(ModelStep):
    activity = "verify"

    first: int

    @property
    def target(self) -> str:
        return f"F{self.first} to F{min(self.first + CHECK_BATCH - 1, self.brief.fact_mark)}"


class SynthesizeStep(ModelStep):
    """`branch_lost` means that some line of research failed altogether."""

    activity = "synthesize"

    version: int
    topics: tuple[int, ...] = ()
    stop_reason: StopReason
    gaps: tuple[str, ...] = ()
    branch_lost: bool = False


class ReportResult(Result):
    """Also the workflow's result. `markdown` is clipped: the whole report is in SQL."""

    status: ReportStatus
    stop_reason: StopReason
    answer: str | None
    markdown: str


class StartOptions(Value):
    """The workflow's optional second argument, which only Doggedly itself passes.

    `corpus_id` holds the files that the client indexed. `budget_usd` takes a capped run up again.
    `check` says that the run is a monitor's. An `announced` run has its row in SQL already.
    """

    announced: bool = False
    check: Literal["baseline", "later"] | None = None
    corpus_id: str | None = None
    budget_usd: float | None = None


class BeginRequest(Request):
    """`execution` tells a retry from another workflow that wants the same id."""

    activity = "begin"

    goal: Goal
    execution: str
    corpus_id: str | None = None
    reopen: bool = False
    announced: bool = False
    check: Literal["baseline", "later"] | None = None

    @property
    def needs_run(self) -> bool:
        return self.announced or self.reopen or bool(self.check)


class BeginResult(Result):
    """`notebook` is where an earlier execution stopped, as JSON. `named` are the question's URLs.

    A run with a model has `costs`, unless the first release began it.
    """

    spec: RunSpec
    corpus_ids: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    notebook: str | None = None
    search_attributes: bool = False
    costs: Costs | None = None
    named: tuple[str, ...] = ()


class AddSourcesRequest(Request):
    activity = "add_sources"

    paths: tuple[str, ...]


class AddSourcesResult(Result):
    corpus_id: str


class PublishedStatus(Value):
    """The part of a run's state that clients and the ledger read from SQL."""

    state: RunState = "running"
    awaiting_approval: bool = False
    budget_usd: float
    plan: Plan = ()
    notices: tuple[str, ...] = ()
    problem: Problem | None = None

    def as_status(self) -> dict[str, Any]:
        """The fields that it gives a `Status`."""
        fields = self.model_dump(exclude={"awaiting_approval"})
        return fields | {"plan": tuple(map(str, self.plan)), "sub_questions": self.plan}


class PublishRequest(Request):
    """`at` keeps a late attempt from undoing a newer one. `notebook` comes with the last one."""

    activity = "publish"

    execution: str
    at: datetime
    standing: PublishedStatus
    notebook: str | None = None

    @property
    def needs_run(self) -> bool:
        """A run that fails before it has begun may have no row."""
        return self.standing.state != "failed" or self.notebook is not None

    @property
    def target(self) -> str:
        return self.standing.state
