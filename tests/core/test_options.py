from typing import Annotated

import pytest
from pydantic import Field, create_model

from doggedly.core.goal import Goal
from doggedly.core.options import Option, read_field

MARKED = Annotated[bool, Option("Loud", changes="nothing")]


@pytest.mark.parametrize(
    ("hint", "field", "complaint"),
    [
        (bool, Field(False, description="Shout."), "needs an Option"),
        (MARKED, Field(False), "docstring"),
        (MARKED, Field(True, description="Shout."), "off by default"),
    ],
)
def test_an_incomplete_declaration_is_refused(hint, field, complaint):
    info = create_model("Example", loud=(hint, field)).model_fields["loud"]
    with pytest.raises(TypeError, match=complaint):
        read_field("loud", info)


def test_a_declaration_must_say_what_it_changes():
    with pytest.raises(TypeError, match="changes"):
        Option("Loud")


def test_a_goal_is_stored_as_the_first_release_stored_it():
    assert Goal(question="Q").model_dump_json() == (
        '{"question":"Q","criteria":[],"constraints":[],"depth":"standard","words":null,'
        '"sources":[],"search":[],"since":null,"until":null,"include_domains":[],'
        '"exclude_domains":[],"model":null,"budget":1.0,"max_sources":null,"max_iterations":null,'
        '"max_tool_calls":null,"max_tokens":null,"max_time":null,"review_plan":false,'
        '"no_memory":false,"max_age":null,"collection":"default","recall_private":false,'
        '"follows":null,"persona":null,"prompts":null}'
    )
    assert Goal(question="Q", share_private=True).model_dump()["share_private"]
