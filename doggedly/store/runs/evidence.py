"""A run's sources and facts. Storing one again changes nothing and gives the same number."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import Connection, Table, func, insert, select, update

from doggedly.core.evidence import Snapshot
from doggedly.core.run.steps import ModelStep, Step
from doggedly.core.run.working_memory import Fact, Finding, WorkingMemory
from doggedly.core.text.passages import context_at
from doggedly.core.text.terms import terms
from doggedly.core.urls import in_domain
from doggedly.store.locks import lock_run
from doggedly.store.runs.bans import unbarred
from doggedly.store.runs.journal import load_actions
from doggedly.store.runs.privacy import private_origin
from doggedly.store.runs.runs import load_spec
from doggedly.store.runs.snapshots import load_snapshot, snapshot_from
from doggedly.store.tables.run_tables import facts, snapshots, sources


def add_source(connection: Connection, run_id: str, snapshot_id: str, researcher: str = "") -> int:
    lock_run(connection, run_id)
    same = (sources.c.run_id == run_id, sources.c.snapshot_id == snapshot_id)
    number = connection.scalar(select(sources.c.number).where(*same))
    if number is None:
        number = last_number(connection, sources, run_id) + 1
        row = {"run_id": run_id, "number": number, "snapshot_id": snapshot_id}
        connection.execute(insert(sources), row | {"researcher": researcher})
    return int(number)


def others_fact_mark(connection: Connection, step: Step, source: int) -> int | None:
    """The run's last fact, if the step is a researcher's and another had the source first."""
    query = select(sources.c.researcher).filter_by(run_id=step.run_id, number=source)
    is_others = step.researcher and connection.scalar(query) not in ("", step.researcher)
    return last_number(connection, facts, step.run_id) if is_others else None


def source_at(connection: Connection, run_id: str, url: str) -> int | None:
    same = (sources.c.run_id == run_id, snapshots.c.url == url)
    number: int | None = connection.scalar(select(sources.c.number).join(snapshots).where(*same))
    return number


def load_source(connection: Connection, run_id: str, number: int) -> Snapshot:
    this_source = (sources.c.run_id == run_id, sources.c.number == number)
    snapshot_id = connection.execute(select(sources.c.snapshot_id).where(*this_source)).scalar_one()
    return load_snapshot(connection, snapshot_id)


def add_facts(
    connection: Connection,
    run_id: str,
    source: int,
    text: str,
    findings: Sequence[Finding],
    *,
    recalled: bool = False,
) -> list[int]:
    """Cuts each quote from the source's `text`, so that it is verbatim by construction."""
    lock_run(connection, run_id)
    findings = unbarred(connection, run_id, source, text, findings)
    query = select(facts).filter_by(run_id=run_id, source=source).order_by(facts.c.number)
    stored = {
        row.number: Finding.model_validate(row._asdict())
        for row in connection.execute(query.where(facts.c.start.in_({f.start for f in findings})))
    }
    last = last_number(connection, facts, run_id)
    numbers, rows = set(), []
    for finding in _merged(findings):
        quote = text[finding.start : finding.end]
        number = next((n for n, old in stored.items() if _adds_nothing(finding, old, quote)), None)
        if number is None:
            number = last = last + 1
            stored[number] = finding
            row = {"run_id": run_id, "number": number, "source": source, "recalled": recalled}
            rows.append(row | finding.model_dump() | {"quote": quote})
        numbers.add(number)
    if rows:
        connection.execute(insert(facts), rows)
    return sorted(numbers)


def findings_in(connection: Connection, step: ModelStep, source: int) -> list[Finding]:
    """Loads what had been taken from a source before the step."""
    query = select(facts).filter_by(run_id=step.run_id, source=source).order_by(facts.c.number)
    rows = connection.execute(query.where(facts.c.number <= step.brief.fact_mark))
    return [Finding.model_validate(row._asdict()) for row in rows]


def _adds_nothing(finding: Finding, other: Finding, quote: str) -> bool:
    """Whether a finding has the other's quote, and says nothing more."""
    if (finding.start, finding.end) != (other.start, other.end):
        return False
    if finding.sub_question and other.sub_question not in (0, finding.sub_question):
        return finding.claim == other.claim
    if quote in (finding.claim, other.claim):
        return finding.claim == quote
    return set(terms(finding.claim)) <= set(terms(other.claim))


def _merged(findings: Sequence[Finding]) -> Iterable[Finding]:
    """One claim on one quote is one fact, with the table cells of every finding of it."""
    by_claim: dict[tuple[int, int, str], Finding] = {}
    for finding in findings:
        key = (finding.start, finding.end, finding.claim)
        first = by_claim.setdefault(key, finding)
        cells = tuple(dict.fromkeys(first.cells + finding.cells))
        by_claim[key] = first.model_copy(update={"cells": cells})
    return by_claim.values()


def refute_facts(connection: Connection, run_id: str, numbers: Sequence[int]) -> None:
    """Marks facts as refuted. Their claims stay, because prompts under way hold them."""
    these = (facts.c.run_id == run_id, facts.c.number.in_(numbers))
    connection.execute(update(facts).where(*these).values(refuted=True))


def refuted_numbers(connection: Connection, run_id: str) -> set[int]:
    query = select(facts.c.number).where(facts.c.run_id == run_id, facts.c.refuted)
    return set(connection.scalars(query))


def load_working_memory(
    connection: Connection, step: ModelStep, *, checked: bool = False
) -> WorkingMemory:
    """With `checked`, a fact whose claim was refuted becomes its quote."""
    memory = load_evidence(connection, step)
    refuted = refuted_numbers(connection, step.run_id) if checked else ()
    found = (fact.as_quoted() if fact.number in refuted else fact for fact in memory.facts)
    private = frozenset(n for n, each in memory.sources.items() if private_origin(connection, each))
    actions = load_actions(connection, step)
    return replace(memory, facts=tuple(found), actions=actions, private=private)


def load_evidence(
    connection: Connection, step: ModelStep, numbers: Sequence[int] | None = None
) -> WorkingMemory:
    """Loads working memory without the actions, or only the facts `numbers` and their sources.

    Facts from banned sites are left out, but their sources stay listed as read.
    """
    run_id, context = step.run_id, step.brief
    wanted = select(facts).where(facts.c.run_id == run_id, facts.c.number <= context.fact_mark)
    listed = select(sources.c.number, snapshots).join(snapshots)
    listed = listed.where(sources.c.run_id == run_id, sources.c.number <= context.source_mark)
    if numbers is not None:
        wanted = wanted.where(facts.c.number.in_(numbers))
        listed = listed.where(sources.c.number.in_(wanted.with_only_columns(facts.c.source)))
    rows = connection.execute(listed.order_by(sources.c.number)).all()
    read = {row.number: snapshot_from(row) for row in rows}
    allowed = {
        number
        for number, snapshot in read.items()
        if not any(in_domain(snapshot.url, domain) for domain in context.banned)
    }
    rows = connection.execute(wanted.order_by(facts.c.number)).all()
    found = tuple(
        Fact(**row._asdict(), context=context_at(read[row.source].document, row.start))
        for row in rows
        if row.source in allowed
    )
    return WorkingMemory(load_spec(connection, run_id), context, read, found, ())


def last_number(connection: Connection, table: Table, run_id: str) -> int:
    return connection.scalar(select(func.max(table.c.number)).where(table.c.run_id == run_id)) or 0
