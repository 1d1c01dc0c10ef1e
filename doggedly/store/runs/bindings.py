"""Each run's binding and prices. They stay out of Temporal's history and out of exports."""

from sqlalchemy import Connection, bindparam, delete, select, update

from doggedly.binding import RunSettings
from doggedly.core.binding import Binding, BoundTools
from doggedly.llm.prices import Prices
from doggedly.settings import Settings
from doggedly.store.database import insert_new
from doggedly.store.locks import lock_run
from doggedly.store.tables.run_tables import bindings, runs

_BOUND = (
    select(bindings.c.run_id)
    .select_from(runs.outerjoin(bindings))
    .where(runs.c.id == bindparam("run"))
)


def save_binding(connection: Connection, run_id: str, binding: Binding, prices: Prices) -> None:
    """Binds a run, unless it is bound already."""
    row = {
        "run_id": run_id,
        "binding": binding.model_dump(mode="json"),
        "prices": prices.model_dump(mode="json", by_alias=True, exclude_none=True),
    }
    insert_new(connection, bindings, [row])


def bind_tools(connection: Connection, run_id: str, tools: BoundTools) -> BoundTools:
    """Adds the tools to a run's binding. Returns those that were added first."""
    lock_run(connection, run_id)
    if binding := load_binding(connection, run_id):
        if binding.tools is not None:
            return binding.tools
        stored = binding.model_copy(update={"tools": tools}).model_dump(mode="json")
        connection.execute(update(bindings).filter_by(run_id=run_id).values(binding=stored))
    return tools


def unbind(connection: Connection, run_id: str) -> None:
    """Drops a run's binding. The worker that takes its next step binds it anew."""
    connection.execute(delete(bindings).filter_by(run_id=run_id))


def rebind(connection: Connection, run_id: str, binding: Binding, prices: Prices) -> None:
    unbind(connection, run_id)
    save_binding(connection, run_id, binding, prices)


def is_bound(connection: Connection, run_id: str) -> bool | None:
    """Whether the run has a binding. None if there is no such run."""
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
