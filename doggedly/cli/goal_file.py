"""Builds a goal from a YAML or JSON file and the flags that override it."""

import os
from collections.abc import Mapping
from pathlib import Path

from doggedly.core.errors import DoggedlyError
from doggedly.core.goal import Goal, parse_goal


def build_goal(path: Path | None, flags: Mapping[str, object], question: str | None = None) -> Goal:
    """Lays the flags that are not None over the file. `question` stands in if neither has one."""
    given = {name: value for name, value in flags.items() if value is not None}
    if path is None:
        return parse_goal({"question": question, **given})
    from doggedly.cli.options_file import read_options

    parse_goal({"question": "?", **given})  # so that the file is not blamed for a bad flag
    try:
        goal = parse_goal({"question": question, **read_options(path), **given})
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
    return str(path.absolute().parent / os.path.expanduser(source))  # noqa: PTH111
