"""The flags that are built from the fields of `Goal` and `MonitorOptions`.

A command names its set of flags in quotes, and only the command that is run has its set built:
importing the models takes 0.1 s, which `doggedly --help` is spared.
"""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict, get_args, get_origin

from cyclopts import Group, Parameter

if TYPE_CHECKING:
    from doggedly.core.options import FrontEnd

    # Each holds the options that were given, by the names of their fields.
    ResearchFlags = dict[str, Any] | None
    MonitorFlags = dict[str, Any] | None
    EvalFlags = dict[str, Any] | None
    WatchFlags = dict[str, Any] | None

GoalFile = Annotated[
    Path | None,
    Parameter(help="A YAML or JSON file with the question and options. Flags override it."),
]


@cache
def __getattr__(name: str) -> object:
    match name:
        case "ResearchFlags":
            flags = _research_flags("cli")
        case "MonitorFlags":
            flags = _research_flags("monitor")
        case "EvalFlags":
            flags = _research_flags("eval")
        case "WatchFlags":
            flags = _watch_flags()
        case _:
            raise AttributeError(name)
    given = TypedDict("given", flags, total=False)  # type: ignore[misc]
    return Annotated[given | None, Parameter(name="*")]


def _research_flags(front_end: "FrontEnd") -> dict[str, object]:
    from doggedly.core import goal, options

    groups = {title: Group(title, sort_key=at) for at, title in enumerate(get_args(options.Group))}
    flags = {}
    for name, option, help, default, plain_type in goal.OPTIONS.values():
        if default:
            help += f" The default is {json.dumps(default)}."
        if "cli" not in option.not_in:
            # A flag that this command does not take is hidden, and refused with the reason.
            show, group = front_end not in option.not_in, groups[option.group]
            flags[name] = _flag(option.singular or name, plain_type, help, group=group, show=show)
    return flags


def _watch_flags() -> dict[str, object]:
    from doggedly.core.monitors.options import MonitorOptions
    from doggedly.core.options import plain_type_of

    return {
        name: _flag(name, plain_type_of(field.annotation), field.description or "")
        for name, field in MonitorOptions.model_fields.items()
    }


def _flag(name: str, plain_type: Any, help: str, **display: Any) -> object:
    if plain_type == list[str]:
        help += " Repeatable."
    # The model checks a choice, so that a flag and a file get the same message.
    hint = str if get_origin(plain_type) is Literal else plain_type
    return Annotated[hint, Parameter(name=f"--{name.replace('_', '-')}", help=help, **display)]
