"""A reply's schema as providers can enforce it, and a validated value from what a model wrote."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import json_repair
from pydantic import BaseModel, ValidationError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.text.decoding import storable

# Local servers turn these into a grammar, which stops a weak model from running on.
GRAMMAR_BOUNDS = ("minItems", "maxItems")

_ENFORCED = ("type", "enum", "const", "description")
_DESCRIBED = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "pattern", "format", "minItems", "maxItems", "uniqueItems"),
)

T = TypeVar("T", bound=BaseModel)

_THINK_START = re.compile(r"\s*<think(ing)?>", re.IGNORECASE)
_THINK_END = re.compile(r"</think(ing)?>", re.IGNORECASE)
_OBJECT_START = re.compile(r"""\{\s*(["']|//|\w+\s*:)""")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.?)*+(?P<closed>")?|[{}\[\],]', re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def strict_schema(schema: Mapping[str, Any], keep: Collection[str] = ()) -> dict[str, Any]:
    """Closes each object, requires every property, and turns bounds into descriptions."""
    title = {"title": schema["title"]} if "title" in schema else {}
    return title | _strict(schema, schema.get("$defs", {}), keep)


def parse_reply(text: str, shape: type[T]) -> T:
    """Parses a reply. Of one that is cut off or partly invalid, the good items are kept.

    A reply of which nothing is left is UNREADABLE, never an empty value.
    """
    answer = _without_thoughts(storable(text))
    schema = _schema_of(shape)
    reason = "it holds no JSON object with the expected fields"
    # The longest first: prose around the answer may quote a small example.
    for span in sorted(_objects(answer), key=len, reverse=True):
        with suppress(RecursionError):
            value = _decode(span)
            if span != "{}" and not value.keys() & schema.get("properties", {}).keys():
                continue
            try:
                return _validate(_conform(value, schema, schema.get("$defs", {})), shape)
            except ValidationError as error:
                fault = error.errors()[0]
                reason = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    raise DoggedlyError(ErrorKind.UNREADABLE, f"The model's reply cannot be read: {reason}.")


def ended_in_thought(text: str, *, cut_off_at: int | None) -> bool:
    """Whether thinking left a reply no room. `cut_off_at` is the limit that it ran into, if any."""
    if _THINK_START.match(text) and not _THINK_END.search(text):
        return True
    # A token is at least a byte, so a shorter text cannot have filled the limit by itself.
    return cut_off_at is not None and len(_without_thoughts(text).encode()) < cut_off_at


def _strict(
    node: Mapping[str, Any], definitions: Mapping[str, Any], keep: Collection[str]
) -> dict[str, Any]:
    # Inlined, since OpenAI allows nothing beside a $ref. No provider takes recursion.
    node = _resolve(node, definitions)
    strict = {key: node[key] for key in (*_ENFORCED, *keep) if key in node}
    bounds = [f"{key}: {json.dumps(node[key])}" for key in _DESCRIBED if key in node.keys() - keep]
    if bounds:
        strict["description"] = f"{node.get('description', '')} ({', '.join(bounds)})".strip()
    if variants := node.get("anyOf") or node.get("oneOf"):
        strict["anyOf"] = [_strict(variant, definitions, keep) for variant in variants]
    if "items" in node:
        strict["items"] = _strict(node["items"], definitions, keep)
    if "prefixItems" in node or (node.get("type") == "object" and "properties" not in node):
        raise TypeError("A reply cannot hold a dict or a tuple of fixed length; use a model.")
    if "properties" in node:
        fields = {
            name: _strict(field, definitions, keep) for name, field in node["properties"].items()
        }
        strict |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return strict


def _resolve(node: Mapping[str, Any], definitions: Mapping[str, Any]) -> Mapping[str, Any]:
    if "$ref" not in node:
        return node
    return {**definitions[node["$ref"].rpartition("/")[2]], **node}


@cache
def _schema_of(shape: type[BaseModel]) -> Mapping[str, Any]:
    return shape.model_json_schema()


def _without_thoughts(text: str) -> str:
    """Removes a model's thoughts, whose drafts must not pass for the answer."""
    end = _THINK_END.search(text)
    if _THINK_START.match(text):
        return text[end.end() :] if end else ""
    if end is None:
        return text
    # Either the chat template opened the thoughts, or the answer quotes the tag.
    with suppress(ValueError, RecursionError):
        if _DECODER.raw_decode(text, text.index("{", 0, end.start()))[1] > end.start():
            return text
    return text[end.end() :]


def _objects(text: str) -> Iterator[str]:
    if text.strip() == "{}":
        yield "{}"
    position = 0
    while start := _OBJECT_START.search(text, position):
        span, position = _object_at(text, start.start())
        if span:
            yield span


def _object_at(text: str, start: int) -> tuple[str, int]:
    """The object and where it ends. One that is cut off is closed after its last whole item.

    Repair libraries complete the broken item instead, which would turn half a claim into a fact.
    """
    opened = ""
    whole_until, open_there = start, ""
    for token in _TOKEN.finditer(text, start):
        mark = token[0]
        # Nothing inside an object in a list is worth keeping, except whole objects of its own.
        inside_item = "[{" in opened
        if mark in _CLOSERS:
            opened += mark
        elif mark in ("}", "]"):
            opened = opened[:-1]
            if not opened:
                return text[start : token.end()], token.end()
            if not inside_item or (mark == "}" and opened.endswith("[")):
                whole_until, open_there = token.end(), opened
        elif mark == "," and not inside_item:
            whole_until, open_there = token.start(), opened
        elif token["closed"] and not inside_item and _is_value(text, token.start(), opened):
            whole_until, open_there = token.end(), opened
    closers = "".join(_CLOSERS[mark] for mark in reversed(open_there))
    return text[start:whole_until] + closers, len(text)


def _is_value(text: str, position: int, opened: str) -> bool:
    return opened.endswith("[") or text[max(0, position - 20) : position].rstrip().endswith(":")


def _decode(span: str) -> dict[str, Any]:
    value: object = None
    try:
        value = _DECODER.decode(span)
    except ValueError:
        # Trailing commas, comments, single or unescaped quotes.
        with suppress(ValueError):
            value = json_repair.loads(span)
    return value if isinstance(value, dict) else {}


def _conform(value: Any, schema: Mapping[str, Any], definitions: Mapping[str, Any]) -> Any:
    """Mends what providers do not enforce: the case of choices and the length of lists."""
    schema = _resolve(schema, definitions)
    for variant in schema.get("anyOf") or schema.get("oneOf") or ():
        value = _conform(value, variant, definitions)
    if isinstance(value, str):
        return _as_choice(_clean(value), schema.get("enum") or [schema.get("const")])
    if isinstance(value, list):
        items = value[: schema.get("maxItems")]
        return [_conform(item, schema.get("items", {}), definitions) for item in items]
    if isinstance(value, dict):
        fields = schema.get("properties", {})
        return {
            _clean(name): _conform(item, fields.get(name, {}), definitions)
            for name, item in value.items()
        }
    return value


def _clean(text: str) -> str:
    # json_repair leaves an escaped surrogate pair in two halves.
    return storable(text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore"))


def _as_choice(text: str, choices: Sequence[object]) -> str:
    def folded(word: str) -> str:
        return re.sub(r"[\s_-]+", "_", word.strip().casefold())

    if text in choices:
        return text
    words = (choice for choice in choices if isinstance(choice, str))
    return next((word for word in words if folded(word) == folded(text)), text)


def _validate(value: dict[str, Any], shape: type[T]) -> T:
    while True:
        try:
            return shape.model_validate(value)
        except ValidationError as error:
            if not _drop_item(value, error.errors()[0]["loc"]):
                raise


def _drop_item(value: Any, path: Sequence[str | int]) -> bool:
    """Removes the innermost list item on `path`, unless it is the last of its list."""
    if not path:
        return False
    step, rest = path[0], path[1:]
    if isinstance(value, list) and isinstance(step, int):
        if _drop_item(value[step], rest):
            return True
        if len(value) > 1:
            del value[step]
            return True
        return False
    # A step that is no key names the member of a union.
    return _drop_item(value[step] if isinstance(value, dict) and step in value else value, rest)
