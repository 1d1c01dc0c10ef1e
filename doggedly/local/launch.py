"""The slow path of `ensure_stack`: launch a supervisor, or replace the one that is there."""

import secrets
import time
from contextlib import closing, suppress
from dataclasses import replace

import psutil
from sqlalchemy import make_url, select
from sqlalchemy.exc import ArgumentError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.records import SCHEDULE_PREFIX
from doggedly.local import processes
from doggedly.local.binary import provide_temporal
from doggedly.local.environment import fingerprint, inheritance, worker_environment
from doggedly.local.processes import LogFile
from doggedly.local.server import SERVER_START_SECONDS, is_listening, may_have_work, open_work
from doggedly.local.state import StackFolder, State, holding
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.store.tables.monitor_tables import monitors
from doggedly.store.tables.run_tables import runs

WORKER_MODULE = "doggedly.worker"
PREFERRED_PORT, PREFERRED_UI_PORT = 7233, 8233


def bring_up(folder: StackFolder, settings: Settings, *, adopt_settings: bool) -> State:
    """Starts or replaces the supervisor if need be. The caller holds the folder's change lock."""
    log = LogFile(settings.log_folder, "supervisor")
    if state := folder.supervised_state():
        if adopt_settings:
            environment = _environment(folder, settings, adopt_settings=True)
            if state.worker_problem or state.fingerprint != fingerprint(environment, state.salt):
                state = None
        # One that is shutting down never becomes ready.
        if state and state.fingerprint and (state := _await_ready(folder, log)):
            return state
    # A second try, in case the first supervisor is killed while it starts.
    for _ in range(2):
        if state := _replace(folder, settings, _environment(folder, settings, adopt_settings), log):
            return state
        if problem := folder.read().server_problem:
            raise _server_error(folder, settings, problem)
    raise DoggedlyError(
        ErrorKind.INTERNAL,
        f"The embedded stack stopped while it was starting: {log.last_line() or 'it was killed'}",
        f"See {log.path}.",
    )


def _replace(
    folder: StackFolder, settings: Settings, environment: dict[str, str], log: LogFile
) -> State | None:
    """Launches a supervisor, unless its worker's database would lack the open work."""
    wanted, running = Settings.from_variables(environment), _running_environment(folder)
    old = _database_name(Settings.from_variables(running)) if running else folder.read().database
    is_change, could_ask = old not in ("", _database_name(wanted)), _server_is_up(folder)
    if is_change and could_ask:
        _require_open_work_in(wanted, folder.read().ui_port, old, patience=2)
    _launch(folder, settings, environment, log)
    state = _await_ready(folder, log)
    if state and is_change and not could_ask:
        try:
            _require_open_work_in(wanted, state.ui_port, old, patience=0)
        except DoggedlyError:
            processes.dismiss(processes.find(folder, "supervisor"))
            folder.write(replace(folder.read(), database=old))
            raise
    return state


def _environment(folder: StackFolder, settings: Settings, adopt_settings: bool) -> dict[str, str]:
    new, old = worker_environment(settings), _running_environment(folder)
    if old and not adopt_settings:
        return old
    inherited = inheritance(old, new)
    if inherited and _may_have_open_runs(folder):
        return new | inherited
    return new


def _running_environment(folder: StackFolder) -> dict[str, str]:
    """The keys in use exist only in the memory of this stack's supervisor and worker."""
    worker_pid = folder.read().worker_pid
    workers = [each for each in processes.find(folder, "worker") if each.pid == worker_pid]
    for process in (*processes.find(folder, "supervisor"), *workers):
        with suppress(psutil.Error):
            return process.environ()
    return {}


def _may_have_open_runs(folder: StackFolder) -> bool:
    return not _server_is_up(folder) or may_have_work(folder.read().ui_port)


def _server_is_up(folder: StackFolder) -> bool:
    return folder.read().server_pid in {each.pid for each in processes.find(folder, "server")}


