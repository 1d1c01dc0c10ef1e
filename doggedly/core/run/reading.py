"""How a model reads a document: which windows a sum of money buys, and what has been read."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from doggedly.core.budget import Amount
from doggedly.core.text.passages import SplitDocument
from doggedly.core.text.windows import (
    Stretch,
    best_spans,
    joined,
    size_of,
    spans_in,
    stretches_of,
    windows_of,
    worth,
)
from doggedly.core.value import Value

# Small enough for a fast model to miss little, and to answer in seconds.
LARGEST_WINDOW = 24_000
# However short the money is, a page that was fetched gets this much of a look.
SMALLEST_WINDOW = 6000
# Keeps one round's history far below Temporal's limit. The next round reads on.
_MOST_WINDOWS = 300
WINDOWS_AT_ONCE = 16
_BYTES_A_TOKEN = 3
_PROMPT_TOKENS, _THINKING_TOKENS = 1500, 300
_FEWEST_FACTS, _BYTES_A_FACT = 8, 400
MOST_FACTS = LARGEST_WINDOW // _BYTES_A_FACT
_TYPICAL_REPLY_SHARE = 0.1
# A document of more rows than this, and little else, is data for a query rather than for reading.
_MOST_ROWS, _SHARE_OF_ROWS = 1000, 0.95


class ReadingModel(NamedTuple):
    """The model that reads. A local one has time for only `most_windows` of a document."""

    window_size: int
    most_windows: int | None
    cost: Callable[[int, int], float]

    @classmethod
    def of(
        cls, context_tokens: int, *, local: bool, cost: Callable[[int, int], float]
    ) -> "ReadingModel":
        # A quarter of the context is for the reply, and tables take a token for every two bytes.
        size = 2 * (context_tokens * 3 // 4 - _PROMPT_TOKENS - 500)
        most = max(context_tokens // 16_000, 2) if local else None
        return cls(min(max(size, 2000), LARGEST_WINDOW), most, cost)

    @property
    def largest_reading(self) -> int:
        """How much of one document it reads at a time. Windows seldom fill to the last byte."""
        return int((self.most_windows or _MOST_WINDOWS) * self.window_size * 0.9)

    def expected_cost(self, size: int) -> Amount:
        text = size // _BYTES_A_TOKEN
        read, written = text + _PROMPT_TOKENS, int(text * _TYPICAL_REPLY_SHARE) + _THINKING_TOKENS
        return Amount.of(self.cost(read, written), read + written)

    def affordable_size(self, money: Amount) -> int:
        """Returns how much text the money is expected to pay for."""
        each = self.expected_cost(self.window_size)
        windows = min(has / needs for has, needs in zip(money, each, strict=True) if needs)
        return min(int(windows * self.window_size), self.largest_reading)


class Window(Value):
    """What one call is shown of a document, and what that is expected to cost."""

    stretches: tuple[Stretch, ...]
    most_facts: int
    cost: Amount


class ReadParts(Value):
    """How far a model has got with a text of this `length`, which is 0 until it has read some.

    `has_more` says that money would buy more of it.
    """

    length: int = 0
    read: tuple[Stretch, ...] = ()
    failed: tuple[Stretch, ...] = ()
    has_more: bool = True

    @property
    def share(self) -> float:
        return sum(end - start for start, end in self.read) / self.length if self.length else 0

    @property
    def is_wanting(self) -> bool:
        """Whether another run could be expected to read more of it."""
        return self.share < 1 and (self.has_more or bool(self.failed))

    def updated(self, later: "ReadParts") -> "ReadParts":
        return ReadParts(
            length=max(self.length, later.length),
            read=joined((*self.read, *later.read)),
            failed=joined((*self.failed, *later.failed)),
            has_more=self.has_more and later.has_more,
        )


class WindowPlan(NamedTuple):
    """`windows` are the best first. `has_more` says that more money would buy more of them."""

    windows: tuple[Window, ...]
    has_more: bool


def plan_windows(
    page: SplitDocument,
    scores: Sequence[float],
    reader: ReadingModel,
    money: Amount,
    *,
    done: Sequence[Stretch] = (),
    at_least_one: bool = True,
) -> WindowPlan:
    """Divides what is not yet `done` into windows: all of it if the money allows, else the best."""
    passed = set(spans_in(page, done))
    unread = [
        at
        for at in range(len(page.spans))
        if at not in passed and size_of(page, [at]) <= reader.window_size
    ]
    wanted = size_of(page, unread)
    if reader.most_windows:
        wanted = min(wanted, reader.largest_reading)
    if _is_data(page):
        wanted = min(wanted, 2 * reader.window_size)
    size, least = reader.affordable_size(money), min(SMALLEST_WINDOW, reader.window_size, wanted)
    if size < least and not at_least_one:
        return WindowPlan((), has_more=bool(unread))
    size = min(max(size, least), wanted)
    parts = windows_of(page, best_spans(page, scores, unread, size), reader.window_size)
    # The room for a reply is reserved too, so where money is short it has to be small.
    most_facts = min(size if size < wanted else LARGEST_WINDOW, reader.window_size) // _BYTES_A_FACT
    windows = (
        Window(
            stretches=stretches_of(page, spans),
            most_facts=max(min(len(spans), most_facts), _FEWEST_FACTS),
            cost=reader.expected_cost(size_of(page, spans)),
        )
        for spans in sorted(parts, key=lambda spans: -worth(scores, spans))
    )
    return WindowPlan(tuple(windows), has_more=size < wanted)


def _is_data(page: SplitDocument) -> bool:
    rows = [span.end - span.start for span in page.spans if span.kind == "row"]
    return len(rows) > _MOST_ROWS and sum(rows) > _SHARE_OF_ROWS * len(page.text)
