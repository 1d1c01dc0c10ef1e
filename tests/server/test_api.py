"""The REST API, against a real worker."""

import asyncio
import json

from testkit.pages import QUESTION
from tests.server.serving import served


async def events_of(api, run_id, **headers):
    async with api.stream("GET", f"/runs/{run_id}/events", headers=headers) as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        blocks = (await stream.aread()).decode().strip().split("\n\n")
    fields = [dict(line.split(": ", 1) for line in block.splitlines()) for block in blocks]
    return [(f["id"], f["event"], json.loads(f["data"])) for f in fields if "event" in f]


async def test_a_run_from_its_question_to_its_quotes(api, lab):
    def start(question=QUESTION):
        return api.post("/runs", json={"question": question}, headers={"Idempotency-Key": "one"})

    first, twin = await asyncio.gather(start(), start())
    run_id = first.json()["id"]
    assert (first.status_code, twin.json()["id"]) == (201, run_id)
    assert (await start("Something else?")).json()["error"]["kind"] == "conflict"
    homeless = await api.post("/runs", json={"question": QUESTION, "sources": ["~no-such-user/x"]})
    assert "does not exist" in homeless.json()["error"]["cause"]
    assert (await api.post("/runs", json={"question": "Why?", "follows": "x"})).status_code == 404

    live = await events_of(api, run_id)
    status = live[-1][2]
    told = [event for event in live if event[1] != "status"]
    assert status["state"] == "finished"
    assert sum(kind == "fact" for _, kind, _ in told) == status["facts"] > 0
    assert sum(kind == "source" for _, kind, _ in told) == status["sources"]
    middle = len(told) // 2
    resumed = await events_of(api, run_id, **{"Last-Event-ID": told[middle][0]})
    assert sorted(str(event[1:]) for event in resumed[:-1]) == sorted(
        str(event[1:]) for event in told[middle + 1 :]
    )
    assert (await start()).json()["id"] == run_id

    fact = (await api.get(f"/runs/{run_id}/report")).json()["facts"][0]
    passage = (await api.get(f"/runs/{run_id}/facts/{fact['id']}")).json()
    source = await api.get(f"/runs/{run_id}/sources/{fact['source_id']}")
    assert passage["before"] + fact["quote"] + passage["after"] == source.text
    page = await api.get(f"/runs/{run_id}/export", params={"format": "html"})
    assert page.headers["content-disposition"].startswith("attachment")
    assert (await api.get(f"/runs/{run_id}/audit")).json()["ok"]
    spend = (await api.get("/spend")).json()["items"]
    assert round(sum(line["cost_usd"] for line in spend), 6) == round(lab.billed_usd, 6)

    found = (await api.get("/memory/search", params={"q": fact["claim"]})).json()["items"]
    assert (await api.get(f"/memory/facts/{found[0]['id']}")).json()["runs"] == [run_id]
    for what, refusal in ((True, 400), ("~no-such-user/x", 404)):
        assert (await api.post("/memory/forget", json={"what": what})).status_code == refusal
    forgotten = await api.post("/memory/forget", json={"what": run_id})
    assert found[0]["id"] in forgotten.json()["fact_ids"]
    assert (await api.get("/memory")).json()["facts"] == 0


async def test_an_edited_plan_is_the_one_that_is_followed(api, lab):
    run_id = (await api.post("/runs", json={"question": QUESTION, "review_plan": True})).json()[
        "id"
    ]
    waiting = await lab.until(run_id, lambda status: status.phase == "awaiting approval")
    plan = [waiting.sub_questions[0].text, "Which refrigerants are being phased out?"]

    backwards = await api.put(f"/runs/{run_id}/plan", json={"plan": [{"text": "x", "after": 1}]})
    assert "earlier one" in backwards.json()["error"]["cause"]
    assert (await api.put(f"/runs/{run_id}/plan", json={"plan": plan})).status_code == 200

    events = await events_of(api, run_id)
    assert [item["text"] for item in events[-1][2]["sub_questions"]][:2] == plan
    assert plan[1] in [data["target"] for _, kind, data in events if kind == "step"]
    assert len(lab.calls("plan")) == 1


async def test_lists_come_in_pages(lab):
    async with served(lab) as api:
        for number in range(3):
            await api.post(
                "/runs", json={"question": f"Über {'100%' if number else 'x'} {number}?"}
            )
            monitor = {"name": f"m{number}", "goal": QUESTION, "every": "1d"}
            assert (await api.post("/monitors", json=monitor)).status_code == 201

        async def pages(path, key, **params):
            page = (await api.get(path, params={"limit": 2, **params})).json()
            rest = (
                await pages(path, key, **params | {"cursor": page["next"]}) if page["next"] else []
            )
            return [[item[key] for item in page["items"]], *rest]

        assert await pages("/runs", "question") == [["Über 100% 2?", "Über 100% 1?"], ["Über x 0?"]]
        assert await pages("/runs", "question", q="% über") == [["Über 100% 2?", "Über 100% 1?"]]
        assert await pages("/runs", "question", state="failed") == [[]]
        assert await pages("/monitors", "name") == [["m0", "m1"], ["m2"]]
        edited = await api.patch("/monitors/m0", json={"every": "2d", "goal": {"budget": 0.5}})
        assert (edited.json()["cadence"], edited.json()["goal"]["budget"]) == ("every 2d", 0.5)
        assert (await api.delete("/monitors/m0")).status_code == 204
        assert (await api.get("/monitors/m0")).status_code == 404
