"""The parts of a report between their drafting and its assembly."""

from sqlalchemy import Connection, delete, insert, select

from doggedly.core.writing.editing import Part
from doggedly.store.locks import lock_run
from doggedly.store.tables.run_tables import drafts


def save_part(connection: Connection, run_id: str, version: int, number: int, part: Part) -> None:
    """A late attempt at drafting does not undo a check."""
    lock_run(connection, run_id)
    stored = load_parts(connection, run_id, version).get(number)
    if not (stored and stored.checked):
        place = {"run_id": run_id, "version": version, "part": number}
        connection.execute(delete(drafts).filter_by(**place))
        connection.execute(insert(drafts), place | {"body": part.model_dump_json()})


def load_parts(connection: Connection, run_id: str, version: int) -> dict[int, Part]:
    query = select(drafts.c.part, drafts.c.body).filter_by(run_id=run_id, version=version)
    return {number: Part.model_validate_json(body) for number, body in connection.execute(query)}
