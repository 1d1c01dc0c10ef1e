"""The MCP server, through the official client."""

import json
import os
import sys

import mcp

from doggedly.server.mcp.app import build_server
from doggedly.store.runs.runs import load_goal
from testkit.pages import ANSWER, QUESTION


async def test_an_assistant_researches_through_the_real_process(lab, tmp_path):
    (allowed := tmp_path / "allowed").mkdir()
    (allowed / "notes.md").write_text(ANSWER)
    limits = {"DOGGEDLY_FOLDERS": str(allowed), "DOGGEDLY_MAX_BUDGET": "2"}
    variables = lab.settings.as_variables() | limits | {"PYTHONPATH": os.environ["PYTHONPATH"]}
    process = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "doggedly", "mcp"], env=variables
    )
    await lab.start_worker()
    heard, progress = [], []

    async def on_progress(done, total, _):
        progress.append((done, total))

    async def call(tool, *, fails=False, **arguments):
        result = await assistant.call_tool(tool, arguments, progress_callback=on_progress)
        heard.append(result.model_dump_json())
        assert result.is_error == fails, result.content
        return result.structured_content or result.content[0].text

    async with mcp.Client(process) as assistant:
        heard.append((await assistant.list_tools()).model_dump_json())
        assert str(allowed) in heard[0]
        asked = {"question": QUESTION, "review_plan": True, "idempotency_key": "one"}
        run = {"run_id": (await call("start_research", **asked))["run_id"]}
        fillers = {"words": 0, "max_sources": 0, "since": "", "criteria": []}
        assert (await call("start_research", **asked, **fillers))["run_id"] == run["run_id"]
        assert "set_plan" in (await call("check_research", **run))["next"]

        for tool, arguments, expected in [
            ("start_research", {"question": "x", "sources": [str(tmp_path)]}, "not in a folder"),
            ("start_research", {"question": "x", "budget": 3}, "ceiling of $2"),
            ("start_research", {"question": "x", "budget_usd": 0.1}, "no argument 'budget_usd'"),
            ("steer_research", run | {"action": "set_budget", "budget": 3}, "ceiling of $2"),
            ("steer_research", run | {"action": "resume", "budget": 2}, "takes no budget"),
            ("get_report", run, "no report yet. Wait for it with check_research."),
            ("check_research", {"run_id": "nothing"}, "list_research"),
        ]:
            assert expected in await call(tool, fails=True, **arguments)

        raised = await call("steer_research", **run, action="set_budget", budget=2)
        assert raised["budget_usd"] == 2
        await call("steer_research", **run, action="set_plan", plan=[QUESTION, "At what cost?"])
        while (ended := await call("check_research", **run))["state"] == "running":
            pass
        assert ended["state"] == "finished"
        assert ended["plan"][1].startswith("2. At what cost?")
        assert f"{ANSWER} [1]" in await call("get_report", **run)
        report = json.loads(await call("get_report", **run, format="json"))
        assert ANSWER in [fact["quote"] for fact in report["facts"]]
        facts = (await call("search_memory", query=QUESTION))["facts"]
        assert ANSWER in [fact["quote"] for fact in facts]

        await call("start_research", question="In my notes?", sources=[str(allowed)])
        assert progress == [(1, 1)]
        follow_up = await call("start_research", question="Seals?", follow_up_to=run["run_id"])
        listed = await call("list_research", limit=1)
        assert (listed["runs"][0]["run_id"], listed["more"]) == (follow_up["run_id"], True)

    goal = await lab.database.query(load_goal, follow_up["run_id"])
    assert goal.follows == run["run_id"]
    keys = [value for name, value in variables.items() if name.endswith("_API_KEY")]
    assert keys
    assert not any(key in "".join(heard) for key in keys)


async def test_a_long_report_comes_in_pages_and_a_crash_tells_nothing(lab, monkeypatch):
    whole = json.dumps([f"Quote {number}" for number in range(3000)], indent=1)

    async def export(run_id, format):
        if run_id == "broken":
            raise RuntimeError("sk-secret")
        return whole.encode()

    monkeypatch.setattr(lab.client, "export", export)
    async with mcp.Client(build_server(lab.client)) as assistant:
        first = await assistant.call_tool("get_report", {"run_id": "long"})
        last = await assistant.call_tool("get_report", {"run_id": "long", "page": 2})
        crash = await assistant.call_tool("get_report", {"run_id": "broken"})

    assert "page=2" in first.content[1].text
    assert [first.content[0].text + part.text for part in last.content] == [whole]
    assert crash.is_error
    assert crash.content[0].text.startswith("internal: Doggedly failed unexpectedly.")
    assert "sk-secret" not in crash.model_dump_json()
