"""What the user asks for, from flags, a goal file, the Python API or Temporal's own tools."""

import difflib
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from functools import partial
from operator import eq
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
from doggedly.core.options import FrontEnd, Option, read_field
from doggedly.core.persona import Persona
from doggedly.core.scope import Scope, period
from doggedly.core.text.decoding import storable
from doggedly.core.urls import mask_passwords, parse_domain, without_login
from doggedly.core.value import Value

Depth = Literal["quick", "standard", "deep"]


def _storable(value: Any) -> Any:
    return mask_passwords(storable(value)) if isinstance(value, str) else value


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
Age = Annotated[float, Field(ge=0, le=1e10), BeforeValidator(_seconds)]
Words = Annotated[int, Field(ge=20, le=5000)]
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]{0,63}$")]
Prompts = Mapping[str, Annotated[str, Field(max_length=50_000)]]

# The caller of an MCP tool is a model, and a page that it has read may be giving it orders.
_USER_ONLY: Mapping[FrontEnd, str] = {"mcp": "only the user decides what is read, and who sees it"}
_NO_PROMPTS: Mapping[FrontEnd, str] = {**_USER_ONLY, "web": "it names files on the server"}
_UNATTENDED: Mapping[FrontEnd, str] = {
    "monitor": "a check never waits for a person",
    "eval": "its runs never wait for a person",
}
_FOLLOW_UPS_ONLY: Mapping[FrontEnd, str] = {
    "cli": "`ask` sets it",
    "web": "a report's follow-up form sets it",
    "mcp": "follow_up_to sets it",
    "monitor": "its checks build on its own baseline",
    "eval": "each of its runs starts afresh",
}


