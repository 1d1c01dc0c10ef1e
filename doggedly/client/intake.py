"""What a client does before Temporal hears of a run: check it, name it and read its files."""

import asyncio
import re
import secrets
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from doggedly.binding import bind
from doggedly.core.binding import Binding
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal, is_url
from doggedly.core.text.terms import keywords
from doggedly.core.urls import HIDDEN, is_web_url
from doggedly.library.indexing import index_paths
from doggedly.llm.catalog import choose_models
from doggedly.llm.prompting import load_prompts
from doggedly.personas import load_persona
from doggedly.search.registry import search_names
from doggedly.settings import Settings, expand_home
from doggedly.store.database import Database

OnIndexing = Callable[[int, int], None]

_RUN_ID = re.compile(r"\w[\w.:-]{0,99}")


def run_id_for(goal: Goal, chosen: str | None) -> str:
    if chosen is None:
        words = re.findall(r"[a-z0-9]{2,14}", keywords(goal.question).lower())[:3]
        return "-".join([*(words or ["run"]), secrets.token_hex(3)])
    if not _RUN_ID.fullmatch(chosen):
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"{chosen!r:.60} cannot be a run's id.",
            "Use up to 100 letters, digits, dots, colons, hyphens and underscores.",
        )
    return chosen


def checked_goal(settings: Settings, goal: Goal) -> Goal:
    """Loads the files that a goal names, and checks its model and backends.

    The embedded worker serves other commands too, so this one's choices are spelt out. A shared
    worker has its own keys and backends, which a client cannot check.
    """
    settled: dict[str, object] = {"sources": absolute_sources(goal.sources)}
    if isinstance(goal.persona, str):
        settled["persona"] = load_persona(goal.persona)
    if isinstance(goal.prompts, str):
        settled["prompts"] = load_prompts(expand_home(goal.prompts))
    if settings.embedded:
        models = choose_models(settings, goal.model)
        settled["model"] = models.strong if models else "none"
        settled["search"] = search_names(settings, goal, has_model=bool(models))
    return goal.model_copy(update=settled)


def check_tools(settings: Settings, goal: Goal) -> None:
    """Raises if a file of tools is broken. A shared worker has its own, and checks them."""
    files = (settings.doggedly_plugins, settings.doggedly_mcp_config)
    if settings.embedded and any(files) and goal.model != "none":
        from doggedly.toolbox.catalog import check_setup  # few commands need it

        check_setup(*files)


def binding_for(settings: Settings, goal: Goal) -> Binding | None:
    """Binds a run to its providers. None for shared workers: the first to take it binds it."""
    return bind(settings, choose_models(settings, goal.model)) if settings.embedded else None


def absolute_sources(sources: Sequence[str]) -> tuple[str, ...]:
    for source in sources:
        if source.endswith(HIDDEN):
            cause = "An address seems to hold a password with /, ? or # in it."
            fix = "Leave the login out: it is never sent. Write any other @ as %40."
            raise DoggedlyError(ErrorKind.USAGE, cause, fix)
        if is_url(source) and not is_web_url(source):
            raise DoggedlyError(ErrorKind.USAGE, f"{source!r:.100} is not a valid address.")
    return tuple(
        source if is_url(source) else str(expand_home(source).absolute()) for source in sources
    )


async def index_files(
    database: Database, sources: Sequence[str], on_indexing: OnIndexing | None
) -> str | None:
    """Indexes the files and folders among the sources, if any. Returns the id of the corpus."""
    paths = [Path(source) for source in sources if not is_url(source)]
    if not paths:
        return None
    abandoned = threading.Event()

    def on_progress(done: int, total: int) -> None:
        if abandoned.is_set():
            raise InterruptedError
        if on_indexing:
            on_indexing(done, total)

    try:
        return (await asyncio.to_thread(index_paths, database, paths, on_progress)).id
    finally:
        abandoned.set()
