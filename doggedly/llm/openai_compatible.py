"""OpenAI, OpenRouter, Ollama, vLLM, llama.cpp and their like, through the openai SDK."""

from collections.abc import Mapping, Set
from difflib import get_close_matches
from typing import Annotated, Any, ClassVar, Literal

import httpx2
import openai
from pydantic import Field, NonNegativeInt

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.value import Value
from doggedly.llm.endpoint import Endpoint
from doggedly.llm.failures import ProviderError, quotable
from doggedly.llm.model import Charge, Prompt, Reply
from doggedly.llm.served import ServedModel, sdk_options, system_with_schema

_STOPS: Mapping[str | None, Literal["cut_off", "refused"]] = {
    "length": "cut_off",
    "content_filter": "refused",
}
# llama.cpp and llama-cpp-python answer to any name with the model that they have loaded.
_OWNERS_OF_ANY_NAME = ("llamacpp", "me")
# OpenRouter does not say which parameter no route supports.
_UNROUTABLE = "requested parameters"
_NO_FORMAT = rf"response.format|schema|json.object|grammar|structured.output|{_UNROUTABLE}"


class _CacheUsage(Value):
    cached_tokens: NonNegativeInt | None = None
    cache_write_tokens: NonNegativeInt | None = None


class _Usage(Value):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None
    prompt_tokens_details: _CacheUsage | None = None
    cost: Any = None


class _Message(Value):
    content: Any = None
    refusal: Any = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            parts = (part for part in self.content if isinstance(part, dict))
            return "".join(
                str(part.get("text", "")) for part in parts if part.get("type") == "text"
            )
        return str(self.content or "")


class _Choice(Value):
    message: _Message = Field(default_factory=_Message)
    finish_reason: str | None = None
    error: Any = None


class _Completion(Value):
    choices: Annotated[list[_Choice], Field(min_length=1)]
    usage: _Usage | None = None


class _ListedModel(Value):
    id: str
    owned_by: str | None = None


class _ModelList(Value):
    data: list[_ListedModel] | None


class OpenAICompatible(ServedModel):
    optional: ClassVar[Mapping[str, str]] = {
        "max_tokens": r"(unsupported|unknown|unrecognized) [\w :]*\W{0,2}max_tokens"
        r"|use \W?max_completion_tokens",
        "effort": rf"reasoning|support thinking|think value|{_UNROUTABLE}",
        "json_schema": _NO_FORMAT,
        "json_object": _NO_FORMAT,
    }
    status_error = openai.APIStatusError
    connection_error = openai.APIConnectionError
    caches_user_text = True

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._client = openai.AsyncOpenAI(**sdk_options(endpoint))

    async def close(self) -> None:
        await self._client.close()

    async def _send(self, prompt: Prompt, without: Set[str]) -> Reply:
        system = system_with_schema(prompt) if "json_schema" in without else prompt.system
        request = self._client.chat.completions.with_raw_response.create(
            model=self.endpoint.model_id,
            messages=[
                {"role": "system", "content": system},
                {"role": "user", "content": prompt.user},
            ],
            extra_body=self._options(prompt, without),
        )
        completion = _Completion.model_validate(await self._body(request))
        choice = completion.choices[0]
        if choice.error or choice.finish_reason == "error":
            failure = ProviderError.read(200, {}, {"error": choice.error}).explain(self.endpoint)
            # The model had begun, whatever the error says.
            failure.maybe_billed = True
            raise failure
        return Reply(
            text=choice.message.text,
            stop="refused" if choice.message.refusal else _STOPS.get(choice.finish_reason, "done"),
            charge=self._charge(completion.usage or _Usage()),
        )

    def _options(self, prompt: Prompt, without: Set[str]) -> dict[str, Any]:
        # The old name first: OpenAI refuses it aloud, but Ollama ignores the new one in silence.
        limit = "max_completion_tokens" if "max_tokens" in without else "max_tokens"
        options: dict[str, Any] = {limit: prompt.max_tokens}
        if "effort" not in without:
            options["reasoning_effort"] = prompt.effort
        if "json_schema" not in without:
            form = {"name": "reply", "strict": True, "schema": prompt.reply_schema}
            options["response_format"] = {"type": "json_schema", "json_schema": form}
        elif "json_object" not in without:
            # The spelling of llama-cpp-python; other servers take it as plain JSON mode.
            options["response_format"] = {"type": "json_object", "schema": prompt.reply_schema}
        if self.provider == "openrouter":
            # Routes to one model differ in price; a dearer one would break the reservation.
            rates = self.endpoint.price.rates(self.worst_charge(prompt).input_tokens)
            ceiling = {"prompt": rates.input, "completion": rates.output}
            options["provider"] = {"require_parameters": True, "max_price": ceiling}
        return options

    def _charge(self, usage: _Usage) -> Charge | None:
        if not usage.prompt_tokens or usage.completion_tokens is None:
            return None
        cache = usage.prompt_tokens_details or _CacheUsage()
        read = min(cache.cached_tokens or 0, usage.prompt_tokens)
        written = min(cache.cache_write_tokens or 0, usage.prompt_tokens - read)
        # Some servers count thinking only in the total.
        output = max(usage.completion_tokens, (usage.total_tokens or 0) - usage.prompt_tokens)
        charge = self.endpoint.price.charge(
            fresh=usage.prompt_tokens - read - written, output=output, read=read, written=written
        )
        if self.provider == "openrouter" and isinstance(usage.cost, float) and usage.cost > 0:
            return charge.model_copy(update={"cost_usd": usage.cost})
        return charge

    async def _look_up(self) -> None:
        if self.provider == "openrouter":
            # Its list of models is public, so that would not test the key.
            await self._body(self._client.get("/key", cast_to=httpx2.Response))
        try:
            body = await self._body(self._client.get("/models", cast_to=httpx2.Response))
        except ProviderError as error:
            unlisted = error.status == 404 and "/v1" in self.endpoint.base_url
            # An OpenAI key can have the right to call models but not to list them.
            if unlisted or "scope" in error.text:
                return
            raise
        models = {"data": body} if isinstance(body, list) else body
        listed = _ModelList.model_validate(models).data or []
        if not any(map(self._is_this_model, listed)):
            raise self._not_served([model.id for model in listed])

    def _is_this_model(self, listed: _ListedModel) -> bool:
        wanted = self.endpoint.model_id.lower()
        if self.provider == "openrouter":
            # A suffix such as :nitro picks a route and is not listed.
            return listed.id.partition(":")[0] == wanted.partition(":")[0]
        spellings = (wanted, f"{wanted}:latest", f"models/{wanted}")
        return listed.id.lower() in spellings or listed.owned_by in _OWNERS_OF_ANY_NAME

    def _not_served(self, served: list[str]) -> DoggedlyError:
        nearest = get_close_matches(self.endpoint.model_id, served, n=5, cutoff=0)
        names = ", ".join(f"{self.provider}:{name}" for name in nearest)
        return DoggedlyError(
            ErrorKind.UNKNOWN_MODEL,
            f"{self.endpoint.host} does not serve {self.name}.",
            f"Use one that it has, such as {quotable(names, self.endpoint)}."
            if names
            else "It lists no models; load one.",
        )