class Goal(Value):
    """A question and its options. An option left as None takes the depth's or the setting's."""

    # Every front end is built from these fields. Stored digests depend on their order.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    question: Text
    """What to research."""
    criteria: Annotated[Texts, Option("Criteria", changes="subject", singular="criterion")] = ()
    """What the report must establish, such as "The cost in euros"."""
    constraints: Annotated[
        Texts, Option("Constraints", changes="subject", singular="constraint")
    ] = ()
    """Rules that the research must keep, such as "Only field studies"."""
    depth: Annotated[Depth, Option("Depth", changes="subject")] = "standard"
    """How far to go: quick reads up to 8 sources, standard 30, and deep 80."""
    words: Annotated[Words | None, Option("Length in words", changes="nothing")] = None
    """About how many words a model's report may have. By depth 250, 800 or 1800."""
    sources: Annotated[
        Sources, Option("Sources", "Sources", changes="subject", singular="source")
    ] = ()
    """Files, folders, URLs or feeds. Nothing else is read, unless a search is chosen too."""
    search: Annotated[
        Texts, Option("Search with", "Sources", changes="subject", not_in=_USER_ONLY)
    ] = ()
    """A backend: tavily, duckduckgo, searxng, arxiv, pubmed, openalex, scholarly or your own."""
    since: Annotated[FirstDay | None, Option("Published since", "Sources", changes="subject")] = (
        None
    )
    """Use nothing dated before this: 2024, 2024-03 or 2024-03-15."""
    until: Annotated[LastDay | None, Option("Published until", "Sources", changes="subject")] = None
    """Use nothing dated after this year, month or day."""
    include_domains: Annotated[
        Domains, Option("Only from", "Sources", changes="subject", singular="include_domain")
    ] = ()
    """Use only pages in these domains."""
    exclude_domains: Annotated[
        Domains, Option("Never from", "Sources", changes="subject", singular="exclude_domain")
    ] = ()
    """Use no page in these domains."""
    model: Annotated[Text | None, Option("Model", changes="method", not_in=_USER_ONLY)] = None
    """claude-…, openai:NAME, openrouter:NAME, or none for a report made of quotes."""
    budget: Annotated[Dollars, Option("Budget in dollars", "Limits", changes="nothing")] = 1.0
    """The most to spend, in US dollars."""
    max_sources: Annotated[Count | None, Option("Most sources", "Limits", changes="subject")] = None
    """The most documents to read."""
    max_iterations: Annotated[Count | None, Option("Most rounds", "Limits", changes="method")] = (
        None
    )
    """The most rounds of reasoning and acting."""
    max_tool_calls: Annotated[Count | None, Option("Most calls", "Limits", changes="method")] = None
    """The most searches and fetches."""
    max_tokens: Annotated[Count | None, Option("Most tokens", "Limits", changes="nothing")] = None
    """The most model tokens, in and out together."""
    max_time: Annotated[Duration | None, Option("Time limit", "Limits", changes="nothing")] = None
    """The longest working time, such as 90s, 20m or 2h."""
    review_plan: Annotated[
        bool, Option("Review the plan first", changes="nothing", not_in=_UNATTENDED)
    ] = False
    """Wait, free of charge, until the plan is approved."""
    no_memory: Annotated[bool, Option("Do not use memory", "Memory", changes="subject")] = False
    """Draw on no earlier run, and leave nothing for a later one."""
    max_age: Annotated[Age | None, Option("Recheck after", "Memory", changes="nothing")] = None
    """Recheck a remembered fact that is older than this, such as 12h or 2w. By default 7d."""
    collection: Annotated[
        Name, Option("Collection", "Memory", changes="subject", not_in=_USER_ONLY)
    ] = "default"
    """The part of memory to draw on and add to."""
    recall_private: Annotated[
        bool, Option("Recall private facts", "Privacy", changes="subject", not_in=_USER_ONLY)
    ] = False
    """Let a run on the web draw on facts from your own files."""
    share_private: Annotated[
        bool, Option("Share private words", "Privacy", changes="subject", not_in=_USER_ONLY)
    ] = False
    """Let words from your own files and tools into web searches."""
    follows: Annotated[
        Text | None, Option("Follow-up to", changes="subject", not_in=_FOLLOW_UPS_ONLY)
    ] = None
    """The id of the run that this one is a follow-up to."""
    # A client reads the files that these two name, and passes on what they hold.
    persona: Annotated[
        Text | Persona | None, Option("Persona", changes="subject", not_in=_USER_ONLY)
    ] = None
    """concise, thorough, structured, or a .toml file. It sets the most tool calls."""
    prompts: Annotated[
        Text | Prompts | None, Option("Prompts", changes="subject", not_in=_NO_PROMPTS)
    ] = None
    """A prompt file, or a folder of them, to use in place of the shipped ones."""

    @field_validator("until")
    @classmethod
    def _not_before_since(cls, until: date | None, info: ValidationInfo) -> date | None:
        if until and (since := info.data.get("since")) and until < since:
            raise ValueError(f"it must not come before since, which is {since}")
        return until

    def scope(self, banned: tuple[str, ...] = ()) -> Scope:
        """Gives the dates and domains allowed. `banned` are those that redirects have ruled out."""
        return Scope(
            since=self.since,
            until=self.until,
            include_domains=self.include_domains,
            exclude_domains=(*self.exclude_domains, *banned),
        )

    @property
    def tool_call_limit(self) -> int | None:
        """The limit that the user chose, outright or through a persona."""
        of_persona = self.persona.max_tool_calls if isinstance(self.persona, Persona) else None
        return self.max_tool_calls or of_persona


OPTIONS = {
    name: read_field(name, info) for name, info in Goal.model_fields.items() if name != "question"
}
_PLURALS = {each.option.singular: name for name, each in OPTIONS.items() if each.option.singular}

# Stored digests were made from JSON that always holds these options, so this list never changes.
# Any other option is left out of the JSON at its default, and so adding one changes no digest.
_ALWAYS_WRITTEN = """criteria constraints depth words sources search since until include_domains
    exclude_domains model budget max_sources max_iterations max_tool_calls max_tokens max_time
    review_plan no_memory max_age collection recall_private follows persona prompts"""
# `Value` builds its schema on first use, so the fields can still be changed here.
for _name in OPTIONS.keys() - _ALWAYS_WRITTEN.split():
    Goal.model_fields[_name].exclude_if = partial(eq, OPTIONS[_name].default)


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


def require_offered(goal: Goal, front_end: FrontEnd, called: str) -> None:
    """Raise a usage error if the goal sets an option that the front end does not take."""
    for name, each in OPTIONS.items():
        if (reason := each.option.not_in.get(front_end)) and getattr(goal, name) != each.default:
            cause = f"{called} cannot take {name}: {reason}."
            raise DoggedlyError(ErrorKind.USAGE, cause, "Leave it out.")


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def option_name(key: object) -> str:
    """Give the name of the field for a key, which may be spelt as its flag is."""
    name = re.sub(r"[- ]", "_", str(key).strip().lower())
    return _PLURALS.get(name, name)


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
