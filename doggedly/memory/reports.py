"""Stored reports. A run that is taken up again keeps its earlier ones as versions."""

from sqlalchemy import Connection, delete, insert, select

from doggedly.core.report import Report
from doggedly.memory.tables import reports


def save_report(connection: Connection, report: Report) -> None:
    same = (reports.c.run_id == report.id, reports.c.version == report.version)
    connection.execute(delete(reports).where(*same))
    row = report.model_dump(include={"version", "status", "stop_reason"})
    connection.execute(
        insert(reports), row | {"run_id": report.id, "body": report.model_dump_json()}
    )


def load_report(connection: Connection, run_id: str, version: int | None = None) -> Report | None:
    """The given version, or the latest."""
    query = select(reports.c.body).where(reports.c.run_id == run_id)
    if version is not None:
        query = query.where(reports.c.version == version)
    body = connection.scalar(query.order_by(reports.c.version.desc()).limit(1))
    return Report.model_validate_json(body) if body else None
