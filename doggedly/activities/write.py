"""Synthesize: write the report and store it."""

import asyncio
from datetime import UTC, datetime

from sqlalchemy import Connection

from doggedly.activities.services import Services
from doggedly.activities.think import working_memory
from doggedly.core.draft import Draft, finish_report
from doggedly.core.extractive import compose
from doggedly.core.layout import laid_out
from doggedly.core.report import Usage
from doggedly.core.steps import SynthesizeStep, Written
from doggedly.memory.ledger import load_spend
from doggedly.memory.reports import save_report
from doggedly.memory.statuses import load_usage
from doggedly.reports import render
from doggedly.tools import synthesizer

_LONGEST_RESULT = 60_000


async def synthesize(services: Services, step: SynthesizeStep) -> Written:
    memory = await working_memory(services, step)
    if not memory.facts or step.stop_reason == "declined":
        draft = Draft()
    elif step.use_model:
        draft = await synthesizer.synthesize(services.models, memory)
    else:
        draft = await asyncio.to_thread(compose, memory)
    draft = laid_out(draft, memory, memory.spec.persona)
    usage = await services.database.ask(_usage, step.run_id)
    report = finish_report(draft, memory, step, usage, datetime.now(UTC))
    report = await services.database.change(save_report, report)
    return Written(
        status=report.status,
        stop_reason=report.stop_reason,
        answer=report.answer,
        markdown=render(report, "markdown")[:_LONGEST_RESULT],
        note=report.status,
    )


def _usage(connection: Connection, run_id: str) -> Usage:
    # A call that an early finish left in flight will still be billed.
    return load_usage(connection, run_id, load_spend(connection, run_id, in_flight=True))
