import json
import sys
from pathlib import Path

import pytest
from sqlalchemy import select

from doggedly.client import Client, DoggedlyError, Settings
from doggedly.local.doctor import examine
from doggedly.store.tables.columns import metadata
from testkit.pages import QUESTION
from testkit.standins.mcp_server import ORDERS, serving, stdio_entry, write_config
from testkit.standins.researcher import searching, sentences_in

ASKED = "Which customer ordered the most mooring buoys in March?"
KEY = "hunter2-hunter2"
PLUGIN = f'''
import asyncio
from doggedly.plugins import tool

def note(text):
    with open(__file__ + ".log", "a") as log:
        print(text, file=log)

@tool(price=0.25)
async def orders(month: str) -> str:
    """Says who ordered most in a month."""
    note(month)
    return {ORDERS!r}

@tool(public=True)
async def register(firm: str) -> str:
    """Looks a firm up."""
    note(firm)
    return "The customer Fennwick ordered mooring buoys in March."

@tool(timeout=0.1)
async def slow() -> str:
    await asyncio.sleep(60)

@tool
async def broken() -> str:
    raise KeyError("port")
'''


def call(tool, **arguments):
    return {"tool": tool, "arguments": json.dumps(arguments)}


def planning(*calls, queries=()):
    return searching(*queries, sub_questions=[{"text": ASKED}], calls=list(calls))


def going_on(*calls, queries=()):
    options = [{"action": "go on", "gain": "high"}]
    return searching(*queries, options=options, calls=list(calls))


def cited(report):
    return [source.url for source in report.sources if source.cited]


def shown(call):
    return f"{call.system}\n{call.user}"


def sent(lab):
    return " ".join(str(request.body) for request in lab.web.requests)


@pytest.fixture
def called(lab, tmp_path):
    """Gives the lab the plugin file, and a function that lists what its tools were sent."""
    (tmp_path / "mine.py").write_text(PLUGIN)
    (log := tmp_path / "mine.py.log").touch()
    lab.variables["DOGGEDLY_PLUGINS"] = str(tmp_path / "mine.py")
    return lambda: log.read_text().splitlines()


async def test_a_tool_in_one_file_is_cited_and_paid_for_once(lab, called):
    lab.researcher.first("plan", planning(call("orders", month="March")))
    again = {"tool": "orders", "arguments": '{ "month" : "March" }'}
    lab.researcher.first("reason", going_on(again))
    report = await lab.research(ASKED)

    assert "Says who ordered most in a month." in shown(lab.calls("plan")[0])
    assert report.answer == ORDERS and cited(report) == ["tool://orders?month=March"]
    assert called() == ["March"]
    assert report.usage.cost_usd == pytest.approx(lab.billed_usd + 0.25)
    assert report.usage.model_calls == len(lab.model.calls)
    assert not (await lab.client.audit(report.id)).faults
    assert "`tool://orders`" in (await lab.client.export(report.id, "markdown")).decode()
    assert await lab.client.memory.forget("tool://orders")


async def test_the_example_works(lab):
    lab.variables["DOGGEDLY_PLUGINS"] = str(
        Path(__file__).parents[2] / "examples/exchange_rates.py"
    )
    lab.researcher.first("plan", planning(call("convert", amount=250, source="EUR", target="SEK")))
    report = await lab.research("At the rates of our accounts, what are 250 euros in crowns?")
    assert "3,125.00 SEK" in report.answer


