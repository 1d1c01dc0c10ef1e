"""Builds a goal from a YAML or JSON file and the flags that override it."""

import json
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from doggedly.cli.streams import say
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal, parse_goal
from doggedly.core.text.decoding import decode
from doggedly.settings import expand_home

LARGEST_FILE = 1_000_000
_SHAPE = "Write one option a line, starting with: question: What do you want to know?"
_QUOTE_IT = "Indent with spaces, and put text that holds ': ' or starts with a sign in quotes."


def build_goal(path: Path | None, flags: Mapping[str, object], question: str | None = None) -> Goal:
    """Lays the flags that are not None over the file. `question` stands in if neither has one."""
    given = {name: value for name, value in flags.items() if value is not None}
    if path is None:
        return parse_goal({"question": question, **given})
    parse_goal({"question": "?", **given})  # so that the file is not blamed for a bad flag
    try:
        goal = parse_goal({"question": question, **_read_options(path), **given})
    except DoggedlyError as error:
        raise DoggedlyError(error.kind, f"Goal file {path}: {error.cause}", error.fix) from None
    # A pipe has no folder of its own.
    if not path.is_file():
        return goal
    files: dict[str, object] = {}
    if goal.sources:
        files["sources"] = tuple(_beside(path, each) for each in goal.sources)
    if isinstance(goal.prompts, str):
        files["prompts"] = _beside(path, goal.prompts)
    if isinstance(goal.persona, str) and goal.persona.lower().endswith(".toml"):
        files["persona"] = _beside(path, goal.persona)
    return goal.model_copy(update={name: files[name] for name in files.keys() - given.keys()})


def _beside(path: Path, source: str) -> str:
    if "://" in source:
        return source
    return str(path.absolute().parent / expand_home(source))


def _read_options(path: Path) -> dict[Any, object]:
    try:
        options = _parse(_read_text(path))
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise _refusal(f"Not valid YAML or JSON{line}: {error.problem}.", _QUOTE_IT) from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise _refusal("It is not YAML or JSON.", _SHAPE) from None
    if not isinstance(options, dict):
        raise _refusal("It is empty." if options is None else "It holds no options.", _SHAPE)
    for name, value in options.items():
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            raise _refusal(f"An item under '{name}' is not plain text.", _QUOTE_IT)
    return options


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise _refusal(f"{error.strerror}.", "Give --goal a YAML or JSON file.") from None
    if len(content) > LARGEST_FILE:
        raise _refusal("It is over 1 MB.", "Give documents with --source, not --goal.")
    try:
        text, encoding = decode(content)
    except UnicodeError:
        raise _refusal("It is not text.", "Save it as UTF-8.") from None
    if not (text.isascii() or encoding.startswith("utf")):
        say(f"Note: read {path} as {encoding}. If letters look wrong, save it as UTF-8.")
    return text


def _parse(text: str) -> object:
    # YAML reads most JSON, but neither its tabs nor its surrogate pairs.
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError:
        return yaml.load(text, _Loader)


def _without_repeats(pairs: Iterable[tuple[Any, object]]) -> dict[Any, object]:
    options = {}
    for name, value in pairs:
        if str(name) in options:
            raise _refusal(f"'{name}' is given twice.", "Give it once; several values make a list.")
        options[str(name)] = value
    return options


def _refusal(cause: str, fix: str) -> DoggedlyError:
    return DoggedlyError(ErrorKind.USAGE, cause, fix)


class _Loader(yaml.BaseLoader):
    """Leaves values as text for `Goal` to read: YAML's own guesses turn `no` into False, `010`
    into 8 and a folder named `2024` into a number."""

    def construct_scalar(self, node: yaml.ScalarNode) -> Any:
        if node.style is None and node.value in ("", "~", "null", "Null", "NULL"):
            return None
        return super().construct_scalar(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        return _without_repeats(self.construct_pairs(node, deep))
