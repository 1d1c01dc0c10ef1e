"""Stored reports. A run that is taken up again keeps its earlier ones as versions."""

from sqlalchemy import Connection, select

from doggedly.core.report import Report
from doggedly.memory.database import insert_new
from doggedly.memory.ledger import load_spend
from doggedly.memory.statuses import load_usage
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
    report = Report.model_validate_json(body) if body else None
    if report and version is None and report.stop_reason in ("cancelled", "finish_requested"):
        # It was written while calls were in flight, and counted them at their reservations.
        usage = load_usage(connection, run_id, load_spend(connection, run_id, in_flight=True))
        return report.model_copy(update={"usage": usage})
    return report
