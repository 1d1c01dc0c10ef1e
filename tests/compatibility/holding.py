"""Stops the stand-in model in a step, so that a run can be steered at that very moment."""

import asyncio
import threading

from testkit.lab import PATIENCE_SECONDS
from testkit.standins.researcher import sensible


class Hold:
    """The step's next `calls` calls get `reply` only after `release`."""

    def __init__(self, lab, step, reply=sensible, *, calls=1):
        self._reply = reply
        self._arrived, self._released = threading.Barrier(calls + 1), threading.Event()
        lab.researcher.first(step, *[self._answer] * calls)

    async def reached(self):
        await asyncio.to_thread(self._arrived.wait, PATIENCE_SECONDS)

    def release(self):
        self._released.set()

    def _answer(self, call):
        self._arrived.wait(PATIENCE_SECONDS)
        self._released.wait(PATIENCE_SECONDS)
        return self._reply(call) if callable(self._reply) else self._reply
