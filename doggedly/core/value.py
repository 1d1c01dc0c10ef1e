"""The base of everything that crosses a process boundary or is stored."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """Immutable. Unknown fields are ignored, so that stored data outlives a removed field."""

    model_config = ConfigDict(frozen=True, defer_build=True)
