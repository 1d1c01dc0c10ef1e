"""The two conventions by which a reader finds their way through the workflows."""

import ast
from importlib import import_module
from pathlib import Path
from typing import get_type_hints

import pytest

from doggedly import workflows
from doggedly.worker import ACTIVITIES

MUTATORS = {"add", "append", "clear", "extend", "pop", "remove", "update"}


@pytest.mark.parametrize("function", ACTIVITIES)
def test_an_activity_is_called_from_the_workflow_module_of_its_own_name(function):
    _, request, _ = get_type_hints(function).values()
    caller = import_module(function.__module__.replace("activities", "workflows"))
    assert getattr(caller, request.__name__) is request


def changed_fields(source):
    """The fields of a run's state that the source assigns, or changes in place."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            field = node.value if isinstance(node, ast.Subscript) else node
        elif isinstance(node, ast.Attribute) and node.attr in MUTATORS:
            field = node.value
        else:
            continue
        if isinstance(field, ast.Attribute) and ast.unparse(field.value).endswith(
            ("state", "parent")
        ):
            yield field.attr


def test_workflows_change_the_state_only_through_its_methods():
    sample = "run.state.seconds += 1; state.gaps.append(gap); del parent.tried_urls[url]"
    assert set(changed_fields(sample)) == {"seconds", "gaps", "tried_urls"}
    for path in Path(workflows.__file__).parent.rglob("*.py"):
        assert not list(changed_fields(path.read_text())), path.name
