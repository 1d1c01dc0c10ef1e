"""The plan, and the actions that carry it out."""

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


class ToolCall(Value):
    """`arguments` is a JSON object, as the model wrote it."""

    tool: str
    arguments: str = "{}"


class ToolOffer(Value):
    """A tool as a model is told of it. `parameters` is the JSON schema of its arguments."""

    name: str
    description: str
    parameters: str
    price_usd: float = 0


class Batch(Value):
    """Actions that run side by side. `analyses` are sources that were fetched but not analyzed."""

    searches: tuple[Search, ...] = ()
    reads: tuple[Read, ...] = ()
    analyses: tuple[int, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.searches or self.reads or self.analyses)

    def __add__(self, other: "Batch") -> "Batch":
        return Batch(
            searches=self.searches + other.searches,
            reads=self.reads + other.reads,
            analyses=tuple(dict.fromkeys(self.analyses + other.analyses)),
        )
