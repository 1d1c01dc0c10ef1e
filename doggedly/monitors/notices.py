"""A monitor's outbox. A notice is stored with the check that causes it, so none can be lost."""

from collections import defaultdict
from datetime import UTC, datetime

from sqlalchemy import Connection, Select, select, update

from doggedly.core.monitors.change_report import (
    FAILURES_BEFORE_TELLING,
    failures_to_tell,
    next_digest,
    worth_telling,
)
from doggedly.core.monitors.records import Check, Delivery, MonitorConfig, Notice, Target
from doggedly.core.monitors.steps import PendingDelivery
from doggedly.monitors.monitors import load_checks
from doggedly.store.database import insert_new
from doggedly.store.tables.monitor_tables import deliveries, monitors, notices

_UNSENT = deliveries.c.state.in_(["waiting", "retrying"])


def post(connection: Connection, config: MonitorConfig, check: Check, now: datetime) -> None:
    """Stores a notice of whatever this check gives the user to know."""

    def notice(id: str, kind: str, at: datetime, *checks: Check) -> Notice:
        fields = {"monitor": config.name, "question": check.question, "checks": checks}
        return Notice.model_validate({"id": id, "kind": kind, "created_at": at, **fields})

    if not config.targets:
        return
    if changes := worth_telling(check, config.threshold):
        told = check.model_copy(update={"changes": changes})
        if config.digest:
            # With the time, or after a change of zone it could name a digest that has gone out.
            due = next_digest(config, now).astimezone(UTC)
            id = f"{config.name}-{config.key}-{due:%Y-%m-%d-%H%M}"
            _put(connection, config, notice(id, "digest", due, told))
        else:
            _put(connection, config, notice(check.id, "changes", now, told))
    if failed := failures_to_tell(load_checks(connection, config.key, FAILURES_BEFORE_TELLING + 1)):
        bare = (each.model_copy(update={"changes": ()}) for each in failed)
        _put(connection, config, notice(f"{check.id}-failing", "failing", now, *bare))


def pending_deliveries(connection: Connection, monitor: str) -> list[PendingDelivery]:
    targets = defaultdict(list)
    for row in connection.execute(_deliveries(monitor).where(_UNSENT)):
        targets[row.notice_id, row.due_at].append(row.number)
    return [
        PendingDelivery(notice_id=id, due_at=at, targets=tuple(to))
        for (id, at), to in targets.items()
    ]


def load_unsent(
    connection: Connection, notice_id: str, number: int
) -> tuple[Notice, Target | None] | None:
    """Loads a notice that is still to be sent, with its target if the monitor still has that."""
    query = select(notices.c.body, deliveries.c.target, monitors.c.terms)
    query = query.select_from(deliveries.join(notices).join(monitors))
    this = (deliveries.c.notice_id == notice_id, deliveries.c.number == number)
    row = connection.execute(query.where(*this, _UNSENT)).first()
    if row is None:
        return None
    meant = Target.model_validate(row.target)
    same = (
        target
        for target in MonitorConfig.model_validate(row.terms).targets
        if (target.kind, target.address) == (meant.kind, meant.address)
    )
    return Notice.model_validate_json(row.body), next(same, None)


def note_attempt(
    connection: Connection, notice_id: str, number: int, state: str, cause: str = ""
) -> None:
    this = update(deliveries).filter_by(notice_id=notice_id, number=number).where(_UNSENT)
    connection.execute(this.values(state=state, cause=cause))


def load_deliveries(connection: Connection, key: str, limit: int) -> list[Delivery]:
    """Loads a monitor's deliveries, the newest first."""
    rows = connection.execute(_deliveries(key).limit(limit))
    return [
        Delivery.model_validate({**row._mapping, "target": str(Target.model_validate(row.target))})
        for row in rows
    ]


def _deliveries(monitor: str) -> Select[*tuple[object, ...]]:
    query = select(deliveries, notices.c.due_at).join(notices).where(notices.c.monitor == monitor)
    return query.order_by(notices.c.due_at.desc(), deliveries.c.number)


def _put(connection: Connection, config: MonitorConfig, notice: Notice) -> None:
    """A digest that is there already takes the checks of this one."""
    if body := connection.scalar(select(notices.c.body).filter_by(id=notice.id)):
        checks = (*Notice.model_validate_json(body).checks, *notice.checks)
        body = notice.model_copy(update={"checks": checks}).model_dump_json()
        connection.execute(update(notices).filter_by(id=notice.id).values(body=body))
    else:
        row = {"id": notice.id, "monitor": config.key, "due_at": notice.created_at}
        insert_new(connection, notices, [row | {"body": notice.model_dump_json()}])
    stored = select(deliveries.c.target).filter_by(notice_id=notice.id)
    addressed = [(each["kind"], each["address"]) for each in connection.scalars(stored)]
    new = (target for target in config.targets if (target.kind, target.address) not in addressed)
    rows = [
        {
            "notice_id": notice.id,
            "number": number,
            "target": target.model_dump(exclude={"secret"}),
            "state": "waiting",
        }
        for number, target in enumerate(new, len(addressed) + 1)
    ]
    insert_new(connection, deliveries, rows)
