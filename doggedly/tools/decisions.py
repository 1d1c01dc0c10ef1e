"""The replies in which a model plans, reasons and reflects. It writes the fields in order."""

import json
from typing import Literal

from pydantic import BaseModel, Field, field_validator

from doggedly.core.extractive.comparison import MOST_ATTRIBUTES, MOST_THINGS


class Query(BaseModel):
    query: str
    sub_question: int = 0
    backend: str = ""


class Call(BaseModel):
    tool: str
    # No provider enforces an open object, so this is JSON in a string.
    arguments: str = Field(default="{}", max_length=8000)

    @field_validator("arguments", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> object:
        return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value


class GoingBack(BaseModel):
    source: int
    question: str = ""


class Branch(BaseModel):
    text: str
    after: int = 0


class ResearchPlan(BaseModel):
    verdict: Literal["research", "refuse"] = "research"
    simple: bool = False
    sub_questions: list[Branch] = Field(default=[], max_length=8)
    leads: list[str] = Field(default=[], max_length=24)
    searches: list[Query] = Field(default=[], max_length=8)
    calls: list[Call] = Field(default=[], max_length=8)
    things: list[str] = Field(default=[], max_length=MOST_THINGS)
    attributes: list[str] = Field(default=[], max_length=MOST_ATTRIBUTES)
    table_title: str = ""


class Answered(BaseModel):
    sub_question: int
    answer: str
    fact_ids: list[str] = Field(default=[], max_length=8)


class Alternative(BaseModel):
    action: str
    gain: Literal["high", "medium", "low"] = "medium"


class NextStep(BaseModel):
    answered: list[Answered] = Field(default=[], max_length=8)
    leads_closed: list[int] = Field(default=[], max_length=32)
    new_leads: list[str] = Field(default=[], max_length=4)
    options: list[Alternative] = Field(default=[], max_length=3)
    searches: list[Query] = Field(default=[], max_length=8)
    read: list[int] = Field(default=[], max_length=8)
    follow: list[int] = Field(default=[], max_length=8)
    reread: list[GoingBack] = Field(default=[], max_length=4)
    calls: list[Call] = Field(default=[], max_length=8)
    done: bool = False


class Review(BaseModel):
    progress: str = ""
    advice: str = ""
    doubted_sources: list[int] = Field(default=[], max_length=20)
    drop: list[int] = Field(default=[], max_length=8)
    add: list[Branch] = Field(default=[], max_length=4)
    searches: list[Query] = Field(default=[], max_length=8)
    follow: list[int] = Field(default=[], max_length=8)
    reread: list[GoingBack] = Field(default=[], max_length=4)
    calls: list[Call] = Field(default=[], max_length=8)
    verdict: Literal["continue", "stop"] = "continue"
