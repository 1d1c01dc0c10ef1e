"""A model provider on loopback, speaking the Anthropic and the OpenAI protocol.

It refuses what the real services refuse, and keeps its own bill with its own prices and
arithmetic, so that tests can hold Doggedly's figures against it.
"""

import json
import math
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote

from testkit.standins.server import LoopbackServer, json_response

KEY = "sk-stand-in-key"
# USD per million tokens: input, output, cache read, cache write.
CLAUDE_RATES = {
    "claude-sonnet-5-6": (2, 10, 0.10, 2.50),
    "claude-opus-5-6": (4, 20, 0.20, 5),
    "claude-haiku-5-5": (0.10, 0.50, 0.01, 0.125),
    "claude-haiku-4-5": (1, 5, 0.10, 1.25),
}
OPENAI_RATES = {"gpt-5-mini": (0.25, 2, 0.025, 0.25), "llama3": (0, 0, 0, 0)}
BYTES_PER_TOKEN = 3
# The tokens that a model thinks for at each effort. These are assumptions, not measurements.
THINKING_TOKENS = {"low": 300, "medium": 1000, "high": 3000}
DEFAULT_EFFORT = "medium"
THINKING_MODELS = {"claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-5-5", "gpt-5-mini"}
SHORTEST_CACHED_PREFIX = 512
# What Claude adds to a request for structured output, besides the schema.
FORMAT_TOKENS = 190
SCHEMA_KEYWORDS = {
    *("$defs", "$ref", "additionalProperties", "anyOf", "const", "description", "enum"),
    *("format", "items", "minItems", "properties", "required", "title", "type"),
}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass(frozen=True)
class Call:
    """`step` is the title of the schema, whether that came as a parameter or in the prompt.

    `effort` is None if the request named none.
    """

    system: str
    user: str
    schema: dict
    model: str
    max_tokens: int
    step: str
    effort: str | None = None

    @property
    def thinking_tokens(self):
        """How long the model thinks, unless a test scripts that with `Think`."""
        thinks = self.model in THINKING_MODELS
        return THINKING_TOKENS[self.effort or DEFAULT_EFFORT] if thinks else 0

    @property
    def text_tokens(self):
        """The longest text that is not cut off."""
        return max(self.max_tokens - self.thinking_tokens, 0)


@dataclass(frozen=True)
class Think:
    """Thinks for `tokens`, whatever the model and effort, and answers `then` in the room left."""

    tokens: int
    then: object = field(default_factory=dict)


@dataclass(frozen=True)
class Fault:
    """An error, never billed. With status 200 it is an error body inside a success."""

    status: int
    retry_after: float | str | None = None
    message: str = "The stand-in was told to fail."
    code: str | int | None = None


@dataclass(frozen=True)
class Refusal:
    pass


@dataclass(frozen=True)
class Hang:
    """Answers `then` after a wait. The bill is written first, so the client need not stay."""

    seconds: float
    then: object = field(default_factory=dict)


@dataclass(frozen=True)
class NoUsage:
    reply: object


@dataclass(frozen=True)
class Drop:
    """Bills `reply`, then closes the connection without sending it."""

    reply: object = field(default_factory=dict)


@dataclass(frozen=True)
class _Outcome:
    text: str
    stop: str
    fresh: int
    read: int
    written: int
    output: int
    thinking: int


class _Refused(Exception):
    def __init__(self, status, message, code=None):
        self.fault = Fault(status, message=message, code=code)


