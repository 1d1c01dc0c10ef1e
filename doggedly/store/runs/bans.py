"""The sources that a collection has banned: no run in it reads, recalls or cites them."""

from sqlalchemy import Connection, delete, select

from doggedly.core.scope import Scope
from doggedly.core.spec import RunSpec
from doggedly.store.database import insert_new
from doggedly.store.tables.fact_tables import banned_sources


def add_ban(connection: Connection, collection: str, source: str) -> None:
    insert_new(connection, banned_sources, [{"collection": collection, "source": source}])


def lift_ban(connection: Connection, collection: str, source: str) -> bool:
    """Returns whether there was one."""
    this = delete(banned_sources).filter_by(collection=collection, source=source)
    return bool(connection.execute(this).rowcount)


def load_bans(connection: Connection, collection: str) -> list[str]:
    query = select(banned_sources.c.source).filter_by(collection=collection)
    return sorted(connection.scalars(query))


def load_scope(connection: Connection, spec: RunSpec, banned: tuple[str, ...] = ()) -> Scope:
    """The goal's scope, with the bans of its redirects and of its collection."""
    for_good = tuple(load_bans(connection, spec.goal.collection))
    return spec.goal.scope(banned).model_copy(update={"banned_sources": for_good})
