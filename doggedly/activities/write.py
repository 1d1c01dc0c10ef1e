"""From facts to the stored report: draft its parts, verify and check them, and assemble it."""

import asyncio
from datetime import UTC, datetime

from doggedly.activities.reason import working_memory
from doggedly.activities.services import Services
from doggedly.core.extractive.comparison import empty_cells, table_of
from doggedly.core.extractive.quoting import compose
from doggedly.core.run.steps import (
    CHECK_BATCH,
    CheckStep,
    DraftStep,
    ReportResult,
    Result,
    SynthesizeStep,
    VerifyStep,
)
from doggedly.core.run.working_memory import WorkingMemory
from doggedly.core.writing.draft import Draft, finish_report, laid_out
from doggedly.core.writing.editing import DraftLine, Editor, Part
from doggedly.reports import render
from doggedly.reports.wording import counted
from doggedly.store.billing.spending import load_usage
from doggedly.store.runs import evidence
from doggedly.store.runs.reports import load_parts, save_part, save_report
from doggedly.tools import checker, synthesizer

_LONGEST_RESULT = 60_000
_QUOTES_FOR_A_LOST_SECTION = 4


async def draft(services: Services, step: DraftStep) -> Result:
    memory = await services.database.query(evidence.load_evidence, step)
    write = synthesizer.draft_topic if step.part else synthesizer.draft_head
    part = await write(services.models, memory, step) if memory.facts else None
    if part:
        await services.database.transact(save_part, step.run_id, step.version, step.part, part)
    return Result(note=counted(len(part.lines) if part else 0, "sentence"))


async def check(services: Services, step: CheckStep) -> Result:
    database, report_key = services.database, (step.run_id, step.version)
    part = (await database.query(load_parts, *report_key)).get(step.part)
    if part and not part.checked:
        memory = await database.query(evidence.load_evidence, step, part.fact_numbers)
        part = await checker.checked_part(services.models, memory, part)
        await database.transact(save_part, *report_key, step.part, part)
    failed = sum(line.verdict == "failed" for line in part.lines) if part else 0
    return Result(note=f"{failed} failed")


async def verify(services: Services, step: VerifyStep) -> Result:
    numbers = range(step.first, step.first + CHECK_BATCH)
    memory = await services.database.query(evidence.load_evidence, step, list(numbers))
    refuted = await checker.refuted_facts(services.models, memory)
    await services.database.transact(evidence.refute_facts, step.run_id, refuted)
    claims = counted(len(refuted), "claim")
    return Result(note=f"{claims} of {len(memory.facts)} replaced by quotes")


async def synthesize(services: Services, step: SynthesizeStep) -> ReportResult:
    """Assembles and stores the report, with no paid call. What no model drafted is quotes."""
    database = services.database
    memory = await working_memory(services, step, checked=True)
    refuted = await database.query(evidence.refuted_numbers, step.run_id)
    parts = await database.query(load_parts, step.run_id, step.version) if step.use_model else {}
    written = await asyncio.to_thread(_assemble, memory, step, parts, len(refuted))
    # A call that an early finish left in flight will still be billed.
    usage = await database.query(load_usage, step.run_id, in_flight=True)
    report = await asyncio.to_thread(finish_report, written, memory, step, usage, datetime.now(UTC))
    report = await database.transact(save_report, report)
    return ReportResult(
        status=report.status,
        stop_reason=report.stop_reason,
        answer=report.answer,
        markdown=render(report, "markdown")[:_LONGEST_RESULT],
        note=report.status,
    )


def _assemble(
    memory: WorkingMemory, step: SynthesizeStep, parts: dict[int, Part], refuted: int
) -> Draft:
    if not memory.facts or step.stop_reason == "declined":
        return Draft()
    written = _edited(memory, step, parts) if 0 in parts else compose(memory)
    written = laid_out(written, memory.spec.persona)
    changes: dict[str, object] = {"checks": written.checks.model_copy(update={"claims": refuted})}
    if table := table_of(memory):
        unknown = (f"No source gave the {what} of {thing}." for thing, what in empty_cells(memory))
        changes |= {"sections": (table, *written.sections), "gaps": (*written.gaps, *unknown)}
    return written.model_copy(update=changes)


def _edited(memory: WorkingMemory, step: SynthesizeStep, parts: dict[int, Part]) -> Draft:
    ordered = [parts[0]]
    for number, topic in enumerate(step.topics, 1):
        ordered.append(parts.get(number) or _of_quotes(memory, step, topic))
    edited = Editor(memory).edit(ordered)
    if edited.checks.dropped and not (edited.answer or edited.sections):
        gap = "No sentence of the model's draft had support, so the report is made of quotes."
        plain = compose(memory)
        return plain.model_copy(update={"gaps": (*plain.gaps, gap), "checks": edited.checks})
    return edited


def _of_quotes(memory: WorkingMemory, step: SynthesizeStep, topic: int) -> Part:
    """For a section whose writer failed."""
    heading = next(item.text for item in memory.brief.plan if item.number == topic)
    facts = synthesizer.facts_on(topic, step.topics, memory)[:_QUOTES_FOR_A_LOST_SECTION]
    lines = (DraftLine(text=fact.quote, fact_ids=(fact.id,), heading=heading) for fact in facts)
    return Part(model="", lines=tuple(lines))
