"""Puts a plan before the user and waits for a decision, from this terminal or from anywhere."""

import asyncio
import os
import sys
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from doggedly.cli.streams import say
from doggedly.cli.views import awaits_approval, describe_plan, next_step
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.status import Status

if TYPE_CHECKING:
    from doggedly.client import Client

Decision = Callable[[], Awaitable[Status]]


class PlanReview:
    def __init__(self, client: "Client") -> None:
        self._client = client
        interactive = sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()
        self._keyboard = _Keyboard() if interactive else None

    async def hold(self, run: Status) -> None:
        """Returns once this plan no longer waits, or a decision has been sent."""
        say(f"\n{describe_plan(run)}\n")
        if self._keyboard is None:
            say("\n".join([*next_step(run), "Waiting. This costs nothing."]))
            await self._decided_elsewhere(run)
            return
        try:
            if decision := await self._first_decision(self._keyboard, run):
                await decision()
        except EOFError:
            self._keyboard = None
        except DoggedlyError as error:
            if error.kind != ErrorKind.USAGE:
                raise
            say(str(error))

    async def _first_decision(self, keyboard: "_Keyboard", run: Status) -> Decision | None:
        here = asyncio.create_task(self._ask(keyboard, run.id))
        elsewhere = asyncio.create_task(self._decided_elsewhere(run))
        try:
            await asyncio.wait((here, elsewhere), return_when=asyncio.FIRST_COMPLETED)
        finally:
            here.cancel()
            elsewhere.cancel()
        if not elsewhere.done():
            return here.result()
        elsewhere.result()
        say("\nThe run has moved on.")
        return None

    async def _ask(self, keyboard: "_Keyboard", run_id: str) -> Decision:
        while True:
            answer = (await keyboard.ask("[a]pprove, [r]edirect or [c]ancel the run? ")).lower()
            if answer in ("a", "approve", "y", "yes"):
                return partial(self._client.resume, run_id)
            if answer in ("c", "cancel"):
                return partial(self._client.cancel, run_id)
            wants_change = answer in ("r", "redirect", "change")
            if wants_change and (change := await keyboard.ask("What should change? ")):
                return partial(self._client.redirect, run_id, change)

    async def _decided_elsewhere(self, shown: Status) -> None:
        async for run in self._client.watch(shown.id):
            if not awaits_approval(run) or run.plan != shown.plan:
                return


class _Keyboard:
    """Unlike `input()`, this leaves the event loop free, and a question can be withdrawn."""

    def __init__(self) -> None:
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()
        self._reader = threading.Thread(
            target=self._read, args=(asyncio.get_running_loop(),), daemon=True
        )

    async def ask(self, question: str) -> str:
        if self._reader.ident is None:
            self._reader.start()
        say(question, end="")
        if line := await self._lines.get():
            return line.decode(sys.stdin.encoding, errors="replace").strip()
        raise EOFError

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        # Unbuffered, as a daemon thread that holds the lock of sys.stdin aborts Python's exit.
        # A terminal hands over one line a read. RuntimeError means that the loop has closed.
        with suppress(RuntimeError):
            with suppress(OSError):
                while line := os.read(sys.stdin.fileno(), 65536):
                    loop.call_soon_threadsafe(self._lines.put_nowait, line)
            loop.call_soon_threadsafe(self._lines.put_nowait, b"")
