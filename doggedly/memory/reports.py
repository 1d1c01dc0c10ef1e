"""Stored reports. A run that is taken up again keeps its earlier ones as versions."""

from sqlalchemy import Connection, select

from doggedly.core.report import Report
from doggedly.memory.database import insert_new
from doggedly.memory.tables import reports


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
    return Report.model_validate_json(body) if body else None
