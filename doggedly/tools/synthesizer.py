"""The synthesizer tool: a model drafts the report by citing fact ids, and code checks each line."""

import re
from collections.abc import Iterable

from pydantic import BaseModel, Field

from doggedly.core.claims import unsupported
from doggedly.core.draft import Draft, unmet_criteria
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.extractive import quoted
from doggedly.core.ranking import heading_of
from doggedly.core.report import Criterion, Section, Sentence
from doggedly.core.working_memory import Fact, WorkingMemory, facts_within
from doggedly.tools.asking import Models, Question

_INLINE_CITATION = re.compile(r"\s*[\[(]F\d+(?:[,;]\s*F\d+)*[\])]")


class Line(BaseModel):
    text: str
    fact_ids: list[str] = Field(default=[], max_length=8)
    inference: bool = False


class Part(BaseModel):
    heading: str
    sentences: list[Line] = Field(max_length=30)


class Verdict(BaseModel):
    number: int
    met: bool
    fact_ids: list[str] = Field(default=[], max_length=8)


class Writing(BaseModel):
    answer: Line
    sections: list[Part] = Field(default=[], max_length=12)
    criteria: list[Verdict] = Field(default=[], max_length=100)
    gaps: list[str] = Field(default=[], max_length=10)


async def synthesize(models: Models, memory: WorkingMemory) -> Draft:
    def variables(characters: int) -> dict[str, object]:
        return {
            "spec": memory.spec,
            "brief": memory.brief,
            "sources": memory.sources,
            "facts": facts_within(
                memory.facts, characters, lambda fact: fact.claim + fact.quote + fact.header
            ),
        }

    effort = memory.spec.effort
    question = Question(
        "synthesize",
        Writing,
        variables,
        effort.report_characters,
        effort.report_tokens,
        for_report=True,
    )
    writing, model = await models.ask(memory.spec, question)
    return _Editor(memory).edit(writing, model)


class _Editor:
    """Lets through only what the cited quotes support."""

    def __init__(self, memory: WorkingMemory) -> None:
        self._memory = memory
        self._facts = {fact.id: fact for fact in memory.facts}
        self._said: set[str] = set()
        self._failed = 0

    def edit(self, writing: Writing, model: str) -> Draft:
        answer = self._supported(writing.answer)
        sections = [section for part in writing.sections if (section := self._section(part))]
        if self._failed and not (answer or sections):
            raise DoggedlyError(ErrorKind.UNREADABLE, "No sentence of the draft had support.")
        gaps = [gap for gap in writing.gaps if self._invents_nothing(gap)]
        if self._failed:
            gaps.append(
                f"Sentences of the draft that their quotes did not support: {self._failed}. "
                "They were replaced by the quote, or dropped."
            )
        return Draft(
            model=model,
            answer=answer.text if answer else None,
            answer_fact_ids=answer.fact_ids if answer else (),
            sections=tuple(sections),
            criteria=tuple(self._criteria(writing.criteria)),
            gaps=tuple(gaps),
        )

    def _section(self, part: Part) -> Section | None:
        sentences = []
        for line in part.sentences:
            cited = self._cited(line.fact_ids)
            sentence = self._supported(line) or (quoted(cited[0]) if cited else None)
            if sentence and sentence.text not in self._said:
                self._said.add(sentence.text)
                sentences.append(sentence)
        heading = part.heading.strip() if self._invents_nothing(part.heading) else "Findings"
        return Section(heading=heading, sentences=tuple(sentences)) if sentences else None

    def _supported(self, line: Line) -> Sentence | None:
        text, cited = _INLINE_CITATION.sub("", line.text).strip(), self._cited(line.fact_ids)
        if not text:
            return None
        if not cited or unsupported(text, self._evidence(cited)):
            self._failed += 1
            return None
        return Sentence(
            text=text,
            fact_ids=tuple(fact.id for fact in cited),
            inference=line.inference,
            confidence=(min if line.inference else max)(fact.confidence for fact in cited),
        )

    def _criteria(self, verdicts: Iterable[Verdict]) -> Iterable[Criterion]:
        support = {v.number: self._cited(v.fact_ids) for v in verdicts if v.met}
        for number, criterion in enumerate(unmet_criteria(self._memory), 1):
            ids = tuple(fact.id for fact in support.get(number, ()))
            # A constraint such as "be brief" can be kept without any fact to show for it.
            met = bool(ids) or (criterion.kind == "constraint" and number in support)
            yield criterion.model_copy(update={"met": met, "fact_ids": ids})

    def _cited(self, ids: Iterable[str]) -> list[Fact]:
        named = dict.fromkeys(id.strip(" []").upper() for id in ids)
        return [self._facts[id] for id in named if id in self._facts]

    def _evidence(self, facts: Iterable[Fact]) -> Iterable[str]:
        for fact in facts:
            document = self._memory.sources[fact.source].document
            yield from (fact.quote, fact.header, heading_of(fact, document), document.title)
            yield document.published or ""

    def _invents_nothing(self, text: str) -> bool:
        """Headings and gaps cite nothing, but may not bring in a number or address either."""
        goal = self._memory.spec.goal
        asked = [goal.question, *goal.criteria, *goal.constraints, *self._memory.brief.directions]
        evidence = [*asked, *self._evidence(self._memory.facts)]
        return bool(text.strip()) and not unsupported(text, evidence)
