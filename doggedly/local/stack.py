"""Start, find and stop the embedded stack of one home. Everything here blocks.

Every command passes through here, so a stack that is already up costs only a few small reads.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.local import processes
from doggedly.local.environment import fingerprint, worker_environment
from doggedly.local.launch import bring_up
from doggedly.local.server import LOOPBACK, is_listening
from doggedly.local.state import StackFolder, State, holding
from doggedly.settings import Settings

# The command in front may be downloading the server.
_TURN_SECONDS = 900


class Stack(NamedTuple):
    address: str
    ui_url: str


def ensure_stack(settings: Settings, *, adopt_settings: bool) -> Stack:
    """Returns once the server is up. The worker may still be starting.

    Commands that start or resume work pass `adopt_settings`, which replaces a worker whose keys,
    settings or code differ from the caller's. Without it a running stack is left as it is.
    """
    folder = _folder(settings)
    with _explaining_os_errors():
        settings.doggedly_home.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.path.mkdir(mode=0o700, exist_ok=True)
        folder.note_use()
        state = _ready_state(folder)
        if state is None or (adopt_settings and not _suits(state, settings)):
            with holding(folder.change_lock, _TURN_SECONDS):
                state = bring_up(folder, settings, adopt_settings=adopt_settings)
                folder.note_use()
    return _stack(state)


def running_stack(settings: Settings) -> Stack | None:
    """Starts nothing, and does not count as use."""
    state = _ready_state(_folder(settings))
    return _stack(state) if state else None


def stop_stack(settings: Settings) -> bool:
    """Stops the stack, and says whether anything ran. Open runs go on when it next starts."""
    folder = _folder(settings)
    turn = holding(folder.change_lock, _TURN_SECONDS) if folder.path.is_dir() else nullcontext()
    with _explaining_os_errors(), turn:
        folder.forget_use()
        supervisors = processes.find(folder, "supervisor")
        processes.dismiss(supervisors)
        stopped = bool(supervisors)
        # The supervisor first, or it would restart the others; a worker needs its server to drain.
        for role in ("supervisor", "worker", "server"):
            found = processes.find(folder, role)
            processes.end(found, role)
            stopped = stopped or bool(found)
    return stopped


def stopped_by_user(settings: Settings) -> bool:
    """Whether `stop_stack` came after the last `ensure_stack`."""
    return _folder(settings).seconds_unused() == float("inf")


def worker_problem(settings: Settings) -> str | None:
    """The last line that the worker wrote, if it has died twice in a row and not recovered."""
    state = _folder(settings).supervised_state()
    return (state.worker_problem or None) if state else None


def _folder(settings: Settings) -> StackFolder:
    if os.name != "posix":
        raise DoggedlyError(
            ErrorKind.USAGE,
            "The embedded stack runs only on Linux and macOS.",
            "Use WSL, or set TEMPORAL_ADDRESS to a server of your own and run `doggedly worker`.",
        )
    return StackFolder(settings.doggedly_home / "stack")


def _ready_state(folder: StackFolder) -> State | None:
    state = folder.supervised_state()
    # The supervisor takes a moment to notice that the server has died.
    return state if state and state.ready and is_listening(state.port) else None


def _suits(state: State, settings: Settings) -> bool:
    wanted = fingerprint(worker_environment(settings), state.salt)
    return state.fingerprint == wanted and not state.worker_problem


def _stack(state: State) -> Stack:
    return Stack(state.address, f"http://{LOOPBACK}:{state.ui_port}")


@contextmanager
def _explaining_os_errors() -> Iterator[None]:
    try:
        yield
    except TimeoutError as error:
        raise DoggedlyError(
            ErrorKind.UNAVAILABLE,
            f"Cannot get at the embedded stack: {error}.",
            "End any other doggedly command that is stuck or suspended, then try again.",
        ) from error
    except OSError as error:
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"Cannot use {error.filename or 'the home folder'}: {error.strerror}.",
            "Check that DOGGEDLY_HOME and LOG_DIR are writable folders on a local disk with room.",
        ) from error
