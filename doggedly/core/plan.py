"""The plan, and the actions that carry it out."""

import hashlib
from typing import Literal

from doggedly.core.value import Value

MOST_SUB_QUESTIONS = 20


class SubQuestion(Value):
    """`after` names the sub-question whose answer this one needs, which makes the plan a tree."""

    number: int
    text: str
    after: int | None = None
    state: Literal["open", "answered", "pruned"] = "open"
    answer: str = ""

    def __str__(self) -> str:
        after = f" (after {self.after})" if self.after else ""
        state = "" if self.state == "open" else f" [{self.state}]"
        return f"{self.text}{after}{state} {self.answer}".rstrip()


Plan = tuple[SubQuestion, ...]


class Lead(Value):
    """Something that an expert would expect the sources to say, put as a question."""

    text: str
    found: bool = False


class Comparison(Value):
    """The rows and columns of a table to fill."""

    things: tuple[str, ...]
    attributes: tuple[str, ...]
    title: str = "Comparison"

    @property
    def size(self) -> int:
        return len(self.things) * len(self.attributes)


class Search(Value):
    """Search, then read the first `take` new hits: if a `name` is given, only those about it.

    No `backends` means all of the run's.
    """

    query: str
    take: int
    name: str = ""
    backends: tuple[str, ...] = ()
    sub_question: int | None = None


class Read(Value):
    """Fetch a page and analyze it. `query` is the search that found it."""

    url: str
    query: str = ""


class Reread(Value):
    """Read a source again, for a question that its first reading did not have."""

    source: int
    question: str


class ToolCall(Value):
    """`arguments` is a JSON object, as the model wrote it."""

    tool: str
    arguments: str = "{}"

    @property
    def key(self) -> str:
        """What stands for the call among the addresses that a run has tried."""
        return f"tool:{self.tool}/{hashlib.sha256(self.arguments.encode()).hexdigest()[:16]}"


class ToolOffer(Value):
    """A tool as a model is told of it. `parameters` is the JSON schema of its arguments."""

    name: str
    description: str
    parameters: str
    price_usd: float = 0


class Batch(Value):
    """Actions that run side by side. `analyses` are fetched sources that have yet to be read."""

    searches: tuple[Search, ...] = ()
    reads: tuple[Read, ...] = ()
    analyses: tuple[int, ...] = ()
    rereads: tuple[Reread, ...] = ()
    calls: tuple[ToolCall, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.searches or self.reads or self.analyses or self.rereads or self.calls)

    def __add__(self, other: "Batch") -> "Batch":
        return Batch(
            searches=self.searches + other.searches,
            reads=self.reads + other.reads,
            analyses=tuple(dict.fromkeys(self.analyses + other.analyses)),
            rereads=tuple(dict.fromkeys(self.rereads + other.rereads)),
            calls=tuple(dict.fromkeys(self.calls + other.calls)),
        )
