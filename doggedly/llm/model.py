"""What the rest of Doggedly knows about a language model."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Protocol

from pydantic import BeforeValidator

from doggedly.core.value import Value

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Removes U+0000 and lone surrogates, which databases and UTF-8 refuse."""
    return _UNSTORABLE.sub("", text)


class Prompt(Value):
    """One self-contained request. `system` is the stable prefix that a provider may cache.

    `max_tokens` bounds all that is billed as output, thinking included. Unless the prefix is
    `reusable` by a later call, writing it to a cache would only cost more.
    """

    system: str
    user: str
    reply_schema: Mapping[str, Any]
    max_tokens: int
    reusable: bool = True


class Charge(Value):
    """What a call uses and costs. `input_tokens` includes cached ones."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0


class Reply(Value):
    """A model's reply. `charge` is None when the provider did not report its usage."""

    text: Annotated[str, BeforeValidator(storable)]
    stop: Literal["done", "cut_off", "refused"]
    charge: Charge | None


class Model(Protocol):
    @property
    def name(self) -> str:
        """As the user spells it, such as `openai:llama3`."""

    @property
    def provider(self) -> str:
        """Whose rate limit the calls count toward."""

    @property
    def max_output_tokens(self) -> int:
        """The longest reply. A prompt's `max_tokens` is lowered to this."""

    @property
    def timeout_seconds(self) -> float:
        """The longest that one call may take."""

    @property
    def concurrency(self) -> int:
        """How many calls one worker may have in flight."""

    def fits(self, prompt: Prompt) -> bool:
        """Whether the prompt and its longest reply are expected to fit the context window."""

    def worst_charge(self, prompt: Prompt) -> Charge:
        """A true upper bound on what `complete` can be billed."""

    async def complete(self, prompt: Prompt) -> Reply:
        """Make at most one billable request. Every failure is a `DoggedlyError`."""

    async def check(self) -> None:
        """Raise if the provider says, free of charge, that a call would fail."""

    async def close(self) -> None: ...
