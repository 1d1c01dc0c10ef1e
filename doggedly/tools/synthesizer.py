"""The synthesizer tool: a model drafts one part of the report, citing facts by id."""

import asyncio
from collections.abc import Iterable, Iterator

from pydantic import BaseModel, Field

from doggedly.core.agreement import Agreement
from doggedly.core.comparison import filled_cells
from doggedly.core.editing import Line, Part, without_citations
from doggedly.core.steps import DraftStep
from doggedly.core.terms import terms
from doggedly.core.working_memory import Fact, WorkingMemory, facts_within
from doggedly.tools.asking import Models, Question

SUMMARY_WORDS = 80


class Said(BaseModel):
    text: str
    fact_ids: list[str] = Field(default=[], max_length=8)
    inference: bool = False


class Passage(BaseModel):
    heading: str
    sentences: list[Said] = Field(max_length=30)


class Verdict(BaseModel):
    number: int
    met: bool
    fact_ids: list[str] = Field(default=[], max_length=8)


class Writing(BaseModel):
    answer: Said
    sections: list[Passage] = Field(default=[], max_length=12)
    criteria: list[Verdict] = Field(default=[], max_length=100)
    gaps: list[str] = Field(default=[], max_length=10)


async def draft_head(models: Models, memory: WorkingMemory, step: DraftStep) -> Part:
    """The answer, criteria and gaps; with them the findings, unless topics have writers."""
    effort, in_parts = memory.spec.effort, bool(step.topics)
    agreement = await asyncio.to_thread(Agreement, memory)

    def variables(characters: int) -> dict[str, object]:
        shown = facts_within(memory.facts, characters, lambda f: f.claim + f.quote * (not in_parts))
        return _variables(memory, shown, agreement) | {
            "in_parts": in_parts,
            "words": SUMMARY_WORDS if in_parts else effort.report_words,
            "has_table": bool(filled_cells(memory)),
        }

    tokens = 3500 if in_parts else effort.report_tokens
    question = Question(
        "synthesize", Writing, variables, effort.report_characters, tokens, for_report=True
    )
    writing, model = await models.ask(memory.spec, question)
    return Part(
        model=model,
        answer=next(_lines([Passage(heading="", sentences=[writing.answer])]), None),
        lines=tuple(_lines(writing.sections)),
        met={each.number: tuple(each.fact_ids) for each in writing.criteria if each.met},
        gaps=tuple(writing.gaps),
    )


async def draft_topic(models: Models, memory: WorkingMemory, step: DraftStep) -> Part | None:
    """One section, from the facts of its sub-question alone, so that no two repeat each other."""
    topic = step.topics[step.part - 1]
    facts = facts_on(topic, step.topics, memory)
    if not facts:
        return None
    words = max(memory.spec.effort.report_words - SUMMARY_WORDS, 200) * len(facts)
    words = max(words // len(memory.facts), 40)
    agreement = await asyncio.to_thread(Agreement, memory)

    def variables(characters: int) -> dict[str, object]:
        shown = facts_within(facts, characters, lambda fact: fact.claim + fact.quote)
        text = next(item.text for item in memory.brief.plan if item.number == topic)
        return _variables(memory, shown, agreement) | {"topic": text, "words": words}

    question = Question(
        "section", Passage, variables, 60 * words, 1500 + 5 * words, for_report=True
    )
    passage, model = await models.ask(memory.spec, question)
    return Part(model=model, lines=tuple(_lines([passage])))


def facts_on(topic: int, topics: tuple[int, ...], memory: WorkingMemory) -> list[Fact]:
    words = {item.number: set(terms(item.text)) for item in memory.brief.plan}

    def topic_of(fact: Fact) -> int:
        if fact.sub_question in topics:
            return fact.sub_question
        return max(topics, key=lambda number: len(words[number].intersection(terms(fact.claim))))

    return [fact for fact in memory.facts if topic_of(fact) == topic]


def _variables(memory: WorkingMemory, facts: list[Fact], agreement: Agreement) -> dict[str, object]:
    disputes = agreement.disputes_among({fact.id for fact in facts})
    return {
        "spec": memory.spec,
        "brief": memory.brief,
        "sources": memory.sources,
        "facts": facts,
        "disputes": disputes,
    }


def _lines(passages: Iterable[Passage]) -> Iterator[Line]:
    for passage in passages:
        for said in passage.sentences:
            if text := without_citations(said.text):
                ids, heading = tuple(said.fact_ids), passage.heading.strip()
                yield Line(text=text, fact_ids=ids, inference=said.inference, heading=heading)
