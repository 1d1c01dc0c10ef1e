"""Alembic runs this file, inside the caller's transaction."""

from typing import Any, Literal

from alembic import context

from doggedly.store.columns import UtcDateTime
from doggedly.store.tables import fact_tables, library_tables, run_tables

assert fact_tables.memories.metadata is run_tables.metadata
assert library_tables.corpora.metadata is run_tables.metadata


def _render(kind: str, item: Any, _context: object) -> str | Literal[False]:
    return "sa.DateTime()" if kind == "type" and isinstance(item, UtcDateTime) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=run_tables.metadata,
    render_as_batch=True,
    render_item=_render,
)
context.run_migrations()
