"""A tool is one decorated function. The decorator adds what all of them owe."""

import asyncio
import inspect
import json
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, get_type_hints, overload

import httpx
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.fields import FieldInfo

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.plan import ToolOffer
from doggedly.core.text.decoding import clean_line, storable
from doggedly.web.protocol import failure_kind

DEFAULT_SECONDS = 60
MOST_SECONDS = 600
LONGEST_CAUSE = 400

Arguments = dict[str, Any]
Function = Callable[..., Any]


class ToolError(DoggedlyError):
    """A failure in the tool's own words, which are as private as its results."""


@dataclass(frozen=True)
class Tool:
    """`address` is where its results are stored. Nothing leaves the worker if it `is_local`."""

    offer: ToolOffer
    address: str
    run: Callable[[Arguments], Awaitable[object]]
    read_only: bool = False
    public: bool = False
    is_local: bool = False


@overload
def tool(function: Function, /) -> Tool: ...
@overload
def tool(
    *, timeout: float = ..., price: float = ..., read_only: bool = ..., public: bool = ...
) -> Callable[[Function], Tool]: ...
def tool(
    function: Function | None = None,
    /,
    *,
    timeout: float = DEFAULT_SECONDS,
    price: float = 0,
    read_only: bool = False,
    public: bool = False,
) -> Tool | Callable[[Function], Tool]:
    """Make a typed async function a tool, with the function's name and docstring.

    `timeout` is in seconds and `price` in dollars a call. `read_only` says that a call changes
    nothing, and `public` that the words of its results may go into searches.
    """
    if not 0 < timeout <= MOST_SECONDS:
        raise ValueError(f"a tool's timeout must be above 0 and at most {MOST_SECONDS} seconds")
    if not 0 <= price < math.inf:
        raise ValueError("a tool's price must be 0 or more dollars")

    def decorate(function: Function) -> Tool:
        name, model = function.__name__, _arguments_model(function)

        async def run(arguments: Arguments) -> object:
            return await _call(function, _validated(model, arguments), timeout)

        offer = ToolOffer(
            name=name,
            description=inspect.getdoc(function) or "",
            parameters=schema_text(model.model_json_schema()),
            price_usd=price,
        )
        return Tool(offer, f"tool://{name}", run, read_only, public)

    return decorate(function) if function else decorate


def parse_arguments(text: str) -> Arguments:
    """Reads the arguments as a model wrote them."""
    try:
        arguments = json.loads(text.strip() or "{}", strict=False)
        written = json.dumps(arguments, ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise bad_arguments(f"they are not JSON ({error})") from None
    if not isinstance(arguments, dict):
        raise bad_arguments("they must be one JSON object, with a key for each")
    if storable(written) != written:
        raise bad_arguments("they hold half of a surrogate pair")
    return arguments


def schema_text(schema: dict[str, Any]) -> str:
    """Writes a JSON schema without the titles that only repeat its names."""
    kept = {key: value for key, value in schema.items() if key not in ("title", "$schema")}
    if isinstance(properties := kept.get("properties"), dict):
        kept["properties"] = {
            name: {key: each[key] for key in each if key != "title"}
            if isinstance(each, dict)
            else each
            for name, each in properties.items()
        }
    return storable(json.dumps(kept, ensure_ascii=False, separators=(",", ":")))


def bad_arguments(why: str) -> DoggedlyError:
    cause = f"The arguments are not valid: {clean_line(why)[:LONGEST_CAUSE]}."
    return DoggedlyError(ErrorKind.REJECTED, cause)


def timed_out(who: str, seconds: float) -> DoggedlyError:
    """It is not tried again, since each attempt would hold the run up as long."""
    cause = f"{who} did not answer within {seconds:g} s."
    return DoggedlyError(ErrorKind.REJECTED, cause, maybe_billed=True)


def _arguments_model(function: Function) -> type[BaseModel]:
    """A parameter is a field's alias, as it may have a name that pydantic keeps for itself."""
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for at, (name, each) in enumerate(inspect.signature(function).parameters.items()):
        if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            raise TypeError(f"{name} of the tool {function.__name__} cannot be passed by name")
        if name not in hints:
            raise TypeError(f"{name} of the tool {function.__name__} needs a type")
        if isinstance(each.default, FieldInfo):
            raise TypeError(f"{name} of the tool {function.__name__} needs its Field in Annotated")
        default = ... if each.default is each.empty else each.default
        fields[f"argument_{at}"] = (hints[name], Field(default, alias=name))
    return create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)


def _validated(model: type[BaseModel], arguments: Arguments) -> Arguments:
    try:
        values = model.model_validate_json(json.dumps(arguments))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise bad_arguments("; ".join(faults)) from None
    return {str(each.alias): getattr(values, name) for name, each in model.model_fields.items()}


async def _call(function: Function, arguments: Arguments, seconds: float) -> object:
    name = function.__name__
    try:
        async with asyncio.timeout(seconds) as deadline:
            # In a thread, in case it is a plain function that blocks.
            result = await asyncio.to_thread(function, **arguments)
            return await result if inspect.isawaitable(result) else result
    except (Exception, SystemExit) as error:  # noqa: BLE001
        raise timed_out(name, seconds) if deadline.expired() else _failure(name, error) from None


def _failure(name: str, error: BaseException) -> DoggedlyError:
    """Whatever it raised, it may be tried again or not, but never pauses or ends the run."""
    if isinstance(error, DoggedlyError):
        cause = clean_line(str(error))[:LONGEST_CAUSE]
        return ToolError(_kind(error.kind), cause, maybe_billed=error.maybe_billed)
    # The messages of httpx quote the address, which may hold a key.
    if isinstance(error, httpx.HTTPStatusError):
        status = error.response.status_code
        cause = f"{name} got HTTP {status}."
        return DoggedlyError(_kind(failure_kind(error.response)), cause, maybe_billed=status >= 500)
    if isinstance(error, httpx.HTTPError):
        cause = f"{name} got no reply from its service ({type(error).__name__})."
        was_sent = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
        return DoggedlyError(ErrorKind.UNAVAILABLE, cause, maybe_billed=was_sent)
    said = clean_line(str(error))[:LONGEST_CAUSE].rstrip(".")
    cause = f"{name} failed with {type(error).__name__}{': ' if said else ''}{said}."
    return ToolError(ErrorKind.REJECTED, cause, maybe_billed=True)


def _kind(kind: ErrorKind) -> ErrorKind:
    may_pass = kind in (ErrorKind.UNAVAILABLE, ErrorKind.THROTTLED)
    return ErrorKind.UNAVAILABLE if may_pass else ErrorKind.REJECTED
