"""What a report says and in which order, whatever the format."""

from collections.abc import Iterable, Iterator

from doggedly.core.report import Criterion, Report, ReportFact, ReportSource, Section, Sentence
from doggedly.reports.blocks import Address, Block, Heading, Inline, Listing, Mark, Paragraph, Quote
from doggedly.reports.passages import read_passage, with_headers
from doggedly.reports.printable import one_line
from doggedly.reports.wording import STOPPED_BECAUSE, counted, describe_usage


class _Citations:
    """Numbers the sources in the order in which they are first cited."""

    def __init__(self, report: Report) -> None:
        self._sources = {source.id: source for source in report.sources}
        self._facts = {fact.id: fact for fact in report.facts if fact.source_id in self._sources}
        self._numbers: dict[str, int] = {}
        self._cited: dict[str, ReportFact] = {}

    def facts(self, fact_ids: Iterable[str]) -> list[ReportFact]:
        return [self._facts[fact_id] for fact_id in fact_ids if fact_id in self._facts]

    def cite(self, fact_ids: Iterable[str]) -> list[Inline]:
        pages: dict[int, set[int | None]] = {}
        for fact in self.facts(fact_ids):
            self._cited[fact.id] = fact
            number = self._numbers.setdefault(fact.source_id, len(self._numbers) + 1)
            pages.setdefault(number, set()).add(fact.page)
        marks = (f"[{number}]{_on_pages(pages[number])}" for number in sorted(pages))
        return [Mark("".join(marks).rstrip())] if pages else []

    def sources(self) -> Iterator[tuple[ReportSource, list[ReportFact]]]:
        """Each cited source with the quotes cited from it."""
        for source_id in self._numbers:
            facts = {f.quote: f for f in self._cited.values() if f.source_id == source_id}
            yield self._sources[source_id], list(facts.values())


def _on_pages(pages: set[int | None]) -> str:
    known = sorted(filter(None, pages))
    return f" ({'pp' if len(known) > 1 else 'p'}. {', '.join(map(str, known))}) " if known else ""


def outline(report: Report) -> list[Block]:
    citations = _Citations(report)
    blocks: list[Block] = [Heading(1, one_line(report.question))]
    if report.answer:
        answer = Sentence(text=report.answer, fact_ids=report.answer_fact_ids)
        blocks += _sentence(answer, citations, mark_quotes=False)
    if caveats := list(_caveats(report)):
        blocks.append(Quote(caveats))
    for section in report.sections:
        blocks += _section(section, citations, mark_quotes=report.model is not None)
    for kind, heading in (("criterion", "Criteria"), ("constraint", "Constraints")):
        items = [_criterion(item, citations) for item in report.criteria if item.kind == kind]
        blocks += _listed(heading, items)
    blocks += _listed("Gaps", [[Paragraph((one_line(gap),))] for gap in report.gaps])
    blocks += _bibliography(report, citations)
    if report.confidence:
        blocks += [Heading(2, "Confidence"), Paragraph((report.confidence,))]
    return [*blocks, _last_line(report)]


def _caveats(report: Report) -> Iterator[Block]:
    def caveat(name: str, meaning: str) -> Paragraph:
        return Paragraph((Mark(name, strong=True), Mark(meaning)))

    if report.status == "declined":
        yield caveat("Declined.", "The model refused to research this question.")
    elif report.status == "no_evidence":
        yield caveat("No evidence.", "The run found nothing that answers this question.")
    elif report.status == "partial":
        cut_short = f"The run stopped because {STOPPED_BECAUSE[report.stop_reason]}."
        lost = "Some of the research could not be completed."
        yield caveat("Partial report.", lost if report.stop_reason == "criteria_met" else cut_short)
    if report.model is None and (report.answer or report.sections):
        yield caveat("Extractive report.", "It is made of quotes; no model wrote it.")


