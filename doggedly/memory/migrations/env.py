"""Alembic runs this file, inside the caller's transaction."""

from typing import Any, Literal

from alembic import context

from doggedly.memory import (
    bans,  # noqa: F401
    bindings,  # noqa: F401
    episode_tables,  # noqa: F401
    forgotten,  # noqa: F401
    graph_tables,  # noqa: F401
    knowledge_tables,
    library_tables,
    monitor_tables,  # noqa: F401
    privacy,  # noqa: F401
    tables,
    validators,
)
from doggedly.memory.columns import UtcDateTime

assert knowledge_tables.memories.metadata is tables.metadata
assert library_tables.corpora.metadata is tables.metadata
assert validators.validators.metadata is tables.metadata


def _render(kind: str, item: Any, _context: object) -> str | Literal[False]:
    return "sa.DateTime()" if kind == "type" and isinstance(item, UtcDateTime) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=tables.metadata,
    render_as_batch=True,
    render_item=_render,
)
context.run_migrations()