class ModelServer(LoopbackServer):
    """`answer(call)` returns a dict, a str or one of the classes above, from any thread.

    `rejects` names parameters that this server does not know, or response formats such as
    `json_schema`. `calls` holds the requests that passed every check.
    """

    def __init__(self, answer, *, rejects=(), window=1_000_000):
        super().__init__()
        self.answer = answer
        self.rejects = set(rejects)
        self.window = window
        self.key = KEY
        self.calls = []
        self.billed = []
        self._prefixes = set()
        self._lock = threading.Lock()

    @property
    def billed_usd(self):
        return sum(usd for _, usd in self.billed)

    @property
    def variables(self):
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}

    @property
    def openai_variables(self):
        """Names a model with a price. `openai:llama3` is served too, free of charge."""
        return {
            "OPENAI_API_KEY": KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "LLM_MODEL": "openai:gpt-5-mini",
        }

    def handle(self, request):
        claude = "anthropic-version" in request.headers
        try:
            if request.headers.get("Authorization") != f"Bearer {self.key}":
                raise _Refused(401, "The API key is invalid.")
            return self._route(request, claude)
        except _Refused as refused:
            return _error_response(refused.fault, claude)

    def _route(self, request, claude):
        path = unquote(request.path.partition("?")[0])
        match request.method, claude, path.split("/")[1:]:
            case "POST", True, ["v1", "messages"]:
                return self._respond(*self._read_claude(request.json()), claude)
            case "POST", False, ["v1", "chat", "completions"]:
                return self._respond(*self._read_openai(request.json()), claude)
            case "GET", True, ["v1", "models", model]:
                _check_model(model, CLAUDE_RATES)
                return json_response({"type": "model", "id": model})
            case "GET", False, ["v1", "models"]:
                listed = [{"object": "model", "id": model} for model in OPENAI_RATES]
                return json_response({"object": "list", "data": listed})
            case "GET", False, ["v1", "key"]:
                return json_response({"data": {"label": "stand-in"}})
        raise _Refused(404, "Not Found")

    def _check_parameters(self, names, known):
        for name in names:
            if name not in known or name in self.rejects:
                raise _Refused(400, f"Unsupported parameter: '{name}'.")

    def _read_claude(self, body):
        self._check_parameters(body, {"model", "max_tokens", "system", "messages", "output_config"})
        _check_model(body.get("model"), CLAUDE_RATES)
        config = body.get("output_config", {})
        self._check_parameters(config, {"effort", "format"})
        if "effort" in config and body["model"] == "claude-haiku-4-5":
            raise _Refused(400, "This model does not support the effort parameter.")
        if [message["role"] for message in body["messages"]] != ["user"]:
            raise _Refused(400, "messages: expected one user turn.")
        blocks = body.get("system", [])
        texts = [block["text"] for block in blocks]
        if not all(text.strip() for text in [*texts, body["messages"][0]["content"]]):
            raise _Refused(400, "text content blocks must be non-empty")
        schema = config.get("format", {}).get("schema")
        hidden = 0
        if schema:
            _check_schema(schema, all_required=False)
            hidden = FORMAT_TOKENS + _tokens(json.dumps(schema))
        user = body["messages"][0]["content"]
        limit = body.get("max_tokens")
        call = _call("".join(texts), user, schema, body["model"], limit, config.get("effort"))
        return call, hidden, any("cache_control" in block for block in blocks)

    def _read_openai(self, body):
        limits = ("max_tokens", "max_completion_tokens")
        optional = ("response_format", "reasoning_effort", "temperature", "provider")
        self._check_parameters(body, {"model", "messages", *limits, *optional})
        _check_model(body.get("model"), OPENAI_RATES)
        if body["model"] == "gpt-5-mini" and ("max_tokens" in body or "temperature" in body):
            name = "max_tokens" if "max_tokens" in body else "temperature"
            raise _Refused(400, f"Unsupported parameter: '{name}' is not supported by this model.")
        form = body.get("response_format", {})
        if form.get("type") in self.rejects:
            raise _Refused(400, f"response_format of type {form['type']} is unavailable.")
        schema = form.get("json_schema", form).get("schema")
        if "json_schema" in form:
            _check_schema(schema, all_required=True, grammar=body["model"] == "llama3")
        said = {message["role"]: message["content"] for message in body["messages"]}
        # Ollama reads only max_tokens.
        limit = body.get("max_tokens" if body["model"] == "llama3" else "max_completion_tokens")
        effort = body.get("reasoning_effort")
        call = _call(said.get("system", ""), said["user"], schema, body["model"], limit, effort)
        return call, _tokens(json.dumps(schema)) if schema else 0, True

    def _respond(self, call, hidden_tokens, cacheable, claude):
        prefix, rest = _tokens(call.system) + hidden_tokens, _tokens(call.user) + 7
        if prefix + rest > self.window:
            if claude:
                raise _Refused(400, f"prompt is too long: {prefix + rest} tokens > {self.window}")
            message = f"This model's maximum context length is {self.window} tokens."
            raise _Refused(400, message, "context_length_exceeded")
        self.calls.append(call)
        reply, wait = self.answer(call), 0
        if isinstance(reply, Hang):
            reply, wait = reply.then, reply.seconds
        if isinstance(reply, Fault):
            self.stopping.wait(wait)
            return _error_response(reply, claude)
        content = reply.reply if isinstance(reply, NoUsage | Drop) else reply
        outcome = self._bill(call, content, prefix, rest, cacheable)
        self.stopping.wait(wait)
        if isinstance(reply, Drop):
            raise ConnectionError
        body = (_claude_body if claude else _openai_body)(call, outcome)
        if isinstance(reply, NoUsage):
            del body["usage"]
        return json_response(body)

    def _bill(self, call, content, prefix, rest, cacheable):
        thinking = call.thinking_tokens
        if isinstance(content, Think):
            thinking, content = content.tokens, content.then
        text, stop = content if isinstance(content, str) else "", "done"
        if isinstance(content, Refusal):
            stop, thinking = "refused", 0
        elif not isinstance(content, str):
            text = json.dumps(content, ensure_ascii=False)
        if thinking + _tokens(text) > call.max_tokens:
            thinking = min(thinking, call.max_tokens)
            kept = text.encode()[: (call.max_tokens - thinking) * BYTES_PER_TOKEN]
            text, stop = kept.decode(errors="ignore"), "cut_off"
        with self._lock:
            read = written = 0
            if cacheable and prefix >= SHORTEST_CACHED_PREFIX:
                key = (call.model, call.system, call.step)
                read, written = (prefix, 0) if key in self._prefixes else (0, prefix)
                self._prefixes.add(key)
            counts = (prefix + rest - read - written, thinking + _tokens(text), read, written)
            rates = (CLAUDE_RATES | OPENAI_RATES)[call.model]
            usd = sum(count * rate for count, rate in zip(counts, rates, strict=True)) / 1e6
            if call.model == "claude-haiku-5-5" and prefix + rest > 100_000:
                usd *= 5
            self.billed.append((call, usd))
        return _Outcome(text, stop, counts[0], read, written, counts[1], thinking)


