"""How a `Research` workflow is started, by a client or by a monitor's check."""

from datetime import timedelta
from typing import NamedTuple

from doggedly.core.goal import Goal
from doggedly.core.run.steps import PRIORITIES, WORKFLOW_TASK_TIMEOUT, StartOptions

_SUMMARY_CHARACTERS = 60


class WorkflowStart(NamedTuple):
    workflow: str
    arguments: list[dict[str, object]]
    priority_key: int
    task_timeout: timedelta
    summary: str


def research_start(goal: Goal, options: StartOptions) -> WorkflowStart:
    """Returns what Temporal is told to start a run. The arguments leave out every default."""
    arguments = [value.model_dump(mode="json", exclude_defaults=True) for value in (goal, options)]
    return WorkflowStart(
        workflow="Research",
        arguments=[argument for argument in arguments if argument],
        priority_key=PRIORITIES[goal.depth],
        task_timeout=WORKFLOW_TASK_TIMEOUT,
        summary=" ".join(goal.question.split())[:_SUMMARY_CHARACTERS],
    )
