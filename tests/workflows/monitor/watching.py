"""One monitor in a lab, for tests of its checks."""

import asyncio
import secrets

from testkit.lab import PATIENCE_SECONDS
from testkit.pages import ANSWER, ASIDE, QUESTION
from testkit.standins.web import Page

REVISED = ANSWER.replace("240", "310")


class Watch:
    """Every lab shares the Temporal server, so the name is new."""

    def __init__(self, lab):
        self.lab, self.monitors, self.name = lab, lab.client.monitors, f"m-{secrets.token_hex(4)}"

    async def begin(self, goal=(), **options):
        """Adds the monitor and returns its baseline."""
        await self.lab.start_worker()
        goal = {"question": QUESTION, "no_memory": True, **dict(goal)}
        await self.monitors.add(self.name, goal, **{"every": "1d", **options})
        return await self.check()

    async def check(self):
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await self.monitors.run(self.name)

    def publish(self, sentence):
        self.lab.web.pages["/output"] = Page("Skerry barrage output", f"{sentence}\n{ASIDE}")


def told(check):
    return [
        (change.kind, change.before and change.before.quote, change.after and change.after.quote)
        for change in check.changes
    ]


async def eventually(condition):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not await condition():
            await asyncio.sleep(0.05)
