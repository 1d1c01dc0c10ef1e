"""A scripted stand-in for `doggedly.client`. As a program, it runs the CLI against one."""

import asyncio
import sys
from pathlib import Path
from types import SimpleNamespace

from doggedly.cli import main
from doggedly.core.status import Status
from doggedly.reports import export
from tests.reports.samples import NOON, report

REVIEW = {"state": "paused", "phase": "awaiting approval"}
FINISHED = {"state": "finished", "report_status": "complete"}


def status(**fields):
    defaults = {"id": "heat", "question": "How?", "state": "running", "started_at": NOON}
    return Status(**defaults | {"ui_url": "http://127.0.0.1:9/heat", "budget_usd": 1} | fields)


class FakeClient:
    """Goes through `script`, one state at a time. A phase in `holds` lasts until it is steered."""

    def __init__(self, script=(FINISHED,), holds=()):
        self.script = list(script)
        self.holds = holds
        self.calls = []
        self.stored = report()
        self.error = None

    def as_module(self):
        return SimpleNamespace(Client=lambda: self)

    async def __aenter__(self):
        if self.error:
            raise self.error
        return self

    async def __aexit__(self, *_):
        pass

    async def start(self, goal, *, id=None, on_indexing=None, idempotency_key=None):
        self.calls.append(("start", goal, id))
        for done in range(1, 501) if goal.sources else ():
            on_indexing(done, 500)
        return status()

    async def ask(self, id, question, *, budget=None, idempotency_key=None):
        self.calls.append(("ask", id, question, budget))
        return status()

    async def status(self, id):
        return status(**self.script[0])

    async def runs(self, limit=50, *, search="", state=None, before=None):
        return [status(**fields) for fields in self.script[:limit]]

    async def watch(self, id):
        while True:
            current = self.script[0]
            yield status(**current)
            if len(self.script) == 1:
                return
            if current.get("phase") not in self.holds:
                await asyncio.sleep(0.01)
                self.script = self.script[1:] if self.script[0] is current else self.script
            while self.script[0] is current:
                await asyncio.sleep(0.01)

    async def result(self, id):
        if problem := self.script[0].get("problem"):
            raise problem.as_error()
        return self.stored

    async def report(self, id, version=None):
        self.calls.append(("report", id, version))
        return self.stored

    async def export(self, id, format, version=None):
        return export(self.stored, format, {})

    async def pause(self, id):
        self.calls.append(("pause", id))
        return status(state="paused")

    async def resume(self, id, *, move=False):
        return self._steer("move" if move else "resume", id)

    async def finish(self, id):
        return self._steer("finish", id)

    async def cancel(self, id):
        self.stored = report(status="partial", stop_reason="cancelled")
        self.script = [{"state": "cancelled"}]
        return self._steer("cancel", id)

    async def redirect(self, id, text="", *, ban=(), sources=()):
        return self._steer("redirect", id, text, ban, sources)

    async def set_budget(self, id, usd):
        return self._steer("set_budget", id, usd)

    def _steer(self, *call):
        self.calls.append(call)
        self.script = self.script[1:] or self.script
        return status(**self.script[0])


SCRIPTS = {
    "done": [FINISHED],
    "slow": [{"phase": "acting", "step": "search: [red]frost", "facts": 7}, FINISHED],
    "review": [REVIEW | {"plan": ["Read"]}, REVIEW | {"plan": ["Compare"]}, FINISHED],
    "approved elsewhere": [REVIEW | {"plan": ["Read"]}, FINISHED],
    "same plan": [REVIEW | {"plan": ["Read"]}, REVIEW | {"plan": ["Read"]}, FINISHED],
}

if __name__ == "__main__":
    holds = () if sys.argv[1] == "approved elsewhere" else ("acting", "awaiting approval")
    fake = FakeClient(SCRIPTS[sys.argv[1]], holds)
    sys.modules["doggedly.client"] = fake.as_module()
    code = main(sys.argv[2:])
    Path("calls").write_text(repr([call for call in fake.calls if call[0] != "start"]))
    sys.exit(code)