def _launch(
    folder: StackFolder, settings: Settings, environment: dict[str, str], log: LogFile
) -> None:
    binary = provide_temporal(settings)
    processes.end(processes.find(folder, "supervisor"), "supervisor")
    old = folder.read()
    salt = old.salt or secrets.token_hex(16)
    state = State(
        binary=str(binary),
        worker_module=WORKER_MODULE,
        log_folder=str(settings.log_folder),
        idle_seconds=settings.doggedly_idle_seconds,
        salt=salt,
        fingerprint=fingerprint(environment, salt),
        database=_database_name(Settings.from_variables(environment)),
        port=old.port or PREFERRED_PORT,
        ui_port=old.ui_port or PREFERRED_UI_PORT,
        server_pid=old.server_pid,
    )
    # The supervisor retires every worker but the one on record.
    same_worker = state.fingerprint == old.fingerprint
    folder.write(replace(state, worker_pid=old.worker_pid) if same_worker else state)
    with holding(folder.supervisor_lock, wait_seconds=30) as lock:
        command = processes.python_command(folder, "supervisor", "doggedly.local.supervisor")
        processes.spawn([*command, str(lock)], folder, environment, log, lock).wait()


def _await_ready(folder: StackFolder, log: LogFile) -> State | None:
    """None once the supervisor is gone."""
    deadline = time.monotonic() + SERVER_START_SECONDS + 30
    while state := folder.supervised_state():
        if state.ready and is_listening(state.port):
            return state
        if time.monotonic() > deadline:
            raise DoggedlyError(
                ErrorKind.UNAVAILABLE,
                "The embedded stack does not respond.",
                f"Run `doggedly down`, then try again. Its logs are in {log.path.parent}.",
            )
        time.sleep(0.01)
    return None


def _server_error(folder: StackFolder, settings: Settings, problem: str) -> DoggedlyError:
    if "not a database" in problem or "malformed" in problem:
        fix = f"Move {folder.database} away. Runs in progress are lost; reports are kept."
    else:
        log = LogFile(settings.log_folder, "server")
        fix = (
            f"Check that {folder.read().binary} is the Temporal CLI, 1.7 or newer; see {log.path}."
        )
    reason = problem.removeprefix("Error: ").rstrip(".")
    return DoggedlyError(
        ErrorKind.UNAVAILABLE, f"The Temporal server does not start: {reason}.", fix
    )


def _database_name(settings: Settings) -> str:
    """Its URL without any secret."""
    try:
        return make_url(settings.database_url).set(query={}).render_as_string(hide_password=True)
    except (ArgumentError, ValueError):
        return ""


def _require_open_work_in(settings: Settings, ui_port: int, old_name: str, patience: float) -> None:
    """Raises if the settings' database has none of the open runs and active monitors.

    It goes by content, so that a database can be restored elsewhere with runs in flight.
    `patience` is in seconds: Temporal lists a run as open for a moment after its end.
    """
    deadline = time.monotonic() + patience
    while stranded := _stranded_work(settings, ui_port):
        if time.monotonic() >= deadline:
            more = f" and {len(stranded) - 1} more" if len(stranded) > 1 else ""
            raise DoggedlyError(
                ErrorKind.SETTINGS,
                f"This home's worker needs the database {old_name} for {stranded[0]}{more}, "
                f"so it cannot change to {_database_name(settings)}.",
                "Give this command another DOGGEDLY_HOME. Or, with the old DOGGEDLY_DATABASE_URL, "
                "end the open runs and pause the monitors.",
            )
        time.sleep(0.2)


def _stranded_work(settings: Settings, ui_port: int) -> list[str]:
    run_ids, schedules = open_work(ui_port)
    names = [id.removeprefix(SCHEDULE_PREFIX) for id in schedules if id.startswith(SCHEDULE_PREFIX)]
    if not (run_ids or names):
        return []
    with closing(Database(settings.database_url)) as database, database.read() as connection:
        run = connection.scalar(select(runs.c.id).where(runs.c.id.in_(run_ids)))
        monitor = connection.scalar(select(monitors.c.name).where(monitors.c.name.in_(names)))
    if run or monitor:
        return []
    return [*(f"the run {id}" for id in run_ids), *(f"the monitor {name}" for name in names)]
