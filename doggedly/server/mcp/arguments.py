"""The tools' arguments, as a model is told of them. The client checks their values."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from doggedly.core.goal import Depth as DepthName

RunId = Annotated[str, Field(description="From start_research or list_research.")]
Question = Annotated[
    str, Field(description="One question that stands alone: the run cannot see this conversation.")
]
Criteria = Annotated[
    Sequence[str],
    Field(description='What the report must establish, such as "The cost in euros".'),
]
Sources = Annotated[
    Sequence[str],
    Field(
        description="URLs, or absolute paths of files and folders on the user's computer. "
        "If any is given, the web is not searched."
    ),
]
Depth = Annotated[
    DepthName | None,
    Field(description="quick reads up to 8 sources, standard (the default) 30, and deep 80."),
]
Budget = Annotated[
    float | None,
    Field(description="The most to spend, in US dollars. Leave it out unless the user names one."),
]
ReviewPlan = Annotated[
    bool, Field(description="Pause after planning, until steer_research approves the plan.")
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