def _section(section: Section, citations: _Citations, *, mark_quotes: bool) -> list[Block]:
    written = (_sentence(each, citations, mark_quotes=mark_quotes) for each in section.sentences)
    sentences = [blocks for blocks in written if blocks]
    heading = one_line(section.heading)
    if section.style == "bullets" or not sentences:
        return _listed(heading, sentences)
    body: list[Block] = [Heading(2, heading)]
    for first, *rest in sentences:
        if isinstance(first, Paragraph) and isinstance(last := body[-1], Paragraph):
            body[-1] = Paragraph(last.parts + first.parts)
        else:
            body.append(first)
        body += rest
    return body


def _sentence(sentence: Sentence, citations: _Citations, *, mark_quotes: bool) -> list[Block]:
    text = with_headers(sentence.text, citations.facts(sentence.fact_ids))
    blocks: list[Block] = [*read_passage(text, quoted=mark_quotes and sentence.verbatim)]
    if not blocks:
        return []
    notes = [*citations.cite(sentence.fact_ids), *_remarks(sentence, citations)]
    # Code cannot carry a citation: it goes on the last line of prose, or on a line of its own.
    for index, block in reversed(list(enumerate(blocks))):
        if isinstance(block, Paragraph):
            blocks[index] = Paragraph((*block.parts, *notes))
            return blocks
    return [Paragraph((Mark("From"), *notes)), *blocks] if notes else blocks


def _remarks(sentence: Sentence, citations: _Citations) -> list[Inline]:
    remarks = []
    if sentence.inference:
        remarks.append("inference")
    if any(fact.status == "disputed" for fact in citations.facts(sentence.fact_ids)):
        remarks.append("disputed")
    if sentence.confidence is not None:
        remarks.append(f"confidence {sentence.confidence:.0%}")
    return [Mark(f"({', '.join(remarks)})")] if remarks else []


def _criterion(criterion: Criterion, citations: _Citations) -> list[Block]:
    verdict = Mark("Met:" if criterion.met else "Not met:", strong=True)
    return [Paragraph((verdict, one_line(criterion.text), *citations.cite(criterion.fact_ids)))]


def _listed(heading: str, items: list[list[Block]], *, numbered: bool = False) -> list[Block]:
    return [Heading(2, heading), Listing(items, numbered)] if items else []


def _bibliography(report: Report, citations: _Citations) -> list[Block]:
    entries: list[list[Block]] = []
    for source, quotes in citations.sources():
        shown = [] if report.model is None else quotes
        entries.append([_reference(source), *map(_quote, shown)])
    blocks = _listed("Sources", entries, numbered=True)
    if uncited := len(report.sources) - len(entries):
        sources = counted(uncited, "other source" if entries else "source")
        blocks.append(Paragraph((Mark(f"Read but not cited: {sources}."),)))
    return blocks


def _quote(fact: ReportFact) -> Quote:
    blocks: list[Block] = [*read_passage(with_headers(fact.quote, [fact]))]
    if fact.page:
        last = blocks.pop() if blocks and isinstance(blocks[-1], Paragraph) else None
        words = last.parts if isinstance(last, Paragraph) else ()
        blocks.append(Paragraph((*words, Mark(f"(p. {fact.page})"))))
    return Quote(blocks)


def _reference(source: ReportSource) -> Paragraph:
    authors = ", ".join(source.authors[:3]) + (" et al." if len(source.authors) > 3 else "")
    record = (source.title, authors, source.venue, source.published)
    details = filter(None, (one_line(detail or "") for detail in record))
    stopped = (detail if detail[-1] in ".?!。？！" else f"{detail}." for detail in details)
    read = Mark(f"(read {source.fetched_at:%Y-%m-%d})")
    warning = [Mark("Retracted.", strong=True)] if source.retracted else []
    doi = [one_line(f"doi:{source.doi}")] if source.doi else []
    return Paragraph((*warning, *stopped, *doi, Address(one_line(source.url)), read))


def _last_line(report: Report) -> Paragraph:
    version = f", version {report.version}" if report.version > 1 else ""
    writer = f" Written by {report.model}." if report.model else ""
    line = (
        f"Run {report.id}{version}: {describe_usage(report.usage)}."
        f" Stopped because {STOPPED_BECAUSE[report.stop_reason]}.{writer}"
    )
    return Paragraph((one_line(line),))
