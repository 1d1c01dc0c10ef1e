"""What a model drafted, and the editor that lets through only what its quotes support."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from doggedly.core.claims import invented, unsupported
from doggedly.core.report import Checks, Criterion, Section, Sentence
from doggedly.core.run.working_memory import Fact, WorkingMemory
from doggedly.core.text.context import parts_of
from doggedly.core.text.terms import terms
from doggedly.core.value import Value
from doggedly.core.writing.draft import Draft, quoted, unmet_criteria

_LONGEST_LABEL_WORDS = 7
_INLINE_CITATION = re.compile(r"\s*[\[(](inference:?\s*)?(F\d+(?:[,;]\s*F\d+)*)[\])]", re.I)


class DraftLine(Value):
    """`verdict` is a model's, on whether the quotes entail the text."""

    text: str
    fact_ids: tuple[str, ...] = ()
    inference: bool = False
    heading: str = ""
    verdict: Literal["unchecked", "entailed", "repaired", "failed"] = "unchecked"


class Part(Value):
    """What one call wrote. `met` has the facts for each criterion that it found met, by number.

    `asked` has each part of the user's question, with the facts that answer it.
    """

    model: str
    answer: DraftLine | None = None
    lines: tuple[DraftLine, ...] = ()
    met: dict[int, tuple[str, ...]] = {}  # noqa: RUF012
    gaps: tuple[str, ...] = ()
    asked: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    checked: bool = False

    @property
    def fact_numbers(self) -> list[int]:
        ids = (id for line in (self.answer, *self.lines) if line for id in line.fact_ids)
        return [int(number) for id in ids for number in re.findall(r"[0-9]{1,9}", id)]


def without_citations(text: str) -> str:
    return " ".join(_INLINE_CITATION.sub("", text).split())


def cited_line(sentence: str, heading: str) -> DraftLine | None:
    """Parses "Text. [F1, F2]" or "Text. [inference: F1, F2]"."""
    citations = _INLINE_CITATION.findall(sentence)
    ids = (id for _, listed in citations for id in re.findall(r"F\d+", listed.upper()))
    inference, text = any(mark for mark, _ in citations), without_citations(sentence)
    line = DraftLine(text=text, fact_ids=tuple(ids)[:8], inference=inference, heading=heading)
    return line if text else None


