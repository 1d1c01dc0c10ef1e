"""What a user may ask of a monitor, and what they are shown of one."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError

from doggedly.core.durations import duration_in_words, parse_duration
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Dollars, Goal, Text, Texts
from doggedly.core.monitors.records import Check, Delivery, Digest, Importance
from doggedly.core.value import Value

DEFAULT_MONTHLY_BUDGET = 10.0

_NAME = re.compile(r"\w[\w.-]{0,63}")
_LONGEST_INTERVAL = 366 * 86_400


def _interval(value: Any) -> int:
    if (seconds := parse_duration(str(value))) is None:
        raise ValueError("write it like 30m, 6h, 1d or 2w")
    if not 1 <= seconds <= _LONGEST_INTERVAL:
        raise ValueError("it must be between 1s and 366d")
    return round(seconds)


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError("give an IANA name, such as Europe/Berlin or UTC") from None


Interval = Annotated[str, BeforeValidator(lambda value: duration_in_words(_interval(value)))]


class MonitorOptions(Value):
    """An option left as None takes its default in a new monitor, and stays as it is in an edit."""

    # The flags of `monitor add` and `monitor edit` are built from these fields.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    every: Interval | None = None
    """The time between checks, such as 30m, 6h, 1d or 2w."""
    cron: Text | None = None
    """A cron line in place of an interval, such as "0 9 * * 1-5"."""
    time_zone: Annotated[Text, AfterValidator(_zone)] | None = None
    """For the cron line, digests and months, such as Europe/Berlin. By default UTC."""
    monthly_budget: Dollars | None = None
    """The most US dollars a month, 10 by default. The budget is for one check."""
    threshold: Importance | None = None
    """The least importance that is sent: low (the default), medium or high."""
    digest: Digest | None = None
    """daily or weekly: gather the changes into one message."""
    webhook: Texts | None = Field(default=None, repr=False)
    """A URL to post signed JSON to."""
    webhook_secret: Text | None = Field(default=None, repr=False)
    """What webhooks are signed with. By default one is made, and shown once."""
    slack: Texts | None = Field(default=None, repr=False)
    """The URL of a Slack-compatible webhook."""
    email: Texts | None = None
    """An address to write to."""
    markdown: Texts | None = None
    """A folder to write Markdown files in."""
    atom: Texts | None = None
    """An Atom file to keep up to date."""

    @property
    def every_seconds(self) -> int | None:
        return _interval(self.every) if self.every else None


class Monitor(Value):
    """`cadence` is None if the schedule was deleted in Temporal. `goal.budget` is for one check.

    Only the result of `add` or `edit` has `new_baseline` set, or a `webhook_secret` that it made.
    """

    name: str
    goal: Goal
    cadence: str | None
    time_zone: str
    paused: bool
    next_times: tuple[datetime, ...]
    monthly_budget_usd: float
    most_per_month_usd: float
    spent_this_month_usd: float
    threshold: Importance
    digest: Digest | None
    targets: tuple[str, ...]
    latest_check: Check | None
    deliveries: tuple[Delivery, ...]
    new_baseline: bool = False
    webhook_secret: str | None = Field(default=None, repr=False)


def parse_options(raw: Mapping[str, object]) -> MonitorOptions:
    try:
        options = MonitorOptions.model_validate(raw)
    except ValidationError as error:
        raise _explain(error) from None
    if options.every and options.cron:
        cause = "A monitor has one schedule."
        raise DoggedlyError(ErrorKind.USAGE, cause, "Give --every or --cron, not both.")
    return options


def require_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"{name!r:.60} cannot be a monitor's name.",
            "Use up to 64 letters, digits, dots, hyphens and underscores.",
        )


def _explain(error: ValidationError) -> DoggedlyError:
    fault = error.errors()[0]
    option = str(fault["loc"][0])
    if fault["type"] == "extra_forbidden":
        fix = f"The options are: {', '.join(MonitorOptions.model_fields)}."
        return DoggedlyError(ErrorKind.USAGE, f"A monitor has no option '{option}'.", fix)
    given = repr(fault["input"])[:60] if MonitorOptions.model_fields[option].repr else "That"
    noun = {"every": "interval", "cron": "cron line"}.get(option, option.replace("_", " "))
    advice = fault["msg"].removeprefix("Value error, ")
    return DoggedlyError(
        ErrorKind.USAGE, f"{given} is not a valid {noun}.", f"{advice[0].upper()}{advice[1:]}."
    )
