"""What a report says and in which order, whatever the format."""

from collections.abc import Iterable, Iterator, Sequence

from doggedly.core.report import (
    Criterion,
    Dispute,
    Report,
    ReportFact,
    ReportSource,
    Section,
    Sentence,
    Table,
)
from doggedly.core.tool_urls import without_arguments
from doggedly.core.writing.draft import ANSWERED
from doggedly.reports.blocks import (
    Address,
    Block,
    Callout,
    Citation,
    Cited,
    Grid,
    Heading,
    Inline,
    ItemList,
    Mark,
    Paragraph,
    Quote,
    Remark,
)
from doggedly.reports.languages import language_of, translated
from doggedly.reports.links import link_to_quote
from doggedly.reports.passages import (
    in_one_cell,
    place_of,
    read_passage,
    with_headers,
    with_rows_joined,
)
from doggedly.reports.printable import one_line
from doggedly.reports.wording import STOPPED_BECAUSE, describe_usage

LOW_CONFIDENCE = 0.5
_CHECKS = "Sentences checked: {} ({} also by a model); repaired: {}; replaced by a quote: {}; dropped: {}."  # noqa: E501


def outline(report: Report) -> list[Block]:
    return list(_Outline(report).blocks())


def cited_sources(report: Report) -> list[ReportSource]:
    """Lists the cited sources in the order of their numbers."""
    written = _Outline(report)
    list(written.blocks())
    return [source for source, _ in written.citations.sources()]


