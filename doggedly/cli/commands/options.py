"""The flags that are built from the fields of `Goal` and `MonitorOptions`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict, get_args, get_origin

from cyclopts import Group, Parameter

from doggedly.core import options
from doggedly.core.goal import OPTIONS
from doggedly.core.monitors.options import MonitorOptions

GoalFile = Annotated[
    Path | None,
    Parameter(help="A YAML or JSON file with the question and options. Flags override it."),
]


def _research_flags(front_end: options.FrontEnd) -> object:
    groups = {title: Group(title, sort_key=at) for at, title in enumerate(get_args(options.Group))}
    flags = {}
    for name, option, help, default, plain_type in OPTIONS.values():
        if default:
            help += f" The default is {json.dumps(default)}."
        if "cli" not in option.not_in:
            # A flag that this command does not take is hidden, and refused with the reason.
            show, group = front_end not in option.not_in, groups[option.group]
            flags[name] = _flag(option.singular or name, plain_type, help, group=group, show=show)
    return _as_one_parameter(flags)


def _watch_flags() -> object:
    flags = {
        name: _flag(name, options.plain_type_of(field.annotation), field.description or "")
        for name, field in MonitorOptions.model_fields.items()
    }
    return _as_one_parameter(flags)


def _flag(name: str, plain_type: Any, help: str, **display: Any) -> object:
    if plain_type == list[str]:
        help += " Repeatable."
    # The model checks a choice, so that a flag and a file get the same message.
    hint = str if get_origin(plain_type) is Literal else plain_type
    return Annotated[hint, Parameter(name=f"--{name.replace('_', '-')}", help=help, **display)]


def _as_one_parameter(flags: dict[str, object]) -> object:
    """Returns the type of a parameter that gets the flags that were given, by their fields."""
    given = TypedDict("given", flags, total=False)  # type: ignore[misc]
    return Annotated[given | None, Parameter(name="*")]


if TYPE_CHECKING:
    ResearchFlags = dict[str, Any] | None
    MonitorFlags = dict[str, Any] | None
    EvalFlags = dict[str, Any] | None
    WatchFlags = dict[str, Any] | None
else:
    ResearchFlags, MonitorFlags, EvalFlags = map(_research_flags, ("cli", "monitor", "eval"))
    WatchFlags = _watch_flags()
