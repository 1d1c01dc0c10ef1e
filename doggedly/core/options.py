"""How an option of research is declared, and how the front ends read the declaration."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from pydantic import BeforeValidator
from pydantic.fields import FieldInfo

# Goal files, REST and the Python API take every option.
FrontEnd = Literal["cli", "eval", "monitor", "mcp", "web"]
Group = Literal["Research", "Sources", "Limits", "Memory", "Privacy"]


@dataclass(frozen=True, eq=False)
class Option:
    """Declares a field of `Goal` as an option. The docstring under the field is its help.

    Args:
        label: Its name in the web forms.
        group: Its heading in --help and in the web forms.
        changes: What another value changes. With "subject", what is researched: an earlier run
            is not reused, and a monitor takes a new baseline. With "method", how it is researched:
            an earlier run is not reused, but a monitor keeps its baseline. With "nothing", the
            research is the same, so both are kept.
        singular: The flag of a list, which is given once for each item.
        not_in: The front ends that do not take it, each with the reason.
    """

    label: str
    group: Group = "Research"
    changes: Literal["subject", "method", "nothing"] = field(kw_only=True)
    singular: str | None = None
    not_in: Mapping[FrontEnd, str] = field(default_factory=dict)


class OptionField(NamedTuple):
    """A field of `Goal`. Users give a `plain_type`: bool, int, float, str, a list or a Literal."""

    name: str
    option: Option
    help: str
    default: Any
    plain_type: Any


def read_field(name: str, info: FieldInfo) -> OptionField:
    option = next((each for each in info.metadata if isinstance(each, Option)), None)
    if not (option and info.description):
        raise TypeError(f"Goal.{name} needs an Option in its annotation and a docstring under it.")
    if info.default is True:
        raise TypeError(f"Goal.{name} must be off by default, as a flag can only switch it on.")
    default = None if info.is_required() else info.default
    help = " ".join(info.description.split())
    return OptionField(name, option, help, default, plain_type_of(info.rebuild_annotation()))


def plain_type_of(hint: Any) -> Any:
    """Reduces an annotation to the type in which a user gives the value."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Annotated, Union, UnionType):
        inner = plain_type_of(arguments[0])
        # A number with a parser of its own, such as a duration, is written as text.
        has_parser = any(isinstance(each, BeforeValidator) for each in arguments)
        return str if has_parser and inner in (int, float) else inner
    if origin is tuple:
        return list[str]
    return hint if origin is Literal or hint in (bool, int, float) else str
