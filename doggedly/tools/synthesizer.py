"""The synthesizer tool: a model drafts one part of the report, citing facts by id."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor

from pydantic import BaseModel, Field

from doggedly.core.agreement.corroboration import Agreement, agreement_in
from doggedly.core.extractive.comparison import filled_cells
from doggedly.core.run.steps import DraftStep
from doggedly.core.run.working_memory import Fact, WorkingMemory, facts_within
from doggedly.core.text.terms import terms
from doggedly.core.writing.editing import DraftLine, Part, cited_line, without_citations
from doggedly.tools.model_client import ModelClient, ModelRequest

# So that the parts of a report find the first one's result in the cache.
_ONE_AT_A_TIME = ThreadPoolExecutor(1, thread_name_prefix="agreement")

# What is shown of the evidence for each word to write.
_CHARACTERS_A_WORD, _LEAST_CHARACTERS = 40, 6000
_MOST_WORDS_A_FACT, _FEWEST_WORDS = 30, 40
_HEAD_CHARACTERS, _CHARACTERS_A_CRITERION = 14_000, 2000


class CitedSentence(BaseModel):
    text: str
    fact_ids: list[str] = Field(default=[], max_length=8)
    inference: bool = False


class WrittenSection(BaseModel):
    heading: str
    sentences: list[CitedSentence] = Field(max_length=30)


# Sentences that end in their citations take a quarter fewer tokens than objects. A short report
# keeps the objects, whose ids a local server's grammar can force from a weak model.
class Topic(BaseModel):
    heading: str
    sentences: list[str] = Field(max_length=40)


class Verdict(BaseModel):
    number: int
    met: bool
    fact_ids: list[str] = Field(default=[], max_length=8)


class Asked(BaseModel):
    part: str
    fact_ids: list[str] = Field(default=[], max_length=8)


class Writing(BaseModel):
    asked: list[Asked] = Field(default=[], max_length=12)
    answer: CitedSentence
    sections: list[WrittenSection] = Field(default=[], max_length=12)
    criteria: list[Verdict] = Field(default=[], max_length=100)
    gaps: list[str] = Field(default=[], max_length=10)


async def draft_head(models: ModelClient, memory: WorkingMemory, step: DraftStep) -> Part:
    """Drafts the answer, criteria and gaps, and the findings too unless topics have writers."""
    effort, in_parts = memory.spec.effort, bool(step.topics)
    agreement = await _agreement(memory)
    first = agreement.disputed | set(memory.brief.key_facts)

    def variables(characters: int) -> dict[str, object]:
        shown = _choose(memory.facts, characters, with_quotes=not in_parts, first=first)
        return _variables(memory, shown, agreement) | {
            "in_parts": in_parts,
            "fact_count": len(memory.facts),
            "with_quotes": not in_parts,
            "words": _summary_words(effort.report_words) if in_parts else effort.report_words,
            "has_table": bool(filled_cells(memory)),
        }

    room, tokens = effort.report_characters, effort.report_tokens
    if in_parts:
        criteria = len(memory.spec.goal.criteria)
        room, tokens = min(room, _HEAD_CHARACTERS + _CHARACTERS_A_CRITERION * criteria), 2500
    request = ModelRequest(
        "synthesize", Writing, variables, room, tokens, for_report=True, effort="medium"
    )
    answer = await models.ask(memory.spec, request)
    writing, model = answer.value, answer.model
    return Part(
        model=model,
        answer=next(_lines([WrittenSection(heading="", sentences=[writing.answer])]), None),
        lines=tuple(_lines(writing.sections)),
        met={each.number: tuple(each.fact_ids) for each in writing.criteria if each.met},
        gaps=tuple(writing.gaps),
        asked={each.part: tuple(each.fact_ids) for each in writing.asked if each.part.strip()},
    )


async def draft_topic(models: ModelClient, memory: WorkingMemory, step: DraftStep) -> Part | None:
    """Drafts a section from its sub-question's facts alone, so that no two repeat each other."""
    topic = step.topics[step.part - 1]
    facts = facts_on(topic, step.topics, memory)
    if not facts:
        return None
    words = _words_for(step.topics, memory)[topic]
    agreement = await _agreement(memory)
    first = agreement.disputed | set(memory.brief.key_facts)

    def variables(characters: int) -> dict[str, object]:
        with_quotes = sum(len(fact.claim + fact.quote) for fact in facts) <= characters
        shown = _choose(facts, characters, with_quotes=with_quotes, first=first)
        text = next(item.text for item in memory.brief.plan if item.number == topic)
        task = {"topic": text, "words": words, "with_quotes": with_quotes}
        return _variables(memory, shown, agreement) | task

    room = max(_CHARACTERS_A_WORD * words, _LEAST_CHARACTERS)
    request = ModelRequest(
        "section", Topic, variables, room, 600 + 5 * words, for_report=True, effort="medium"
    )
    answer = await models.ask(memory.spec, request)
    written, model = answer.value, answer.model
    lines = tuple(filter(None, (cited_line(s, written.heading.strip()) for s in written.sentences)))
    return Part(model=model, lines=lines) if any(line.fact_ids for line in lines) else None


async def _agreement(memory: WorkingMemory) -> Agreement:
    return await asyncio.wrap_future(_ONE_AT_A_TIME.submit(agreement_in, memory))


def _summary_words(report_words: int) -> int:
    return min(max(report_words // 10, _FEWEST_WORDS), 150)


def _words_for(topics: tuple[int, ...], memory: WorkingMemory) -> dict[int, int]:
    """Shares words evenly, as the longest section delays all; none gets more than it can fill."""
    counts = {topic: len(facts_on(topic, topics, memory)) for topic in topics}
    whole = memory.spec.effort.report_words
    left = whole - _summary_words(whole)
    words: dict[int, int] = {}
    for topic in sorted(topics, key=counts.__getitem__):
        share = min(left // (len(topics) - len(words)), _MOST_WORDS_A_FACT * counts[topic])
        words[topic], left = max(share, _FEWEST_WORDS), left - share
    return words


def _choose(
    facts: Sequence[Fact], characters: int, *, with_quotes: bool, first: Set[str]
) -> list[Fact]:
    """Picks the facts that fit. Disputed ones are `first`, so that no side passes for settled."""
    fitting = facts_within(
        facts,
        characters,
        lambda f: f.context + f.claim + (f.quote if with_quotes else ""),
        first,
    )
    # A model with no room for one fact is not asked to write.
    return fitting or list(facts[:1])


def facts_on(topic: int, topics: tuple[int, ...], memory: WorkingMemory) -> list[Fact]:
    words = {item.number: set(terms(item.text)) for item in memory.brief.plan}

    def topic_of(fact: Fact) -> int:
        if fact.sub_question in topics:
            return fact.sub_question
        return max(topics, key=lambda number: len(words[number].intersection(terms(fact.claim))))

    return [fact for fact in memory.facts if topic_of(fact) == topic]


def _variables(memory: WorkingMemory, facts: list[Fact], agreement: Agreement) -> dict[str, object]:
    return {
        "spec": memory.spec,
        "brief": memory.brief,
        "sources": memory.sources,
        "facts": facts,
        "disputes": agreement.disputes_among({fact.id for fact in facts}),
    }


def _lines(passages: Iterable[WrittenSection]) -> Iterator[DraftLine]:
    for passage in passages:
        for said in passage.sentences:
            if text := without_citations(said.text):
                ids, heading = tuple(said.fact_ids), passage.heading.strip()
                yield DraftLine(text=text, fact_ids=ids, inference=said.inference, heading=heading)
