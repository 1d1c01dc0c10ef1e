"""What a language model is sent, and what it gives back."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from doggedly.core.text.decoding import storable
from doggedly.core.value import Value

# How long a model may think before it replies.
Effort = Literal["low", "medium", "high"]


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
    effort: Effort = "low"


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
