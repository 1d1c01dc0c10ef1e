"""Flags that several commands share: the options of research, and those of a monitor."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict, get_args, get_origin

from cyclopts import Group, Parameter

if TYPE_CHECKING:
    from doggedly.core.options import FrontEnd

    # The options that were given, by their names in `Goal`.
    ResearchFlags = dict[str, Any] | None
    MonitorFlags = dict[str, Any] | None
    EvalFlags = dict[str, Any] | None

_FRONT_ENDS: dict[str, "FrontEnd"] = {
    "ResearchFlags": "cli",
    "MonitorFlags": "monitor",
    "EvalFlags": "eval",
}

GoalFile = Annotated[
    Path | None,
    Parameter(help="A YAML or JSON file with the question and options. Flags override it."),
]


def __getattr__(name: str) -> object:
    """Builds a command's flags from `Goal` on first use, as importing that takes 0.1 s."""
    if name not in _FRONT_ENDS:
        raise AttributeError(name)
    globals()[name] = flags = _flags_of(_FRONT_ENDS[name])
    return flags


def _flags_of(front_end: "FrontEnd") -> object:
    from doggedly.core import goal, options

    groups = {title: Group(title, sort_key=at) for at, title in enumerate(get_args(options.Group))}
    flags = {}
    for name, option, help, default, plain_type in goal.OPTIONS.values():
        if "cli" in option.not_in:
            continue
        if plain_type == list[str]:
            help += " Repeatable."
        if default:
            help += f" The default is {json.dumps(default)}."
        # A flag that this command does not take is hidden, and refused with the reason.
        flag = Parameter(
            name=f"--{(option.singular or name).replace('_', '-')}",
            help=help,
            group=groups[option.group],
            show=front_end not in option.not_in,
        )
        # `Goal` checks a choice, so that a flag and a file get the same message.
        hint = str if get_origin(plain_type) is Literal else plain_type
        flags[name] = Annotated[hint, flag]
    given = TypedDict("given", flags, total=False)  # type: ignore[misc]
    return Annotated[given | None, Parameter(name="*")]


@dataclass(frozen=True, kw_only=True)
class WatchOptions:
    """When a monitor checks, and whom it tells.

    Args:
        every: The time between checks, such as 30m, 6h, 1d or 2w.
        cron: A cron line in place of --every, such as "0 9 * * 1-5".
        time_zone: For the cron line, digests and months, such as Europe/Berlin. By default UTC.
        monthly_budget: The most US dollars a month, 10 by default. --budget is for one check.
        threshold: The least importance that is sent: low (the default), medium or high.
        digest: daily or weekly: gather the changes into one message.
        webhook: A URL to post signed JSON to. Repeatable.
        webhook_secret: What webhooks are signed with. By default one is made, and printed once.
        slack: The URL of a Slack-compatible webhook. Repeatable.
        email: An address to write to. Repeatable.
        markdown: A folder to write Markdown files in. Repeatable.
        atom: An Atom file to keep up to date. Repeatable.
    """

    every: str | None = None
    cron: str | None = None
    time_zone: str | None = None
    monthly_budget: float | None = None
    threshold: str | None = None
    digest: str | None = None
    webhook: list[str] | None = None
    webhook_secret: str | None = None
    slack: list[str] | None = None
    email: list[str] | None = None
    markdown: list[str] | None = None
    atom: list[str] | None = None


Watching = Annotated[WatchOptions | None, Parameter(name="*")]
