"""The tools' arguments, as a model is told of them. The client checks their values."""

from collections.abc import Callable, Sequence
from inspect import Parameter, signature
from typing import Annotated, Any, TypeVar

from pydantic import Field

from doggedly.core.goal import OPTIONS

Tool = TypeVar("Tool", bound=Callable[..., Any])

RunId = Annotated[str, Field(description="From start_research or list_research.")]
Question = Annotated[
    str, Field(description="One question that stands alone: the run cannot see this conversation.")
]
FollowUpTo = Annotated[
    str | None,
    Field(
        description="The run_id of a run that has a report. The new run starts from its evidence "
        "and keeps its options. Give only question with it, and budget if that is to differ."
    ),
]
IdempotencyKey = Annotated[
    str | None,
    Field(
        description="A unique text of your choice. Repeating the call with the same key, such as "
        "after a timeout, returns the first run and starts no other."
    ),
]
Direction = Annotated[
    str, Field(description='For redirect: a direction, such as "Focus on running costs".')
]
Ban = Annotated[
    Sequence[str], Field(description="For redirect: domains not to use, such as example.com.")
]
MoreSources = Annotated[
    Sequence[str], Field(description="For redirect: URLs or absolute paths to read as well.")
]
Plan = Annotated[
    Sequence[str],
    Field(description="For set_plan: all the sub-questions, up to 20, without their numbers."),
]
NewBudget = Annotated[
    float | None,
    Field(description="For set_budget: the new cap in US dollars, counting what is spent already."),
]


def with_research_options(tool: Tool) -> Tool:
    """Spells out a tool's `**options` as those of `Goal`, in the signature that the SDK reads."""
    *parameters, _ = signature(tool).parameters.values()
    for name, option, help, _, plain_type in OPTIONS.values():
        if "mcp" not in option.not_in:
            hint: Any = Annotated[plain_type | None, Field(description=help)]
            parameters.append(
                Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=hint)
            )
    tool.__signature__ = signature(tool).replace(parameters=parameters)  # type: ignore[attr-defined]
    return tool
