"""Survey and analyze: divides a source into windows, and takes facts from one."""

import asyncio
from functools import partial

from doggedly.activities.reason import rarity
from doggedly.activities.services import Services
from doggedly.binding import RunSettings
from doggedly.core.run.reading import WINDOWS_AT_ONCE, ReadingModel, plan_windows
from doggedly.core.run.steps import AnalyzeResult, AnalyzeStep, SurveyRequest, SurveyResult
from doggedly.core.spec import RunSpec
from doggedly.llm.endpoint import find_endpoint
from doggedly.reports.wording import counted
from doggedly.store.runs import evidence
from doggedly.store.runs.bindings import load_run_settings
from doggedly.store.runs.runs import load_spec
from doggedly.tools import content_analyzer


async def survey(services: Services, request: SurveyRequest) -> SurveyResult:
    database, step = services.database, request.step
    spec = await database.query(load_spec, step.run_id)
    run = await database.query(load_run_settings, services.settings, step.run_id)
    source = await database.query(evidence.load_source, step.run_id, step.source)
    aims = content_analyzer.aims_for(spec, step)
    page, scores = await asyncio.to_thread(content_analyzer.scored, source.document, aims)
    reader = reader_of(spec, run)
    windows, has_more = await asyncio.to_thread(
        partial(plan_windows, done=request.done, at_least_one=request.at_least_one),
        *(page, scores, reader, request.money),
    )
    return SurveyResult(
        windows=windows,
        has_more=has_more,
        # A local model takes one call at a time, and a step may not wait its turn for long.
        at_once=1 if reader.most_windows else min(len(windows), WINDOWS_AT_ONCE),
        note=counted(len(windows), "window"),
    )


async def analyze(services: Services, step: AnalyzeStep) -> AnalyzeResult:
    database = services.database
    spec = await database.query(load_spec, step.run_id)
    source = await database.query(evidence.load_source, step.run_id, step.source)
    if step.use_model:
        known = await database.query(evidence.findings_in, step, step.source)
        reading = await content_analyzer.read(services.models, spec, step, source, known)
    else:
        weights = await rarity(services, spec, step.brief)
        reading = await asyncio.to_thread(content_analyzer.pick, spec, step, source, weights)
    numbers = await database.transact(
        evidence.add_facts, step.run_id, step.source, source.document.text, reading.findings
    )
    return AnalyzeResult(
        facts=tuple(numbers),
        # A reading for one new question leaves the rest of the question where it was.
        parts=None if step.question else reading.parts,
        leads=reading.leads,
        note=counted(len(numbers), "fact"),
    )


def reader_of(spec: RunSpec, run: RunSettings) -> ReadingModel:
    endpoint = find_endpoint(run.settings, spec.fast_model or "", run.prices)
    cost = partial(run.prices.cost, endpoint.name)
    return ReadingModel.of(endpoint.context_tokens, local=endpoint.local, cost=cost)
