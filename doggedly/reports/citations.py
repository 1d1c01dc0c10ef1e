"""Numbers the sources in the order in which they are first cited."""

from collections.abc import Iterable, Iterator

from doggedly.core.report import Report, ReportFact, ReportSource
from doggedly.reports.blocks import Citation, Cited, Inline


class Citations:
    def __init__(self, report: Report) -> None:
        self._sources = {source.id: source for source in report.sources}
        self._facts = {fact.id: fact for fact in report.facts if fact.source_id in self._sources}
        self._cited: dict[str, ReportFact] = {}
        self.numbers: dict[str, int] = {}

    def facts(self, fact_ids: Iterable[str]) -> list[ReportFact]:
        return [self._facts[fact_id] for fact_id in fact_ids if fact_id in self._facts]

    def source_of(self, fact: ReportFact) -> ReportSource:
        return self._sources[fact.source_id]

    def cite(self, fact_ids: Iterable[str]) -> list[Inline]:
        by_number: dict[int, list[ReportFact]] = {}
        for fact in self.facts(fact_ids):
            self._cited[fact.id] = fact
            number = self.numbers.setdefault(fact.source_id, len(self.numbers) + 1)
            by_number.setdefault(number, []).append(fact)
        cited = tuple(
            Cited(number, f"[{number}]{_on_pages(facts)}", tuple(facts))
            for number, facts in sorted(by_number.items())
        )
        return [Citation(cited)] if cited else []

    def sources(self) -> Iterator[tuple[ReportSource, list[ReportFact]]]:
        """Each cited source with the quotes cited from it."""
        for source_id in self.numbers:
            facts = {f.quote: f for f in self._cited.values() if f.source_id == source_id}
            yield self._sources[source_id], list(facts.values())


def _on_pages(facts: list[ReportFact]) -> str:
    known = sorted({fact.page for fact in facts if fact.page})
    return f" ({'pp' if len(known) > 1 else 'p'}. {', '.join(map(str, known))}) " if known else ""
