"""What every model behind HTTP shares: limits, the deadline, and asking again for less."""

import asyncio
import json
import math
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Mapping, Set
from contextlib import asynccontextmanager
from typing import Any, ClassVar, Protocol

import httpx2
from pydantic import ValidationError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.text.decoding import storable
from doggedly.llm.endpoint import Endpoint
from doggedly.llm.failures import ProviderError, quotable
from doggedly.llm.model import Charge, Prompt, Reply
from doggedly.llm.replies import GRAMMAR_BOUNDS, strict_schema

_CHECK_SECONDS = 15
# Chat templates and the provider's own instructions for structured output.
_HIDDEN_TOKENS = 400
_SCHEMA_LEAD = "Answer with one JSON object that follows this JSON schema, and nothing else:"
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.PoolTimeout)

_WORD = re.compile(r" ?[A-Za-z]{2,}")


class _RawResponse(Protocol):
    http_response: httpx2.Response


class ServedModel(ABC):
    """A language model. Subclasses speak one protocol through its SDK."""

    # The features that a request can do without, each with the words of a server that lacks it.
    optional: ClassVar[Mapping[str, str]]
    # The SDK's errors for a bad status and for a broken connection.
    status_error: ClassVar[type[Any]]
    connection_error: ClassVar[type[Exception]]
    caches_user_text: ClassVar[bool]

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.name = endpoint.name
        self.provider = endpoint.provider
        self._unsupported: set[str] = set()

    @abstractmethod
    async def _send(self, prompt: Prompt, without: Set[str]) -> Reply: ...

    @abstractmethod
    async def _look_up(self) -> None:
        """Raise if the provider's free endpoints show that a call would fail."""

    @abstractmethod
    async def close(self) -> None: ...

    @property
    def heeds_effort(self) -> bool:
        """Whether less effort means less thinking. A local server may ignore it in silence."""
        return not self.endpoint.local and "effort" not in self._unsupported

    def fits(self, prompt: Prompt) -> bool:
        """Whether the prompt and its longest reply are expected to fit the context window."""
        return min(prompt.max_tokens, self.endpoint.max_output_tokens) <= self.output_room(prompt)

    def output_room(self, prompt: Prompt) -> int:
        """Gives the highest limit on output that the endpoint allows beside this prompt."""
        prompt = self._prepared(prompt)
        window, most = (
            self.endpoint.context_tokens - _HIDDEN_TOKENS,
            self.endpoint.max_output_tokens,
        )
        # The bound is far quicker to work out than the estimate.
        if _most_tokens(system_with_schema(prompt) + prompt.user) + most <= window:
            return most
        return min(most, window - self._expected_input(prompt))

    def worst_charge(self, prompt: Prompt) -> Charge:
        """Gives a true upper bound on what `complete` can be billed."""
        prompt = self._prepared(prompt)
        prefix = _most_tokens(system_with_schema(prompt)) + _HIDDEN_TOKENS
        total = prefix + _most_tokens(prompt.user)
        cached = total if self.caches_user_text else prefix
        price, output = self.endpoint.price, prompt.max_tokens
        return max(
            price.charge(fresh=total, output=output),
            price.charge(fresh=total - cached, written=cached, output=output),
            key=lambda charge: charge.cost_usd,
        )

    async def complete(self, prompt: Prompt) -> Reply:
        """Makes at most one billable request. Every failure is a `DoggedlyError`."""
        prompt = self._prepared(prompt)
        without = set(self._unsupported)
        async with self._deadline(self.endpoint.timeout_seconds, billable=True):
            while True:
                try:
                    reply = await self._send(prompt, without)
                except ProviderError as error:
                    if not (feature := self._refused_feature(error, without)):
                        raise error.explain(self.endpoint, self._expected_input(prompt)) from None
                    without.add(feature)
                else:
                    # Only a success shows that those features were the trouble.
                    self._unsupported |= without
                    return reply

    async def check(self) -> None:
        """Raises if the provider says, free of charge, that a call would fail."""
        async with self._deadline(
            min(_CHECK_SECONDS, self.endpoint.timeout_seconds), billable=False
        ):
            try:
                await self._look_up()
            except ProviderError as error:
                # Being throttled, or a gateway without this endpoint, says nothing against a call.
                if error.kind() not in (ErrorKind.THROTTLED, ErrorKind.REJECTED):
                    raise error.explain(self.endpoint) from None

    async def _body(self, request: Awaitable[_RawResponse | httpx2.Response]) -> object:
        """Reads the body and raises its error: the SDKs do not notice one inside a success."""
        try:
            answer = await request
            response = answer if isinstance(answer, httpx2.Response) else answer.http_response
        except self.status_error as error:
            response = error.response
        try:
            body = response.json()
        except ValueError:
            body = response.text
        if not response.is_success or (isinstance(body, dict) and body.get("error")):
            raise ProviderError.read(response.status_code, response.headers, body)
        return body

    def _prepared(self, prompt: Prompt) -> Prompt:
        keep = GRAMMAR_BOUNDS if self.endpoint.local else ()
        return Prompt(
            system=storable(prompt.system),
            user=storable(prompt.user),
            reply_schema=strict_schema(prompt.reply_schema, keep),
            max_tokens=min(prompt.max_tokens, self.endpoint.max_output_tokens),
            reusable=prompt.reusable,
            effort=prompt.effort,
        )

    def _expected_input(self, prompt: Prompt) -> int:
        return _expected_tokens(system_with_schema(prompt) + prompt.user)

    def _refused_feature(self, error: ProviderError, without: Set[str]) -> str | None:
        # llama-cpp-python answers an invalid request with 500, and OpenRouter with 404.
        invalid = error.status in (400, 404, 422, 500, 501) and not error.maybe_billed
        if not invalid or error.kind() in (ErrorKind.CREDENTIALS, ErrorKind.TOO_LARGE):
            return None
        text = error.text.replace(self.endpoint.model_id.lower(), "")
        named = (feature for feature, words in self.optional.items() if re.search(words, text))
        return next((feature for feature in named if feature not in without), None)

    @asynccontextmanager
    async def _deadline(self, seconds: float, *, billable: bool) -> AsyncIterator[None]:
        """Explains every way of getting no proper answer."""
        endpoint = self.endpoint
        fix = f"Check that the server is up and that {endpoint.url_variable} is right."
        try:
            async with asyncio.timeout(seconds):
                yield
            return
        except TimeoutError:
            cause = f"{endpoint.host} did not answer for {self.name} in {seconds:g} s."
            fix = "If the model is just slow, raise LLM_TIMEOUT." if billable else fix
        except (self.connection_error, httpx2.HTTPError) as error:
            reason = error.__cause__ if isinstance(error, self.connection_error) else error
            billable = billable and not isinstance(reason, _NEVER_SENT)
            said = quotable(str(reason) or type(reason).__name__, endpoint)
            cause = f"The connection to {endpoint.host} failed ({said})."
        except ValidationError:
            cause = f"{endpoint.host} did not answer like a model provider."
        raise DoggedlyError(ErrorKind.UNAVAILABLE, cause, fix, maybe_billed=billable) from None