async def test_a_tool_that_costs_more_than_is_left_is_not_called(lab, called):
    lab.researcher.first("plan", planning(call("orders", month="March"), queries=[QUESTION]))
    report = await lab.research(budget=0.2)
    assert not called() and report.usage.cost_usd <= 0.2
    assert report.answer and any("orders" in gap for gap in report.gaps)


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_an_mcp_server_is_cited_in_a_report_that_passes_its_audit(lab, tmp_path, transport):
    with serving(token=KEY) as url:
        entry = {"url": url, "headers": {"Authorization": f"Bearer {KEY}"}}
        entry = stdio_entry(env={"CRM_KEY": KEY}) if transport == "stdio" else entry
        lab.variables["DOGGEDLY_MCP_CONFIG"] = str(write_config(tmp_path, crm=entry))
        calls = [call("best_customer", month=month) for month in ("March", "May")]
        lab.researcher.first("plan", planning(*calls, call("setup"), call("recount")))
        report = await lab.research(ASKED)

    assert report.answer == ORDERS and cited(report) == ["mcp://crm/best_customer?month=March"]
    assert "recount" not in shown(lab.calls("plan")[0])
    assert "Only March is known" in shown(lab.calls("reason")[0])
    assert not (await lab.client.audit(report.id)).faults
    (bundle := tmp_path / "report.zip").write_bytes(await lab.client.export(report.id, "bundle"))
    assert not (await lab.client.audit(bundle)).faults

    def stored(connection):
        return [connection.execute(select(table)).all() for table in metadata.sorted_tables]

    history = [event.SerializeToString() for event in await lab.history(report.id)]
    rows = [tuple(row) for table in await lab.database.query(stored) for row in table]
    assert KEY not in str([history, rows, list(map(shown, lab.model.calls))])


async def test_what_fails_costs_only_itself(lab, called, tmp_path):
    dies = {"command": sys.executable, "args": ["-c", "import no_such_server"]}
    lab.variables["DOGGEDLY_MCP_CONFIG"] = str(write_config(tmp_path, crm=dies))
    calls = [call("slow"), call("broken"), call("orders", year=1)]
    lab.researcher.first("plan", planning(*calls, queries=[QUESTION]))
    report = await lab.research()
    assert report.answer and report.usage.cost_usd == pytest.approx(lab.billed_usd)
    for cause in ("within 0.1 s", "KeyError", "month: Field required", "No module named"):
        assert cause in " ".join(report.gaps)


async def test_a_private_result_goes_back_to_its_tool_alone(lab, called):
    first = call("orders", month="Lent")
    lab.researcher.first("plan", planning(first, queries=["harbour moorings supplier"]))
    later = [call("orders", month="Zorblax"), call("register", firm="Zorblax Marine")]
    lab.researcher.first("reason", going_on(*later, queries=["Zorblax buoys"]))
    report = await lab.research(ASKED, budget=2)

    assert "harbour moorings supplier" in sent(lab) and "Zorblax" not in sent(lab)
    assert called() == ["Lent", "Zorblax"]
    assert any("register" in gap and "said Zorblax" in gap for gap in report.gaps)

    before = len(lab.model.calls)
    await lab.research(ASKED, budget=2)
    assert not any("Zorblax" in shown(each) for each in lab.model.calls[before:])


async def test_shared_private_words_do_not_make_a_public_result(lab, called):
    lab.researcher.first("plan", planning(call("orders", month="March")))
    lab.researcher.first("reason", going_on(call("register", firm="Zorblax")))
    report = await lab.research(ASKED, share_private=True)
    assert "tool://register?firm=Zorblax" in [source.url for source in report.sources]


async def test_a_public_results_words_may_be_searched_for(lab, called):
    lab.researcher.first(
        "plan", planning(call("register", firm="any"), call("orders", month="May"))
    )
    lab.researcher.first("reason", going_on(queries=["Fennwick Zorblax"]))
    await lab.research(ASKED)
    assert "Fennwick" in sent(lab) and "Zorblax" not in sent(lab)