def _tokens(text):
    return math.ceil(len(text.encode()) / BYTES_PER_TOKEN)


def _call(system, user, schema, model, max_tokens, effort):
    if effort is not None and effort not in THINKING_TOKENS:
        raise _Refused(400, f"The effort must be one of {', '.join(THINKING_TOKENS)}.")
    if not isinstance(max_tokens, int) or not 1 <= max_tokens <= 128_000:
        raise _Refused(400, "The limit on output must be from 1 to 128000.")
    if schema is None:
        schema = {}
        with suppress(ValueError):
            schema = json.loads(system.rpartition("\n")[2])
    return Call(system, user, schema, model, max_tokens, schema.get("title", ""), effort)


def _check_model(model, known):
    if model not in known:
        raise _Refused(404, f"model: {model}", "model_not_found")


def _check_schema(schema, all_required, grammar=False):
    """A local server compiles the schema to a grammar, which can bound a list."""

    def refuse(reason):
        raise _Refused(400, f"Invalid schema: {reason}.")

    if unknown := schema.keys() - SCHEMA_KEYWORDS - ({"maxItems"} if grammar else set()):
        refuse(f"{sorted(unknown)} is not supported")
    if schema.get("minItems", 0) > 1 and not grammar:
        refuse("minItems must be 0 or 1")
    if all_required and "$ref" in schema and len(schema) > 1:
        refuse("$ref cannot have keywords")
    properties = schema.get("properties", {})
    if schema.get("type") == "object":
        if schema.get("additionalProperties") is not False:
            refuse("additionalProperties must be false")
        if all_required and set(schema.get("required", ())) != set(properties):
            refuse("every property must be required")
    children = [*properties.values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    for child in filter(None, [*children, schema.get("items")]):
        _check_schema(child, all_required, grammar)


def _error_response(fault, claude):
    error = {"type": ERROR_TYPES.get(fault.status, "api_error"), "message": fault.message}
    if claude:
        details = {"details": {"error_code": fault.code}} if fault.code else {}
        body = {"type": "error", "error": error | details}
    else:
        body = {"error": error | {"code": fault.code}}
    headers = {} if fault.retry_after is None else {"Retry-After": str(fault.retry_after)}
    return json_response(body, fault.status, headers)


def _claude_body(call, outcome):
    stops = {"done": "end_turn", "cut_off": "max_tokens", "refused": "refusal"}
    thinking = (
        [{"type": "thinking", "thinking": "", "signature": "c2ln"}] if outcome.thinking else []
    )
    text = [{"type": "text", "text": outcome.text}] if outcome.text else []
    return {
        "id": "msg_stand_in",
        "type": "message",
        "role": "assistant",
        "model": call.model,
        "content": thinking + text,
        "stop_reason": stops[outcome.stop],
        "usage": {
            "input_tokens": outcome.fresh,
            "output_tokens": outcome.output,
            "cache_read_input_tokens": outcome.read,
            "cache_creation_input_tokens": outcome.written,
        },
    }


def _openai_body(call, outcome):
    message = {"role": "assistant", "content": outcome.text}
    if outcome.stop == "refused":
        message |= {"content": None, "refusal": "I cannot help with that."}
    finish = "length" if outcome.stop == "cut_off" else "stop"
    prompt_tokens = outcome.fresh + outcome.read + outcome.written
    return {
        "id": "chatcmpl-stand-in",
        "object": "chat.completion",
        "model": call.model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": outcome.output,
            "total_tokens": prompt_tokens + outcome.output,
            "prompt_tokens_details": {"cached_tokens": outcome.read},
            "completion_tokens_details": {"reasoning_tokens": outcome.thinking},
        },
    }