def sdk_options(endpoint: Endpoint) -> dict[str, Any]:
    """Gives the arguments of a client, which are the same in both SDKs."""
    return {
        # A server that needs no key gets this one, so that the SDK does not look elsewhere.
        "api_key": endpoint.key or "no-key",
        "base_url": endpoint.base_url,
        # Only connecting has a timeout of its own; the deadline covers the rest.
        "timeout": httpx2.Timeout(None, connect=10),
        "max_retries": 0,
        # A loopback server is never reached through HTTP_PROXY.
        "http_client": httpx2.AsyncClient(trust_env=False) if endpoint.loopback else None,
    }


def system_with_schema(prompt: Prompt) -> str:
    schema = json.dumps(prompt.reply_schema, ensure_ascii=False)
    return f"{prompt.system}\n\n{_SCHEMA_LEAD}\n{schema}".lstrip()


def _most_tokens(text: str) -> int:
    """Bounds the tokens by the bytes, normalised or not: hosted models publish no tokenizer."""
    return max(len(text.encode()), len(unicodedata.normalize("NFKC", text).encode()))


def _expected_tokens(text: str) -> int:
    """Estimates tokens high, because some servers cut an overlong prompt without saying so."""
    rest = _WORD.sub("", text)
    in_words = len(text) - len(rest)
    digits_and_marks = len(rest.encode("ascii", "ignore"))
    other_bytes = len(rest.encode()) - digits_and_marks
    return math.ceil(in_words / 3 + digits_and_marks + other_bytes * 0.8)
