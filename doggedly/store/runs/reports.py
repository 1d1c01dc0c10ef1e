"""Stored reports, and their parts between drafting and assembly.

A run that is taken up again keeps its earlier reports as versions.
"""

from sqlalchemy import Connection, delete, insert, select

from doggedly.core.report import Report
from doggedly.core.writing.editing import Part
from doggedly.store.billing.spending import load_usage
from doggedly.store.database import insert_new
from doggedly.store.locks import lock_run
from doggedly.store.tables.run_tables import calls, drafts, reports


def save_part(connection: Connection, run_id: str, version: int, number: int, part: Part) -> None:
    """Stores a part, unless it is checked: a late attempt at drafting must not undo that."""
    lock_run(connection, run_id)
    stored = load_parts(connection, run_id, version).get(number)
    if not (stored and stored.checked):
        key = {"run_id": run_id, "version": version, "part": number}
        connection.execute(delete(drafts).filter_by(**key))
        connection.execute(insert(drafts), key | {"body": part.model_dump_json()})


def load_parts(connection: Connection, run_id: str, version: int) -> dict[int, Part]:
    query = select(drafts.c.part, drafts.c.body).filter_by(run_id=run_id, version=version)
    return {number: Part.model_validate_json(body) for number, body in connection.execute(query)}


def save_report(connection: Connection, report: Report) -> Report:
    """Returns the stored one: a version is written once, and a late attempt changes nothing."""
    row = report.model_dump(include={"version", "status", "stop_reason"})
    insert_new(connection, reports, [row | {"run_id": report.id, "body": report.model_dump_json()}])
    return load_report(connection, report.id, report.version) or report


def load_report(connection: Connection, run_id: str, version: int | None = None) -> Report | None:
    """The given version, or the latest."""
    query = select(reports.c.body).where(reports.c.run_id == run_id)
    if version is not None:
        query = query.where(reports.c.version == version)
    body = connection.scalar(query.order_by(reports.c.version.desc()).limit(1))
    report = Report.model_validate_json(body) if body else None
    if report and version is None and _paid_since(connection, report):
        usage = load_usage(connection, run_id, in_flight=True)
        return report.model_copy(update={"usage": usage})
    return report


def _paid_since(connection: Connection, report: Report) -> bool:
    """Calls in flight were counted at their reservations, and consolidation comes afterwards."""
    later = select(calls.c.id).filter_by(run_id=report.id, step="consolidate").limit(1)
    cut_short = report.stop_reason in ("cancelled", "finish_requested")
    return cut_short or connection.scalar(later) is not None
