"""A manner of working and writing, with a budget of tool calls."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from doggedly.core.value import Value


class Persona(Value):
    """`instructions` go to the model. The rest is held by code, with or without one."""

    model_config = ConfigDict(extra="forbid")

    name: str
    instructions: Annotated[str, Field(max_length=8000)] = ""
    max_tool_calls: Annotated[int, Field(ge=2)]
    min_tool_calls: Annotated[int, Field(ge=0)] = 0
    layout: Literal["sections", "bullets", "structured"] = "sections"
    words: Annotated[int, Field(ge=20, le=5000)] | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min_tool_calls > self.max_tool_calls:
            raise ValueError("min_tool_calls is above max_tool_calls")
        return self
