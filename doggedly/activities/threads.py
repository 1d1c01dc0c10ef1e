"""The threads in which a worker's steps compute."""

import asyncio
import socket
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from doggedly.core.turns import Turns

T = TypeVar("T")

_THREADS = 32
_AT_ONCE = 2
_TURN_SECONDS = 0.5


class TurnTakingThreads(ThreadPoolExecutor):
    """The event loop's default executor.

    Only one thread runs Python at a time, so each busy one slows the loop and every step on it.
    A job that outlasts its turn goes on, but no longer keeps the next one waiting.
    """

    def __init__(self) -> None:
        super().__init__(_THREADS)
        self._turns = Turns(_AT_ONCE)

    def submit(self, job: Callable[..., T], /, *args: Any, **options: Any) -> Future[T]:
        start = partial(super().submit, job, *args, **options)
        if job is socket.getaddrinfo:
            return start()  # it only waits
        return asyncio.run_coroutine_threadsafe(self._in_turn(start), asyncio.get_running_loop())

    async def _in_turn(self, start: Callable[[], Future[T]]) -> T:
        async with self._turns:
            result = asyncio.wrap_future(start())
            try:
                await asyncio.wait([result], timeout=_TURN_SECONDS)
            except asyncio.CancelledError:
                result.cancel()
                raise
        return await result
