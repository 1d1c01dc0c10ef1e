"""Holds a report against its snapshots, offline: hashes, quotes, citations and the rules."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice, product

from doggedly.core.audit import Audit, Fault
from doggedly.core.claims import unsupported
from doggedly.core.evidence import Document, text_digest
from doggedly.core.extractive.comparison import UNKNOWN
from doggedly.core.report import Report, ReportFact
from doggedly.core.text.context import parts_of
from doggedly.core.text.passages import span_at, split_document
from doggedly.reports import html, render
from doggedly.reports.bundle import Bundle, CitedStatement, statements_of

_MOST_READINGS = 64


def audit_report(report: Report, documents: Mapping[str, Document]) -> Audit:
    statements = list(statements_of(report))
    return Audit(
        id=report.id,
        version=report.version,
        snapshots=len(documents),
        quotes=len(report.facts),
        statements=sum(
            each.kind in ("answer", "sentence", "cell") and bool(each.sentence.fact_ids)
            for each in statements
        ),
        faults=tuple(_Auditor(report, documents).faults(statements)),
    )


def audit_bundle(bundle: Bundle) -> Audit:
    """Audits a bundle, whose manifest also shows a change that the rules would accept."""
    audit = audit_report(bundle.report, bundle.documents)
    faults = (*audit.faults, *_broken_seals(bundle), *_changed_files(bundle))
    return audit.model_copy(update={"faults": faults})


class _Auditor:
    def __init__(self, report: Report, documents: Mapping[str, Document]) -> None:
        self._report = report
        self._documents = documents
        self._sources = {source.id: source for source in report.sources}
        self._facts = {fact.id: fact for fact in report.facts}
        self._spoiled = {
            source.id: "was altered" if source.id in documents else "is missing"
            for source in report.sources
            if source.id not in documents or text_digest(documents[source.id].text) != source.sha256
        }
        self._misquoted = {fact.id: why for fact in report.facts if (why := self._misquote(fact))}

    def faults(self, statements: list[CitedStatement]) -> Iterator[Fault]:
        for id, why in self._spoiled.items():
            yield Fault(place=f"The snapshot {id}", problem=why, text=self._sources[id].url)
        for statement in statements:
            if problem := self._problem(statement):
                yield Fault(place=statement.name, problem=problem, text=statement.sentence.text)

    def _misquote(self, fact: ReportFact) -> str | None:
        document = self._documents.get(fact.source_id)
        if document is None:
            return "has no snapshot"
        starts = list(_places(fact.quote, document.text))
        if not starts:
            return "is not in its snapshot"
        if all(document.page_at(start) != fact.page for start in starts):
            return "is not on the page given"
        if (fact.header or "") not in document.text:
            return "has a table header that is not in its snapshot"
        if any(document.text.find(part, 0, starts[-1]) < 0 for part in parts_of(fact.context)):
            return "has a context that is not above it in its snapshot"
        return None

    def _problem(self, statement: CitedStatement) -> str | None:
        said = statement.sentence
        if statement.kind == "quote":
            return self._misquoted.get(said.fact_ids[0])
        if not said.fact_ids:
            is_empty_cell = statement.kind == "cell" and said.text == UNKNOWN
            return None if is_empty_cell or statement.kind == "criterion" else "cites nothing"
        for id in said.fact_ids:
            if id not in self._facts:
                return f"cites {id}, which is not a fact of this report"
            if id in self._misquoted:
                return f"cites {id}, whose quote {self._misquoted[id]}"
            if (source := self._facts[id].source_id) in self._spoiled:
                return f"cites {source}, whose snapshot {self._spoiled[source]}"
        if statement.kind in ("criterion", "disagreement"):
            return None
        return self._against_quotes(statement)

    def _against_quotes(self, statement: CitedStatement) -> str | None:
        said, is_answer = statement.sentence, statement.kind == "answer"
        facts = [self._facts[id] for id in said.fact_ids]
        if said.text == " ".join(fact.quote for fact in facts):
            return None
        if said.verbatim or (is_answer and self._report.model is None):
            # A quote may also cite the facts that agree with it.
            is_one = any(said.text == fact.quote for fact in facts)
            return None if is_one else "is given as a quote, but differs from the one it cites"
        complaints: list[str] = []
        readings = product(*(self._readings(fact, statement.kind != "cell") for fact in facts))
        for reading in islice(readings, _MOST_READINGS):
            evidence = [piece for pieces in reading for piece in pieces]
            complaints = unsupported(said.text, evidence, inference=said.inference)
            if not complaints:
                return None
        return f"is not supported by its quotes ({'; '.join(complaints)})"

    def _readings(self, fact: ReportFact, dated: bool) -> list[tuple[str, ...]]:
        """What the run held a statement against."""
        source, document = self._sources[fact.source_id], self._documents[fact.source_id]
        about = (source.title, *([source.published or ""] if dated else []))
        if fact.context:
            return [(fact.quote, *parts_of(fact.context), *about)]
        # An older report does not record where a repeated quote was cut, so each place is tried.
        page = split_document(document)
        found = (span_at(page, start) for start in _places(fact.quote, document.text))
        headings = dict.fromkeys(page.heading(at) for at in found if at < len(page.spans)) or [""]
        return [(fact.quote, fact.header or "", each, *about) for each in headings]


def _places(quote: str, text: str) -> Iterator[int]:
    start = text.find(quote) if quote else -1
    while start >= 0:
        yield start
        start = text.find(quote, start + 1)


def _broken_seals(bundle: Bundle) -> Iterator[Fault]:
    sealed, statements = Counter(bundle.manifest.seals), list(statements_of(bundle.report))
    for statement in statements:
        sealed[statement.seal] -= 1
        if sealed[statement.seal] < 0:
            problem = "was changed or added, in its words or citations, after the bundle was made"
            yield Fault(place=statement.name, problem=problem, text=statement.sentence.text)
    if (removed := len(bundle.manifest.seals) - len(statements)) > 0:
        yield Fault(place="The report", problem=f"has lost {removed} of its statements")


def _changed_files(bundle: Bundle) -> Iterator[Fault]:
    listed = bundle.manifest.files
    for name in sorted({*listed, *bundle.files}):
        place = f"The file {name}"
        if name not in bundle.files:
            yield Fault(place=place, problem="is missing")
        elif name not in listed:
            yield Fault(place=place, problem="was added")
        elif hashlib.sha256(bundle.files[name]).hexdigest() != listed[name]:
            yield Fault(place=place, problem="was altered", text=_foreign_line(name, bundle))


def _foreign_line(name: str, bundle: Bundle) -> str:
    """The first line of a readable copy that the report itself does not give."""
    if name == "report.md":
        expected = render(bundle.report, "markdown")
    elif name == "report.html":
        expected = html.write(bundle.report, bundle.documents)
    else:
        return ""
    known, lines = set(expected.splitlines()), bundle.files[name].decode(errors="replace")
    return next((line for line in lines.splitlines() if line not in known), "")[:1000]
