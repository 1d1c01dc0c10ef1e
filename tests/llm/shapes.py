"""A reply with what providers find hard: references, defaults, bounds and unions."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field

from doggedly.llm.model import Prompt


class Confidence(StrEnum):
    HIGH = "high"
    VERY_LOW = "very_low"


class Fact(BaseModel):
    claim: str = Field(max_length=200)
    sentences: list[int] = Field(default_factory=list)
    confidence: Confidence = Field(Confidence.HIGH, description="How sure the source is.")
    weight: float = Field(1, ge=0, le=1)


class Analysis(BaseModel):
    title: str | None = None
    verdict: Literal["Useful", "useless"] | None = None
    queries: list[str] = Field(default_factory=list)
    facts: list[Fact] = Field(default_factory=list, max_length=3)


def prompt(user="What is known?", system="Find facts.", max_tokens=500):
    schema = Analysis.model_json_schema()
    return Prompt(system=system, user=user, reply_schema=schema, max_tokens=max_tokens)
