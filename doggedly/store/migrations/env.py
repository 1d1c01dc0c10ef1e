"""Alembic runs this file, inside the caller's transaction."""

import pkgutil
from importlib import import_module
from typing import Any, Literal

from alembic import context

from doggedly.store import tables
from doggedly.store.tables.columns import UtcDateTime, metadata

# Alembic would draft the removal of any table whose module it has not seen.
for module in pkgutil.iter_modules(tables.__path__):
    import_module(f"{tables.__name__}.{module.name}")


def _render(kind: str, item: Any, _context: object) -> str | Literal[False]:
    return "sa.DateTime()" if kind == "type" and isinstance(item, UtcDateTime) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
    render_item=_render,
)
context.run_migrations()
