"""Each run's binding and prices. They stay out of Temporal's history and out of exports."""

from sqlalchemy import JSON, Column, Connection, ForeignKey, Table, bindparam, delete, select

from doggedly.binding import RunSettings
from doggedly.core.binding import Binding
from doggedly.llm.prices import Prices
from doggedly.memory.database import insert_new
from doggedly.memory.tables import metadata, runs
from doggedly.settings import Settings

bindings = Table(
    "bindings",
    metadata,
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("binding", JSON, nullable=False),
    Column("prices", JSON, nullable=False),
)
_BOUND = (
    select(bindings.c.run_id)
    .select_from(runs.outerjoin(bindings))
    .where(runs.c.id == bindparam("run"))
)


def save_binding(connection: Connection, run_id: str, binding: Binding, prices: Prices) -> None:
    """A run that is bound already stays as it is."""
    row = {
        "run_id": run_id,
        "binding": binding.model_dump(mode="json"),
        "prices": prices.model_dump(mode="json", by_alias=True, exclude_none=True),
    }
    insert_new(connection, bindings, [row])


def unbind(connection: Connection, run_id: str) -> None:
    """The worker that takes the run's next step binds it anew."""
    connection.execute(delete(bindings).filter_by(run_id=run_id))


def rebind(connection: Connection, run_id: str, binding: Binding, prices: Prices) -> None:
    unbind(connection, run_id)
    save_binding(connection, run_id, binding, prices)


def is_bound(connection: Connection, run_id: str) -> bool | None:
    """None if there is no such run."""
    row = connection.execute(_BOUND, {"run": run_id}).first()
    return None if row is None else row.run_id is not None


def load_binding(connection: Connection, run_id: str) -> Binding | None:
    stored = connection.scalar(select(bindings.c.binding).filter_by(run_id=run_id))
    return Binding.model_validate(stored) if stored else None


def load_run_settings(connection: Connection, worker: Settings, run_id: str) -> RunSettings:
    row = connection.execute(select(bindings).filter_by(run_id=run_id)).first()
    if row is None:
        return RunSettings(worker)
    return RunSettings(
        worker, Binding.model_validate(row.binding), Prices.model_validate(row.prices)
    )
