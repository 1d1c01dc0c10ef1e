"""Claude, through the anthropic SDK."""

from collections.abc import Mapping, Set
from typing import ClassVar, Literal

import anthropic
from anthropic.types import OutputConfigParam, TextBlockParam
from pydantic import NonNegativeInt

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.value import Value
from doggedly.llm.endpoint import Endpoint
from doggedly.llm.failures import ProviderError
from doggedly.llm.model import Charge, Prompt, Reply
from doggedly.llm.served import ServedModel, sdk_options, system_with_schema

_STOPS: Mapping[str | None, Literal["cut_off", "refused"]] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "pause_turn": "cut_off",
    "refusal": "refused",
}


class _Block(Value):
    type: str
    text: str = ""


class _Usage(Value):
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    cache_read_input_tokens: NonNegativeInt | None = None
    cache_creation_input_tokens: NonNegativeInt | None = None


class _Message(Value):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


class Claude(ServedModel):
    optional: ClassVar[Mapping[str, str]] = {
        "effort": r"effort|output_config(?!\.format)",
        "schema": r"\bformat|schema|grammar|structured output|output_config",
        "caching": r"cache_control",
    }
    status_error = anthropic.APIStatusError
    connection_error = anthropic.APIConnectionError
    caches_user_text = False

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._client = anthropic.AsyncAnthropic(**sdk_options(endpoint))
        # The SDK imports its routes on first use, which would block the event loop.
        self._messages = self._client.messages.with_raw_response

    async def close(self) -> None:
        await self._client.close()

    async def _send(self, prompt: Prompt, without: Set[str]) -> Reply:
        config: OutputConfigParam = {}
        if "effort" not in without:
            config["effort"] = prompt.effort
        if "schema" not in without:
            config["format"] = {"type": "json_schema", "schema": dict(prompt.reply_schema)}
        # llama.cpp takes a format on this route and ignores it.
        spelt_out = "schema" in without or self.endpoint.local
        text = system_with_schema(prompt) if spelt_out else prompt.system
        system: TextBlockParam = {"type": "text", "text": text}
        if prompt.reusable and "caching" not in without:
            system["cache_control"] = {"type": "ephemeral"}
        request = self._messages.create(
            model=self.endpoint.model_id,
            max_tokens=prompt.max_tokens,
            system=[system] if text.strip() else anthropic.omit,
            messages=[{"role": "user", "content": prompt.user}],
            output_config=config or anthropic.omit,
        )
        message = _Message.model_validate(await self._body(request))
        discarded = message.stop_reason == "schema_enforcement_failed"
        texts = [block.text for block in message.content if block.type == "text"]
        return Reply(
            text="" if discarded else "".join(texts),
            stop=_STOPS.get(message.stop_reason, "done"),
            charge=self._charge(message.usage or _Usage()),
        )

    def _charge(self, usage: _Usage) -> Charge | None:
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        charge = self.endpoint.price.charge(
            fresh=usage.input_tokens,
            output=usage.output_tokens,
            read=usage.cache_read_input_tokens or 0,
            written=usage.cache_creation_input_tokens or 0,
        )
        # No prompt is empty: zeros come from a gateway that does not count.
        return charge if charge.input_tokens else None

    async def _look_up(self) -> None:
        model_id = self.endpoint.model_id
        try:
            found = await self._body(self._client.models.with_raw_response.retrieve(model_id))
        except ProviderError as error:
            # A gateway that has only the messages route does not speak of a model.
            if error.status == 404 and f"model: {model_id}" not in error.message:
                return
            raise
        if isinstance(found, dict) and found.get("lifecycle") == "retired":
            raise DoggedlyError(
                ErrorKind.UNKNOWN_MODEL, f"{self.name} is retired.", "Choose a current model."
            )
