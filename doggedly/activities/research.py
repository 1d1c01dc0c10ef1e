"""Begin: settles what a run will use, and indexes its files."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection

from doggedly import telemetry
from doggedly.activities.analyze import reader_of
from doggedly.activities.services import Services
from doggedly.binding import RunSettings, bind, prices_for
from doggedly.core.binding import Binding
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal, is_url
from doggedly.core.run.costs import Costs
from doggedly.core.run.steps import BeginRequest, BeginResult
from doggedly.core.sources.named import sources_named_in
from doggedly.core.spec import RunSpec, limits_for
from doggedly.library.indexing import index_paths
from doggedly.library.search import Corpus
from doggedly.llm.catalog import choose_models
from doggedly.monitors import checks
from doggedly.personas import shipped_persona
from doggedly.search.registry import backend_named, search_names, split_backends
from doggedly.settings import Settings
from doggedly.store.runs import bindings, runs
from doggedly.store.runs.bans import load_scope

_NAMES_SHOWN = 8


async def begin(services: Services, request: BeginRequest) -> BeginResult:
    database, run_id = services.database, request.run_id
    row = await database.transact(runs.claim_run, request)
    if row.execution is None:
        telemetry.run_started()
    if row.spec:
        spec = RunSpec.model_validate(row.spec)
    else:
        binding = await _bind(services, request)
        settings = RunSettings(services.settings, binding).settings
        spec = await asyncio.to_thread(_settle, settings, binding, run_id, request.goal)
        spec = spec.model_copy(update={"unattended": bool(request.check)})
        await database.transact(runs.save_spec, spec)
    run = await database.query(bindings.load_run_settings, services.settings, run_id)
    result = BeginResult(
        spec=spec,
        search_attributes=services.search_attributes,
        costs=await asyncio.to_thread(_costs, spec, run) if spec.fast_model else None,
        named=sources_named_in(spec.goal.question),
    )
    if request.reopen:
        return result.model_copy(update={"notebook": await database.query(runs.load_state, run_id)})
    if request.check == "later":
        return result  # it scans the files itself, and a missing folder must not fail it
    if request.corpus_id:
        corpus = await asyncio.to_thread(services.library.corpus, request.corpus_id)
    elif paths := [source for source in spec.goal.sources if not is_url(source)]:
        corpus = await asyncio.to_thread(corpus_of, services, paths)
    else:
        return result
    skipped = [*await database.query(_banned_paths, spec), *corpus.skipped]
    return result.model_copy(update={"corpus_ids": (corpus.id,), "skipped": _skipped(skipped)})


async def _bind(services: Services, request: BeginRequest) -> Binding:
    """Binds the run to the settings of its command, or of its monitor, or of this worker."""
    database, settings, run_id = services.database, services.settings, request.run_id
    if binding := await database.query(bindings.load_binding, run_id):
        return binding
    binding = await database.query(checks.monitor_binding, run_id)
    binding = binding or bind(settings, choose_models(settings, request.goal.model))
    await database.transact(bindings.save_binding, run_id, binding, prices_for(settings, binding))
    return binding


def _settle(settings: Settings, binding: Binding, run_id: str, goal: Goal) -> RunSpec:
    if isinstance(goal.prompts, str):
        fix = 'Give their texts, as in {"plan.md": "…"}.'
        raise DoggedlyError(ErrorKind.USAGE, "A worker reads no prompt files.", fix)
    if isinstance(goal.persona, str):
        goal = goal.model_copy(update={"persona": shipped_persona(goal.persona)})
    has_model, seconds = bool(binding.strong_model), binding.model_seconds
    names = search_names(settings, goal, has_model=has_model)
    backends, optional = split_backends(names, has_model=has_model)
    return RunSpec(
        id=run_id,
        goal=goal,
        today=datetime.now(UTC).date(),
        limits=limits_for(goal, settings.agent_max_iterations, seconds),
        strong_model=binding.strong_model,
        fast_model=binding.fast_model,
        model_seconds=seconds,
        backends=backends,
        optional_backends=optional,
        reflection_interval=settings.agent_reflection_interval,
    )


def _costs(spec: RunSpec, run: RunSettings) -> Costs | None:
    """Returns None if the settings do not serve the run. The step that needs them will say so."""
    try:
        paid = (n for n in spec.backends if backend_named(run.settings, n).is_paid(run.settings))
        search_usd = sum(map(run.prices.search, paid))
        return Costs.of(spec, reader_of(spec, run), search_usd, run.prices.cost)
    except DoggedlyError:
        return None


def corpus_of(services: Services, sources: Sequence[str]) -> Corpus:
    """Finds or builds the corpus of paths that came through Temporal, unread by any client."""
    paths = [Path(source) for source in sources]
    if relative := next((path for path in paths if not path.is_absolute()), None):
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"The source {relative} is a relative path, and a worker has no folder to start from.",
            "Give the whole path.",
        )
    if services.reads_local_files:
        return index_paths(services.database, paths)
    if corpus := services.library.latest_corpus(paths):
        return corpus
    raise DoggedlyError(
        ErrorKind.USAGE,
        f"{', '.join(sources)} has not been indexed, and a shared worker reads no local files.",
        "Use it once with `doggedly research --source`.",
    )


def _banned_paths(connection: Connection, spec: RunSpec) -> list[str]:
    """Those that the goal names, each with its cause as a corpus lists a skipped file."""
    scope = load_scope(connection, spec)
    paths = (Path(source) for source in spec.goal.sources if not is_url(source))
    causes = ((path, scope.objection(path.resolve().as_uri())) for path in paths)
    return [f"{path.name}: {cause}" for path, cause in causes if cause]


def _skipped(files: Sequence[str]) -> tuple[str, ...]:
    """One gap for each cause."""
    by_cause: dict[str, list[str]] = {}
    for file in files:
        name, _, cause = file.partition(": ")
        by_cause.setdefault(cause, []).append(name)
    gaps = []
    for cause, names in by_cause.items():
        rest = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
        gaps.append(f"Skipped {', '.join(names[:_NAMES_SHOWN])}{rest}: {cause}")
    return tuple(gaps[:_NAMES_SHOWN])
