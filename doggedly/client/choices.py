"""What a form can offer for a new run or monitor."""

from typing import Literal, get_args, get_origin

from doggedly.client.caller_limits import CallerLimits
from doggedly.core.errors import DoggedlyError
from doggedly.core.goal import OPTIONS
from doggedly.core.monitors.options import DEFAULT_MONTHLY_BUDGET
from doggedly.core.options import OptionField
from doggedly.core.status import Problem
from doggedly.core.value import Value
from doggedly.llm.catalog import choose_models
from doggedly.personas import shipped_names
from doggedly.search.registry import SCHOLARLY, built_in_names
from doggedly.settings import Settings

_CONTROLS = {bool: "switch", int: "integer", float: "number", list[str]: "lines", str: "text"}


class FormField(Value):
    """An option of a goal. `control` is switch, integer, number, lines, text or choice."""

    name: str
    label: str
    help: str
    group: str
    control: str
    values: tuple[str, ...]
    default: bool | int | float | str | tuple[str, ...] | None
    for_monitors: bool


class Choices(Value):
    """The defaults and limits of a form. A null `folders` or `max_budget_usd` means no limit.

    `model` is "none" if reports are made of quotes, and null if a shared worker chooses it.
    `problem` says why the default model cannot be used.
    """

    budget_usd: float
    monthly_budget_usd: float
    max_budget_usd: float | None
    folders: tuple[str, ...] | None
    personas: tuple[str, ...]
    search: tuple[str, ...]
    model: str | None
    problem: Problem | None
    options: tuple[FormField, ...] = ()


def choices_for(settings: Settings, limits: CallerLimits) -> Choices:
    model = problem = None
    if settings.embedded:
        try:
            models = choose_models(settings)
            model = models.strong if models else "none"
        except DoggedlyError as error:
            problem = Problem.of(error)
    usable = (name for name in built_in_names() if name != "searxng" or settings.searxng_url)
    return Choices(
        budget_usd=limits.lowered(OPTIONS["budget"].default),
        monthly_budget_usd=limits.lowered(DEFAULT_MONTHLY_BUDGET),
        max_budget_usd=limits.max_budget_usd,
        folders=None if limits.folders is None else tuple(map(str, limits.folders)),
        personas=tuple(shipped_names()),
        search=(*usable, SCHOLARLY),
        model=model,
        problem=problem,
        options=tuple(_form_field(o) for o in OPTIONS.values() if "web" not in o.option.not_in),
    )


def _form_field(field: OptionField) -> FormField:
    is_choice = get_origin(field.plain_type) is Literal
    return FormField(
        name=field.name,
        label=field.option.label,
        help=field.help,
        group=field.option.group,
        control="choice" if is_choice else _CONTROLS[field.plain_type],
        values=get_args(field.plain_type) if is_choice else (),
        default=field.default,
        for_monitors="monitor" not in field.option.not_in,
    )
