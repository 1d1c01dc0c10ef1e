"""JSON and JSON Lines. Lists of records become tables, and other values keep their keys."""

import json
import re
from collections.abc import Iterator

from doggedly.core.evidence import Document
from doggedly.readers import blocks
from doggedly.readers.source import Evidence, Format, Source, unreadable
from doggedly.readers.tables import table_text

_OPENING = re.compile(r'\s*(?:\[\s*)*\{\s*"')
_BETWEEN = re.compile(r"\s*")
_MOST_COLUMNS = 40
_LONGEST_NAME = 120


def _recognises(source: Source) -> bool:
    if _OPENING.match(source.text):
        return True
    if source.suffix in (".json", ".jsonl", ".ndjson") or "json" in source.media_type:
        return bool(source.text) and not source.text.lstrip().startswith("<")
    try:
        return isinstance(json.loads(source.text), list)
    except (ValueError, RecursionError):
        return False


def _read(source: Source) -> Document:
    try:
        values = list(_values(source.text))
        data = values[0] if len(values) == 1 else values
        text = "\n\n".join(_blocks(data, ""))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise unreadable(f"It is not valid JSON at {where}: {error.msg}.") from None
    except RecursionError:
        raise unreadable("It is JSON that is nested too deeply.") from None
    title = data.get("title") if isinstance(data, dict) else None
    return Document(text=text, title=title if isinstance(title, str) else "")


def _values(text: str) -> Iterator[object]:
    """Parses the values, keeping numbers as written, so that 1.10 is not quoted as 1.1."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
    at = 0
    while (space := _BETWEEN.match(text, at)) and space.end() < len(text):
        value, at = decoder.raw_decode(text, space.end())
        yield value


def _blocks(value: object, path: str) -> Iterator[str]:
    """Lays a value out, plain fields first, so that none falls under the heading of a list."""
    lists: list[tuple[str, list[object]]] = []
    yield from (_field(*each) for each in _fields(value, path, lists))
    for name, items in lists:
        if name:
            yield blocks.heading(name, 2)
        yield from _records([dict(_fields(item, "")) for item in items])


def _records(records: list[dict[str, str]]) -> Iterator[str]:
    records = [record for record in records if record]
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > _MOST_COLUMNS:
        for number, record in enumerate(records, 1):
            yield from _section(number, record)
    elif keys:
        rows = [[each.get(key, "") for key in keys] for each in records]
        yield table_text([keys, *rows], header_rows=1)


def _section(number: int, record: dict[str, str]) -> Iterator[str]:
    filled = {name: value for name, value in record.items() if value.strip()}
    names = [value for value in filled.values() if len(value) <= _LONGEST_NAME][:2]
    yield blocks.heading(", ".join([f"Record {number}", *names]), 3)
    yield from (_field(name, value) for name, value in filled.items())


def _field(name: str, value: str) -> str:
    return blocks.unwrap(f"- {name}: {value}" if name else f"- {value}")


def _fields(
    value: object, path: str, lists: list[tuple[str, list[object]]] | None = None
) -> Iterator[tuple[str, str]]:
    """Each plain value with its path. Lists of records are set aside, if `lists` is given."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, f"{path}.{key}" if path else key, lists)
    elif not isinstance(value, list):
        yield path, _written(value)
    elif not any(isinstance(item, dict | list) for item in value):
        if value:
            yield path, "; ".join(map(_written, value))
    elif lists is not None and all(isinstance(item, dict) for item in value):
        lists.append((path, value))
    else:
        for index, item in enumerate(value):
            yield from _fields(item, f"{path}[{index}]", lists)


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


FORMAT = Format(Evidence.SYNTAX, _recognises, _read)