class Editor:
    def __init__(self, memory: WorkingMemory) -> None:
        self._memory = memory
        self._facts = {fact.id: fact for fact in memory.facts}
        self._counts: Counter[str] = Counter()

    def cited(self, ids: Iterable[str]) -> list[Fact]:
        named = dict.fromkeys(id.strip(" []").upper() for id in ids)
        return [self._facts[id] for id in named if id in self._facts]

    def evidence(self, facts: Iterable[Fact]) -> Iterable[str]:
        for fact in facts:
            document = self._memory.sources[fact.source].document
            yield from (fact.quote, *parts_of(fact.context), document.title)
            yield document.published or ""

    def in_context(self, fact: Fact) -> str:
        """Writes a quote for the model that checks it, after all that counts as part of it."""
        document = self._memory.sources[fact.source].document
        about = {
            "document": document.title[:200],
            "date": document.published,
            "under": fact.context,
        }
        known = "; ".join(f"{name}: {value}" for name, value in about.items() if value)
        return f"[{known}] {fact.quote}"

    def faults(self, line: DraftLine) -> list[str]:
        """What the rules hold against a line."""
        evidence = self.evidence(self.cited(line.fact_ids))
        return unsupported(line.text, evidence, inference=line.inference)

    def edit(self, parts: Sequence[Part]) -> Draft:
        """Keeps the supported lines. The first part has the answer, criteria and gaps."""
        head = parts[0]
        answer = self._passed(head.answer) if head.answer else None
        gaps = [gap for gap in head.gaps if self._invents_nothing(gap)]
        if head.answer and not answer:
            self._counts["dropped"] += 1
            gaps.insert(0, "The drafted answer was dropped, as its quotes did not support it.")
        sections: dict[str, list[Sentence]] = {}
        said = {answer.text} if answer else set()
        lines = [line for part in parts for line in part.lines]
        headings = {text: self._heading(text) for text in {line.heading for line in lines}}
        for line in lines:
            sentence = self._passed(line) or self._replacement(line)
            if sentence and sentence.text not in said:
                said.add(sentence.text)
                sections.setdefault(headings[line.heading], []).append(sentence)
        if answer and not sections:
            sections["Findings"] = [answer]
        return Draft(
            model=head.model,
            answer=answer.text if answer else None,
            answer_inference=bool(answer and answer.inference),
            answer_fact_ids=answer.fact_ids if answer else (),
            sections=tuple(Section(heading=h, sentences=tuple(s)) for h, s in sections.items()),
            criteria=tuple(self._criteria(head)),
            unanswered=tuple(self._unanswered(head)),
            open_questions=tuple(self._open_leads()),
            gaps=tuple(gaps),
            checks=Checks(**self._counts),
        )

    def _heading(self, text: str) -> str:
        """It cites nothing, so it may be a label or a question, but not a statement."""
        is_label = len(text.split()) <= _LONGEST_LABEL_WORDS or text.endswith(("?", "？"))
        return text if is_label and self._invents_nothing(text) else "Findings"

    def _passed(self, line: DraftLine) -> Sentence | None:
        cited = self.cited(line.fact_ids)
        self._counts["sentences"] += 1
        if line.verdict != "unchecked":
            self._counts["by_model"] += 1
        # The rules are too free with an inference to vouch for it alone.
        unvouched = line.inference and line.verdict == "unchecked"
        if not cited or line.verdict == "failed" or unvouched or self.faults(line):
            return None
        if line.verdict == "repaired":
            self._counts["repaired"] += 1
        ids = tuple(fact.id for fact in cited)
        return Sentence(text=line.text, fact_ids=ids, inference=line.inference)

    def _replacement(self, line: DraftLine) -> Sentence | None:
        cited = self.cited(line.fact_ids)
        self._counts["replaced" if cited else "dropped"] += 1
        return quoted(cited[0]) if cited else None

    def _criteria(self, head: Part) -> Iterable[Criterion]:
        for number, criterion in enumerate(unmet_criteria(self._memory), 1):
            ids = tuple(fact.id for fact in self.cited(head.met.get(number, ())))
            # A constraint such as "be brief" can be kept without any fact to show for it.
            met = bool(ids) or (criterion.kind == "constraint" and number in head.met)
            yield criterion.model_copy(update={"met": met, "fact_ids": ids})

    def _unanswered(self, head: Part) -> Iterable[str]:
        """Goes by the writer's parts of the question, or by the plan's if it named none."""
        parts = [part for part, ids in head.asked.items() if not self.cited(ids)]
        for part in parts if head.asked else self._bare_sub_questions():
            yield part if self._invents_nothing(part) else "a part of the question"

    def _bare_sub_questions(self) -> Iterable[str]:
        plan, facts = self._memory.brief.plan, self._memory.facts
        wanted = {item.number: set(terms(item.text)) for item in plan}
        served = {fact.sub_question for fact in facts}
        said = {term for fact in facts for term in terms(f"{fact.context} {fact.claim}")}
        for item in plan if len(plan) > 1 else ():
            # The words that tell it from the other sub-questions.
            own = wanted[item.number].difference(
                *(w for n, w in wanted.items() if n != item.number)
            )
            if item.state != "answered" and item.number not in served and own and not own & said:
                yield item.text

    def _open_leads(self) -> Iterable[str]:
        leads = self._memory.brief.leads
        return (lead.text for lead in leads if not lead.found and self._invents_nothing(lead.text))

    def _invents_nothing(self, text: str) -> bool:
        """Headings and gaps cite nothing, but may not bring in a number or address either."""
        goal = self._memory.spec.goal
        asked = [goal.question, *goal.criteria, *goal.constraints, *self._memory.brief.directions]
        if not text.strip() or not invented(text, asked):
            return bool(text.strip())
        return not invented(text, [*asked, *self.evidence(self._memory.facts)])
