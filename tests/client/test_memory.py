import asyncio
import json

import pytest

from doggedly.cli import main
from doggedly.memory import consolidation
from testkit.pages import ANSWER
from testkit.standins.web import Page

DESIGNED = "The Skerry Barrage was designed by Ingrid Halvorsen."
BORN = "Ingrid Halvorsen was born in Bergen."
REWORDED = "The Skerry tidal barrage can produce 240 megawatts of electric power."


async def test_a_fact_is_merged_then_forgotten_and_the_home_moves(lab, capsys, monkeypatch):
    """One story, because whole runs are slow."""

    async def doggedly(*arguments, code=0):
        capsys.readouterr()
        assert await asyncio.to_thread(main, arguments) == code
        return capsys.readouterr().out

    async def memory(*arguments):
        return json.loads(await doggedly("memory", *arguments, "--json"))

    lab.web.pages = pages = {
        "/output": Page("Skerry barrage output", f"{ANSWER}\n{DESIGNED}"),
        "/engineer": Page("Ingrid Halvorsen", BORN),
    }
    first = await lab.research(
        "How much power does the Skerry Barrage designed by Ingrid Halvorsen produce?",
        model="none",
        sources=[f"{lab.web.url}{path}" for path in pages],
        criteria=["Where was she born?"],
    )
    assert "was designed by | Ingrid" in await doggedly("memory", "show", "Skerry Barrage")

    lab.web.pages = {"/again": Page("Skerry barrage output", REWORDED)}
    lab.researcher.always("consolidate", {"same": [1]})
    second = await lab.research("How much power does the Skerry Barrage produce?", depth="quick")
    assert BORN in [fact.quote for fact in second.facts if fact.recalled]
    [call] = lab.calls("consolidate")
    assert ANSWER in call.user
    assert second.usage.cost_usd == pytest.approx(lab.billed_usd, abs=1e-8)
    [fact] = await memory("search", "megawatts")
    assert fact["claim"] == REWORDED
    assert ANSWER in await doggedly("memory", "show", str(fact["id"]))

    assert len((await memory("forget", str(fact["id"])))["forgotten"]) == 2
    await doggedly("memory", "show", str(fact["id"]), code=1)
    lab.web.pages = pages
    monkeypatch.setattr(consolidation, "found_by", lambda *_: 1 / 0)
    asked = await lab.client.ask(first.id, "What power can the Skerry Barrage produce?")
    third = await lab.result(asked.id)
    assert third.facts
    assert not any("240" in fact.quote for fact in third.facts)
    assert "not consolidated" in " ".join((await lab.client.status(third.id)).notices)
    assert await lab.client.report(first.id) == first

    await memory("export", "home")
    monkeypatch.setenv("DOGGEDLY_DATABASE_URL", "sqlite:///moved.db")
    assert "3 runs, 3 reports" in await doggedly("memory", "import", "home")
    await doggedly("audit", first.id)
    assert (await memory("stats"))["episodes"] == 3
    assert (await memory("forget", first.id))["forgotten"]
    assert (await memory("stats"))["episodes"] == 2
    assert await memory("search", "Halvorsen") == []
    await doggedly("memory", "stats", "--collection", "misspelt", code=1)