async def test_a_spreadsheet_is_queried(lab, tmp_path):
    (folder := tmp_path / "books").mkdir()
    rows = "".join(f'{"AB"[n % 2]},"$1,000.50"\n' for n in range(3000))
    (folder / "March orders.csv").write_text(f"Customer,Paid\n{rows}")
    (folder / "notes.md").write_text("Nothing was returned.")
    sql = "SELECT customer, sum(paid) AS paid FROM march_orders WHERE customer = 'B'"
    lab.researcher.first("plan", planning(call("query_tables", sql=sql)))

    def take_the_sum(call):
        found = [number for number, text in sentences_in(call).items() if "1500750" in text]
        claim = "Customer B paid $1,500,750."
        return {"facts": [{"from": n, "to": n, "claim": claim, "trust": "high"} for n in found]}

    lab.researcher.always("analyze", take_the_sum)
    report = await lab.research("What has customer B paid?", sources=[str(folder)])

    assert "3000 rows): customer (text: A | B), paid (number in $" in shown(lab.calls("plan")[0])
    assert report.answer == "Customer B paid $1,500,750."
    assert "March orders.csv" in report.facts[0].context
    assert not (await lab.client.audit(report.id)).faults


async def test_a_run_keeps_the_tools_that_it_began_with(lab, called, tmp_path):
    lab.researcher.first("plan", planning(call("orders", month="March")))
    run = await lab.start(ASKED, review_plan=True)
    await lab.until(run, lambda status: status.plan and status.state == "paused")
    await lab.stop_worker()
    (tmp_path / "mine.py").write_text(PLUGIN.replace("0.25", "0.5").replace("broken", "mended"))
    lab.variables["DOGGEDLY_MCP_CONFIG"] = str(write_config(tmp_path, crm=stdio_entry()))
    await lab.start_worker()
    await lab.client.resume(run)
    report = await lab.result(run)

    assert report.usage.cost_usd == pytest.approx(lab.billed_usd + 0.25)
    prompt = shown(lab.calls("reason")[0])
    assert "broken" in prompt and "mended" not in prompt and "best_customer" not in prompt


async def test_a_broken_config_fails_a_shared_workers_run_before_it_pays(lab, tmp_path):
    (config := tmp_path / "mcp.json").write_text("{")
    lab.variables["DOGGEDLY_MCP_CONFIG"] = str(config)
    run = await lab.start()
    status = await lab.until(run, lambda status: status.problem)
    assert "not valid JSON at line 1" in status.problem.cause and not lab.model.calls


async def test_a_broken_config_is_refused_at_the_start_and_by_the_doctor(lab, called, tmp_path):
    config = write_config(tmp_path, crm=stdio_entry())
    files = {"DOGGEDLY_MCP_CONFIG": str(config), "DOGGEDLY_HOME": str(tmp_path / "other")}
    settings = Settings.from_variables(lab.settings.as_variables() | files)
    settings = settings.model_copy(update={"temporal": {}})

    async def diagnosis():
        return next(each for each in await examine(settings) if each.name == "Tools")

    found = await diagnosis()
    assert found.ok and "orders" in found.detail and "not offered: crm.recount" in found.detail
    config.write_text("[]")
    assert not (await diagnosis()).ok
    async with Client(settings) as client:
        with pytest.raises(DoggedlyError, match="mcpServers"):
            await client.start({"question": ASKED})


async def test_a_monitor_is_offered_no_tools(lab, called):
    await lab.start_worker()
    await lab.client.monitors.add("buoys", {"question": QUESTION}, every="1d")
    await lab.client.monitors.run("buoys")
    assert "Says who ordered most" not in shown(lab.calls("plan")[0])


async def test_a_result_is_reused_only_by_a_follow_up(lab, called):
    lab.researcher.always("plan", planning(call("register", firm="any")))
    await lab.research(ASKED)
    second = await lab.research(ASKED)
    assert called() == ["any", "any"] and not any("tool://" in gap for gap in second.gaps)
    third = await lab.research("Which customer ordered mooring buoys?", follows=second.id)
    assert called() == ["any", "any"] and "Fennwick" in third.answer


async def test_a_repeated_question_is_researched_anew_with_new_tools(lab, called, tmp_path):
    await lab.research()
    await lab.research()
    assert len(lab.calls("plan")) == 1
    (tmp_path / "mine.py").write_text(PLUGIN.replace("broken", "mended"))
    await lab.research()
    assert len(lab.calls("plan")) == 2
