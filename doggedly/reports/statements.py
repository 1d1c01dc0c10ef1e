"""Everything in a report that rests on facts, each with a name that a reader can find it by."""

import hashlib
import json
from collections.abc import Iterator
from typing import Literal, NamedTuple

from doggedly.core.report import Report, Sentence


class CitedStatement(NamedTuple):
    kind: Literal["answer", "sentence", "cell", "quote", "criterion", "disagreement"]
    place: str
    sentence: Sentence

    @property
    def seal(self) -> str:
        """Part of the bundle format: what it covers cannot change within a format version."""
        said = self.sentence
        content = [self.kind, self.place, said.text, said.fact_ids, said.inference, said.verbatim]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()

    @property
    def name(self) -> str:
        return f"The {self.kind} {self.place}".rstrip()


def statements_of(report: Report) -> Iterator[CitedStatement]:
    if report.answer:
        answer = Sentence(
            text=report.answer, fact_ids=report.answer_fact_ids, inference=report.answer_inference
        )
        yield CitedStatement("answer", "", answer)
    for section in report.sections:
        for sentence in section.sentences:
            yield CitedStatement("sentence", f"under “{section.heading}”", sentence)
        if table := section.table:
            for row in table.rows:
                for column, cell in zip(table.columns, row.cells, strict=False):
                    yield CitedStatement("cell", f"for {row.label}, {column}", cell)
    for number, dispute in enumerate(report.disputes, 1):
        for side in dispute.sides:
            yield CitedStatement("disagreement", str(number), Sentence(text="", fact_ids=side))
    for criterion in report.criteria:
        judged = Sentence(text=criterion.text, fact_ids=criterion.fact_ids)
        yield CitedStatement("criterion", "marked met" if criterion.met else "marked unmet", judged)
    for fact in report.facts:
        quote = Sentence(text=fact.quote, fact_ids=(fact.id,), verbatim=True)
        yield CitedStatement("quote", f"{fact.id} from {fact.source_id}", quote)
