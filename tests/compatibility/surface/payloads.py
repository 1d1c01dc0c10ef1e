"""What Temporal's histories and the database hold of a run, and later code must read.

No line has the name of a class or a module. When one is renamed, only these imports change.
"""

from typing import get_type_hints

from pydantic import TypeAdapter
from temporalio import workflow

from doggedly import worker
from doggedly.activities.wrapper import RetryState
from doggedly.client import Check, Goal, Report
from doggedly.core.monitors.records import MonitorConfig, Notice
from doggedly.core.run.controls import Redirect
from doggedly.core.run.delegation import ChildControls
from doggedly.core.run.state import ResearchState
from doggedly.core.run.steps import TASK_QUEUE, PromptContext, PublishedStatus
from doggedly.core.spec import RunSpec
from doggedly.core.status import Problem
from doggedly.core.writing.editing import Part
from doggedly.workflows.research import ContinuedState

# No signature tells these: the handlers take anything and validate it themselves.
_UNDECLARED = {
    "workflow Research argument 1": Goal,
    "workflow Research argument 2": ContinuedState,
    "workflow Research signal redirect argument": Redirect,
    "workflow Researcher signal orders argument": ChildControls,
    "activity failure": Problem,
    "activity heartbeat": RetryState,
    "stored runs.goal": Goal,
    "stored runs.spec": RunSpec,
    "stored runs.notebook": ResearchState,
    "stored runs.standing": PublishedStatus,
    "stored drafts.body": Part,
    "stored reports.body": Report,
    "stored monitors.terms": MonitorConfig,
    "stored monitors.brief": PromptContext,
    "stored monitor_checks.body": Check,
    "stored monitor_notices.body": Notice,
}


def add_payloads(surface):
    surface.add(f"task queue {TASK_QUEUE}")
    types = dict(_UNDECLARED)
    for action in worker.ACTIVITIES:
        _, request, result = get_type_hints(action).values()
        types[f"activity {request.activity} request"] = request
        types[f"activity {request.activity} result"] = result
    for each in worker.WORKFLOWS:
        # The SDK has no public way to list a workflow's handlers.
        definition = workflow._Definition.must_from_class(each)
        name = f"workflow {definition.name}"
        for position, hint in enumerate(definition.arg_types or (), 1):
            types[f"{name} argument {position}"] = hint
        types[f"{name} result"] = definition.ret_type
        for signal in filter(None, definition.signals):
            surface.add(f"{name} signal {signal}")
        for query, handler in definition.queries.items():
            schema = TypeAdapter(handler.ret_type).json_schema(mode="serialization")
            surface.add_fields(f"{name} query {query}", schema, is_read=False)
    for name, hint in types.items():
        surface.add_fields(name, TypeAdapter(hint).json_schema())
