"""Who goes first on a busy worker: a quick run, then a standard one, then a deep one."""

import asyncio
import heapq
import itertools
import time
from contextvars import ContextVar

from doggedly.core.run.steps import PRIORITIES

current_priority = ContextVar("priority", default=PRIORITIES["standard"])

_HEAD_START_SECONDS = 5


class Turns:
    """A semaphore that favours the `current_priority` by a head start, so that none starves."""

    def __init__(self, at_once: int) -> None:
        self._free = at_once
        self._waiting: list[tuple[float, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()

    async def __aenter__(self) -> None:
        await self.acquire()

    async def __aexit__(self, *_: object) -> None:
        self.release()

    async def acquire(self) -> None:
        if self._free:
            self._free -= 1
            return
        due = time.monotonic() + current_priority.get() * _HEAD_START_SECONDS
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (due, next(self._arrivals), turn))
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            raise

    def release(self) -> None:
        while self._waiting:
            *_, turn = heapq.heappop(self._waiting)
            if not turn.cancelled():
                turn.set_result(None)
                return
        self._free += 1
