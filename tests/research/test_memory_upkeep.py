import asyncio
import json

import pytest

from doggedly.cli import main
from tests.research.pages import ANSWER
from tests.standins.web import Page

DESIGNED = "The Skerry Barrage was designed by Ingrid Halvorsen."
BORN = "Ingrid Halvorsen was born in Bergen."
REWORDED = "The Skerry tidal barrage can produce 240 megawatts of electric power."


async def test_a_rewording_is_merged_by_the_model_and_a_lead_is_followed(lab):
    lab.web.pages = {
        "/output": Page("Skerry barrage output", f"{ANSWER}\n{DESIGNED}"),
        "/engineer": Page("Ingrid Halvorsen", BORN),
    }
    question = "How much power does the Skerry Barrage designed by Ingrid Halvorsen produce?"
    sources = [f"{lab.web.url}{path}" for path in lab.web.pages]
    await lab.research(question, model="none", sources=sources, criteria=["Where was she born?"])
    lab.web.pages = {"/again": Page("Skerry barrage output", REWORDED)}
    lab.researcher.always("consolidate", {"same": [1]})
    report = await lab.research("How much power does the Skerry Barrage produce?", depth="quick")
    assert BORN in [fact.quote for fact in report.facts if fact.recalled]
    [call] = lab.calls("consolidate")
    assert ANSWER in call.user
    assert report.usage.cost_usd == pytest.approx(lab.billed_usd, abs=1e-8)
    found = [fact.claim for fact in await lab.client.memory.search("megawatts")]
    assert found == [REWORDED]


async def test_a_forgotten_fact_does_not_come_back_and_reports_move(lab, capsys, monkeypatch):
    async def memory(*arguments, code=0):
        capsys.readouterr()
        assert await asyncio.to_thread(main, ["memory", *arguments]) == code
        return capsys.readouterr().out

    first = await lab.research(model="none")
    [fact] = [
        each
        for each in json.loads(await memory("search", "megawatts", "--json"))
        if each["quote"] == ANSWER
    ]
    assert first.id in await memory("show", str(fact["id"]))
    assert ANSWER in await memory("show", "Skerry")
    await memory("forget", str(fact["id"]))
    await memory("show", str(fact["id"]), code=1)
    follow_up = await lab.client.ask(first.id, "How many megawatts can it produce?")
    assert "240" not in (await lab.result(follow_up.id)).model_dump_json(
        include={"facts": {"__all__": {"quote"}}, "answer": True}
    )
    assert await lab.client.report(first.id) == first

    await memory("export", "home")
    monkeypatch.setenv("DOGGEDLY_DATABASE_URL", "sqlite:///moved.db")
    assert "2 runs, 2 reports" in await memory("import", "home")
    assert await asyncio.to_thread(main, ["audit", first.id]) == 0
    assert json.loads(await memory("stats", "--json"))["episodes"] == 2
    await memory("forget", follow_up.id)
    assert json.loads(await memory("stats", "--json"))["episodes"] == 1
    await memory("stats", "--collection", "misspelt", code=1)
