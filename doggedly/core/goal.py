"""What the user asks for, from flags, a goal file, the Python API or Temporal's own tools."""

import difflib
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from doggedly.core.durations import parse_duration
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.persona import Persona
from doggedly.core.scope import Scope, period
from doggedly.core.urls import mask_passwords, parse_domain, without_login
from doggedly.core.value import Value

Depth = Literal["quick", "standard", "deep"]

# The flags are singular because they repeat; a file or an object may use either spelling.
_FLAG_SPELLINGS = {
    "criterion": "criteria",
    "constraint": "constraints",
    "source": "sources",
    "include_domain": "include_domains",
    "exclude_domain": "exclude_domains",
}
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def _storable(value: Any) -> Any:
    return mask_passwords(_UNSTORABLE.sub("", value)) if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if (seconds := parse_duration(value, bare_unit="s")) is None:
        raise ValueError("write it like 90s, 20m, 2h, 3d or 2w")
    return seconds


def _days(value: Any) -> tuple[date, date]:
    if re.fullmatch(r"\d{4}(-\d\d?){0,2}", text := str(value).strip()):
        with suppress(ValueError):
            return period(*map(int, text.split("-")))
    raise ValueError("write it like 2024, 2024-03 or 2024-03-15")


def _domains(texts: tuple[str, ...]) -> tuple[str, ...]:
    try:
        return tuple(dict.fromkeys(map(parse_domain, texts)))
    except DoggedlyError:
        raise ValueError("give one domain at a time, such as example.com") from None


Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=8000),
    BeforeValidator(_storable),
]
Texts = Annotated[tuple[Text, ...], Field(max_length=100), BeforeValidator(_listed)]
Sources = Annotated[Texts, AfterValidator(lambda sources: tuple(map(without_login, sources)))]
Domains = Annotated[Texts, AfterValidator(_domains)]
FirstDay = Annotated[date, BeforeValidator(lambda value: _days(value)[0])]
LastDay = Annotated[date, BeforeValidator(lambda value: _days(value)[1])]
Count = Annotated[int, Field(ge=1, le=10**12)]
Dollars = Annotated[float, Field(ge=0, le=1_000_000, allow_inf_nan=False)]
Duration = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_seconds)]


class Goal(Value):
    """A question and its options. An option left as None takes the depth's or the setting's."""

    model_config = ConfigDict(extra="forbid")

    question: Text
    criteria: Texts = ()
    constraints: Texts = ()
    depth: Depth = "standard"
    words: Annotated[int, Field(ge=20, le=5000)] | None = None
    sources: Sources = ()
    search: Texts = ()
    since: FirstDay | None = None
    until: LastDay | None = None
    include_domains: Domains = ()
    exclude_domains: Domains = ()
    model: Text | None = None
    budget: Dollars = 1.0
    max_sources: Count | None = None
    max_iterations: Count | None = None
    max_tool_calls: Count | None = None
    max_tokens: Count | None = None
    max_time: Duration | None = None
    review_plan: bool = False
    no_memory: bool = False
    max_age: Annotated[float, Field(ge=0, le=1e10), BeforeValidator(_seconds)] | None = None
    collection: Annotated[str, StringConstraints(pattern=r"^\w[\w.-]{0,63}$")] = "default"
    recall_private: bool = False
    # Left out when off, so that the digests of goals from before this option still match.
    share_private: bool = Field(default=False, exclude_if=lambda on: not on)
    # The id of the run that this one is a follow-up to.
    follows: Text | None = None
    # A client reads the files that these name, and passes on what they hold.
    persona: Text | Persona | None = None
    prompts: Text | Mapping[str, Annotated[str, Field(max_length=50_000)]] | None = None

    @field_validator("until")
    @classmethod
    def _not_before_since(cls, until: date | None, info: ValidationInfo) -> date | None:
        if until and (since := info.data.get("since")) and until < since:
            raise ValueError(f"it must not come before since, which is {since}")
        return until

    def scope(self, banned: tuple[str, ...] = ()) -> Scope:
        """`banned` are the domains that redirects have ruled out since the start."""
        return Scope(
            since=self.since,
            until=self.until,
            include_domains=self.include_domains,
            exclude_domains=(*self.exclude_domains, *banned),
        )

    @property
    def tool_call_limit(self) -> int | None:
        """The one that the user chose, outright or through a persona."""
        of_persona = self.persona.max_tool_calls if isinstance(self.persona, Persona) else None
        return self.max_tool_calls or of_persona


def parse_goal(raw: object) -> Goal:
    """Read a question or a mapping of options, or raise a usage error that names the option."""
    if isinstance(raw, str):
        raw = {"question": raw}
    if not isinstance(raw, Mapping):
        raise DoggedlyError(
            ErrorKind.USAGE,
            "A goal is a question, or an object with a question and options.",
            'For example: {"question": "How do heat pumps work?", "depth": "quick"}',
        )
    options = {option_name(key): value for key, value in raw.items() if value is not None}
    try:
        return Goal.model_validate(options)
    except ValidationError as error:
        raise _explain(error) from None


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def option_name(key: object) -> str:
    name = re.sub(r"[- ]", "_", str(key).strip().lower())
    return _FLAG_SPELLINGS.get(name, name)


def _explain(error: ValidationError) -> DoggedlyError:
    # A misspelt option also makes the right one go missing; the misspelling is the cause.
    fault = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    option = str(fault["loc"][0]) if fault["loc"] else "option"
    if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
        close = difflib.get_close_matches(option, Goal.model_fields, n=1)
        known = ", ".join(Goal.model_fields)
        fix = f"Did you mean '{close[0]}'?" if close else f"The options are: {known}."
        return DoggedlyError(ErrorKind.USAGE, f"There is no option '{option}'.", fix)
    if option == "question" and fault["type"] in ("missing", "string_too_short", "too_short"):
        return DoggedlyError(ErrorKind.USAGE, "The question is empty.", "Say what to research.")
    given = mask_passwords(repr(fault["input"]))[:60]
    advice = fault["msg"].removeprefix("Value error, ")
    return DoggedlyError(
        ErrorKind.USAGE, f"{given} is not a valid {option}.", f"{advice[0].upper()}{advice[1:]}."
    )