class _Outline:
    def __init__(self, report: Report) -> None:
        self.citations = _Citations(report)
        self._report = report
        self._language = language_of(report.question)
        self._printed: set[str] = set()

    def blocks(self) -> Iterator[Block]:
        report = self._report
        yield Heading(1, one_line(report.question))
        yield from self._answer()
        if caveats := list(self._caveats()):
            yield Callout(caveats)
        for section in report.sections:
            yield from self._section(section)
        if report.disputes:
            yield Heading(2, self._say("Disagreements"))
            yield from map(self._dispute, report.disputes)
        for kind, heading in (("criterion", "Criteria"), ("constraint", "Constraints")):
            given = [each for each in report.criteria if each.kind == kind]
            if [each.text for each in given] != [ANSWERED]:
                yield from self._listed(heading, list(map(self._criterion, given)))
        gaps = (self._say(one_line(gap)) for gap in report.gaps)
        yield from self._listed("Gaps", [[Paragraph((gap,))] for gap in gaps])
        yield from self._sources()
        if report.confidence:
            yield from (Heading(2, self._say("Confidence")), Paragraph((report.confidence,)))
        yield from self._last_lines()

    def _say(self, english: str) -> str:
        return translated(english, self._language)

    def _answer(self) -> Iterator[Block]:
        report = self._report
        if not report.answer:
            return
        first = report.sections[0] if report.sections else None
        if first and first.heading == "Summary" and all(map(self._repeats, first.sentences)):
            yield Heading(2, self._say("Summary"))
        ids, inference = report.answer_fact_ids, report.answer_inference
        yield from self._sentence(Sentence(text=report.answer, fact_ids=ids, inference=inference))

    def _repeats(self, sentence: Sentence) -> bool:
        """Whether the answer has already said it, with the same citations."""
        answer = self._report.answer or ""
        said = sentence.text in answer if sentence.verbatim else sentence.text == answer
        return said and set(sentence.fact_ids) <= set(self._report.answer_fact_ids)

    def _caveats(self) -> Iterator[Block]:
        def caveat(name: str, meaning: str) -> Paragraph:
            return Paragraph((Mark(self._say(name), strong=True), Mark(self._say(meaning))))

        report = self._report
        if report.status == "declined":
            yield caveat("Declined.", "The model refused to research this question.")
        elif report.status == "no_evidence":
            yield caveat("No evidence.", "The run found nothing that answers this question.")
        elif report.status == "partial":
            why = "Some of the research could not be completed."
            # The reasons are not translated. The last line gives them.
            if report.stop_reason != "criteria_met" and self._language == "en":
                why = f"The run stopped because {STOPPED_BECAUSE[report.stop_reason]}."
            yield caveat("Partial report.", why)
        if report.model is None and (report.answer or report.sections):
            yield caveat("Extractive report.", "It is made of quotes; no model wrote it.")

    def _section(self, section: Section) -> list[Block]:
        kept = [each for each in section.sentences if not self._repeats(each)]
        levels = sorted(each.confidence for each in kept if each.confidence is not None)
        # Where every sentence is weak, the section's own line says so.
        mixed = bool(levels) and levels[-1] >= LOW_CONFIDENCE
        body: list[Block] = [self._table(section.table)] if section.table else []
        joined = with_rows_joined(kept, self.citations.facts)
        sentences = (self._sentence(each, section.heading, mark_low=mixed) for each in joined)
        written = list(filter(None, sentences))
        if written:
            body += [ItemList(written)] if section.style == "bullets" else _run_on(written)
        if written and levels:
            span = "–".join(dict.fromkeys(f"{100 * levels[end]:.0f}" for end in (0, -1)))
            body.append(Paragraph((Remark(f"{self._say('Confidence')}: {span}%"),)))
        # The structured layout, which alone has a summary of confidence, promises its headings.
        if not body and self._report.confidence and section.heading == "Findings":
            body.append(Paragraph((Remark(self._say("Nothing beyond the summary.")),)))
        return [Heading(2, self._say(one_line(section.heading))), *body] if body else []

    def _sentence(
        self, sentence: Sentence, heading: str = "", *, mark_low: bool = False
    ) -> list[Block]:
        facts = self.citations.facts(sentence.fact_ids)
        # A model's sentence names its subject itself, so a context waits for the list of sources.
        is_quote = sentence.verbatim or self._report.model is None
        shown = [f for f in facts if f.quote in sentence.text and (is_quote or not self._place(f))]
        self._printed.update(fact.id for fact in shown)
        quoted = sentence.verbatim and self._report.model is not None
        blocks: list[Block] = [*read_passage(with_headers(sentence.text, facts), quoted=quoted)]
        if not blocks:
            return []
        places = (self._place(fact, heading) for fact in shown)
        where = "; ".join(dict.fromkeys(filter(None, places)))
        notes = self._notes(sentence, mark_low=mark_low)
        notes += [Remark(f"({where})")] if where else []
        # Code cannot carry a citation: it goes on the last line of prose, or on a line of its own.
        for index, block in reversed(list(enumerate(blocks))):
            if isinstance(block, Paragraph):
                blocks[index] = Paragraph((*block.parts, *notes))
                return blocks
        return [Paragraph((Mark(self._say("From")), *notes)), *blocks] if notes else blocks

    def _place(self, fact: ReportFact, heading: str = "") -> str:
        return place_of(fact, self.citations.source_of(fact).title, heading)

    def _notes(self, sentence: Sentence, *, mark_low: bool) -> list[Inline]:
        facts = self.citations.facts(sentence.fact_ids)
        weak = sentence.confidence is not None and sentence.confidence < LOW_CONFIDENCE
        holds = {
            "inference": sentence.inference,
            "disputed": any(fact.status == "disputed" for fact in facts),
            "retracted source": any(self.citations.source_of(fact).retracted for fact in facts),
            "read by OCR": any(fact.ocr for fact in facts),
            "low confidence": mark_low and weak,
        }
        remarks = ", ".join(self._say(remark) for remark in holds if holds[remark])
        cited = self.citations.cite(sentence.fact_ids)
        return [*cited, Remark(f"({remarks})")] if remarks else cited

    def _table(self, table: Table) -> Grid:
        def cell(column: str, value: Sentence) -> Paragraph:
            if not value.fact_ids:
                return Paragraph((Remark(self._say("unknown")),))
            facts = self.citations.facts(value.fact_ids)
            text = in_one_cell(value.text, column, facts)
            self._printed.update(fact.id for fact in facts if fact.quote in text)
            return Paragraph((text, *self._notes(value, mark_low=True)))

        rows = [[Paragraph((one_line(name),)) for name in ("", *table.columns)]]
        for row in table.rows:
            rows.append([Paragraph((one_line(row.label),)), *map(cell, table.columns, row.cells)])
        return Grid(rows)

    def _dispute(self, dispute: Dispute) -> ItemList:
        sides: list[list[Block]] = []
        for side in dispute.sides:
            name = Mark(self._say("Against it:" if sides else "One side:"), strong=True)
            sides.append([Paragraph((name,)), *map(self._side_quote, self.citations.facts(side))])
        return ItemList(sides)

    def _side_quote(self, fact: ReportFact) -> Quote:
        source = self.citations.source_of(fact)
        self._printed.add(fact.id)
        date = one_line(source.published or "") or self._say("undated")
        who = ", ".join(filter(None, (one_line(source.title), self._place(fact), date)))
        warning = [Mark(self._say("Retracted."), strong=True)] if source.retracted else []
        signed = Paragraph((f"— {who}", *self.citations.cite([fact.id]), *warning))
        return Quote([*read_passage(with_headers(fact.quote, [fact])), signed])

    def _criterion(self, criterion: Criterion) -> list[Block]:
        verdict = Mark(self._say("Met:" if criterion.met else "Not met:"), strong=True)
        cited = self.citations.cite(criterion.fact_ids)
        return [Paragraph((verdict, one_line(criterion.text), *cited))]

    def _listed(
        self, heading: str, items: list[list[Block]], *, numbered: bool = False
    ) -> list[Block]:
        return [Heading(2, self._say(heading)), ItemList(items, numbered)] if items else []

    def _sources(self) -> Iterator[Block]:
        entries: list[list[Block]] = []
        for source, facts in self.citations.sources():
            new = [f for f in facts if self._report.model and f.id not in self._printed]
            entries.append([self._reference(source), *map(self._quote, new)])
        yield from self._listed("Sources", entries, numbered=True)
        if uncited := len(self._report.sources) - len(entries):
            yield Paragraph((Remark(self._say("Read but not cited: {}.").format(uncited)),))

    def _quote(self, fact: ReportFact) -> Quote:
        blocks: list[Block] = [*read_passage(with_headers(fact.quote, [fact]))]
        asides = (
            self._place(fact),
            f"p. {fact.page}" if fact.page else "",
            self._say("read by OCR") if fact.ocr else "",
        )
        if where := "; ".join(filter(None, asides)):
            last = blocks.pop() if blocks and isinstance(blocks[-1], Paragraph) else None
            words = last.parts if isinstance(last, Paragraph) else ()
            blocks.append(Paragraph((*words, Remark(f"({where})"))))
        return Quote(blocks, link_to_quote(self.citations.source_of(fact).url, fact))

    def _reference(self, source: ReportSource) -> Paragraph:
        authors = ", ".join(source.authors[:3]) + (" et al." if len(source.authors) > 3 else "")
        record = (source.title, authors, source.venue, source.published)
        details = filter(None, (one_line(detail or "") for detail in record))
        stopped = (detail if detail[-1] in ".?!。？！" else f"{detail}." for detail in details)
        asides = [self._say("read {}").format(f"{source.fetched_at:%Y-%m-%d}")]
        if original := self.citations.numbers.get(source.copy_of or ""):
            asides.append(self._say("copy of {}").format(f"[{original}]"))
        warning = [Mark(self._say("Retracted."), strong=True)] if source.retracted else []
        doi = [one_line(f"doi:{source.doi}")] if source.doi else []
        address = Address(one_line(without_arguments(source.url)))
        return Paragraph((*warning, *stopped, *doi, address, Remark(f"({', '.join(asides)})")))

    def _last_lines(self) -> Iterator[Block]:
        report, checks = self._report, self._report.checks
        if checks.sentences:
            counts = (checks.by_model, checks.repaired, checks.replaced, checks.dropped)
            yield Paragraph((self._say(_CHECKS).format(checks.sentences, *counts),), small=True)
        version = f", version {report.version}" if report.version > 1 else ""
        writer = f" Written by {report.model}." if report.model else ""
        line = (
            f"Run {report.id}{version}: {describe_usage(report.usage)}."
            f" Stopped because {STOPPED_BECAUSE[report.stop_reason]}.{writer}"
        )
        yield Paragraph((one_line(line),), small=True)


class _Citations:
    """Numbers the sources in the order in which they are first cited."""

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
            own = (fact for fact in self._cited.values() if fact.source_id == source_id)
            facts = {(fact.quote, fact.context): fact for fact in own}
            yield self._sources[source_id], list(facts.values())


def _run_on(sentences: Sequence[list[Block]]) -> list[Block]:
    body: list[Block] = []
    for first, *rest in sentences:
        if body and isinstance(first, Paragraph) and isinstance(last := body[-1], Paragraph):
            body[-1] = Paragraph(last.parts + first.parts)
        else:
            body.append(first)
        body += rest
    return body


def _on_pages(facts: list[ReportFact]) -> str:
    known = sorted({fact.page for fact in facts if fact.page})
    return f" ({'pp' if len(known) > 1 else 'p'}. {', '.join(map(str, known))}) " if known else ""
