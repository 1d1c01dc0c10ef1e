"""A run keeps its providers, prices and database when another command replaces the worker."""

import asyncio

import pytest

from doggedly.core.errors import ErrorKind
from testkit.lab import PATIENCE_SECONDS
from testkit.pages import ANSWER, PAGES, write_folder
from testkit.standins import models
from testkit.standins.models import ModelServer
from testkit.standins.researcher import Researcher
from testkit.standins.web import WebServer
from testkit.steering import held_run, paused_itself, planned_run, replace_worker, under_review
from tests.workflows.monitor.watching import REVISED, Watch, told


@pytest.fixture
def other():
    with ModelServer(Researcher()) as server:
        yield server


async def test_a_run_keeps_its_prices(lab, tmp_path, monkeypatch):
    usual, prices = dict(lab.variables), tmp_path / "prices.toml"
    monkeypatch.setitem(models.CLAUDE_RATES, "claude-haiku-5-5", (3, 9, 3, 3))
    prices.write_text('[models."claude-haiku-5-5"]\ninput = 3\noutput = 9\n')
    lab.variables["DOGGEDLY_PRICES"] = str(prices)
    run_id = await planned_run(lab, budget=0.2)

    prices.unlink()
    await replace_worker(lab, usual)
    await lab.client.resume(run_id)
    await lab.result(run_id)
    assert lab.calls("analyze")
    assert (await lab.client.status(run_id)).usage.cost_usd == pytest.approx(lab.billed_usd)
    assert lab.billed_usd <= 0.2


@pytest.mark.parametrize("depth", ["standard", "deep"])
@pytest.mark.parametrize("protocol", ["variables", "openai_variables"])
async def test_a_run_waits_for_its_own_provider(lab, other, tmp_path, protocol, depth):
    own = lab.variables = lab.web.variables | getattr(lab.model, protocol)
    run_id = await planned_run(lab, sources=[write_folder(tmp_path / "notes")], depth=depth)

    await replace_worker(lab, own | getattr(other, protocol))
    problem = await paused_itself(lab, run_id)
    assert f"_BASE_URL={lab.model.url}" in problem.fix and "--move" in problem.fix

    await replace_worker(lab, own)
    await lab.client.resume(run_id)
    report = await lab.result(run_id)
    assert (report.answer, report.gaps, other.requests) == (ANSWER, (), [])


async def test_a_run_can_be_moved_on_purpose_and_then_stays(lab, other):
    own = dict(lab.variables)
    run_id = await planned_run(lab)
    await replace_worker(lab, own | other.variables)
    await lab.client.pause(run_id)
    await lab.client.redirect(run_id, "Only the output")
    await lab.client.resume(run_id, move=True)
    await lab.until(run_id, under_review)
    assert len(other.calls) == len(lab.model.calls) == 1

    await replace_worker(lab, own)
    assert other.url in (await paused_itself(lab, run_id)).fix


async def test_a_run_finished_without_its_provider_names_no_address_in_its_report(lab, other):
    run_id = await planned_run(lab)
    await replace_worker(lab, lab.variables | other.variables)
    await paused_itself(lab, run_id)
    await lab.client.finish(run_id)
    report = await lab.result(run_id)
    assert any("ANTHROPIC_BASE_URL" in gap for gap in report.gaps) and other.requests == []
    assert lab.model.url not in report.model_dump_json()


async def test_a_local_model_is_served_by_any_worker_but_never_gets_its_key(lab, other):
    lab.model.key = "no-key"
    local = {"OPENAI_BASE_URL": f"{lab.model.url}/v1", "LLM_MODEL": "openai:llama3"}
    lab.variables = lab.web.variables | local
    run_id = await planned_run(lab)

    await replace_worker(lab, lab.web.variables | other.openai_variables)
    await lab.client.resume(run_id)
    report = await lab.result(run_id)
    assert (report.answer, report.gaps, other.requests) == (ANSWER, (), [])


async def test_a_run_keeps_its_search_provider(lab):
    run_id = await planned_run(lab)
    with WebServer(PAGES) as another:
        await replace_worker(lab, lab.variables | another.variables)
        assert "TAVILY_BASE_URL" in (await paused_itself(lab, run_id)).cause
        assert another.requests == []


async def test_a_monitor_keeps_its_providers_and_misses_nothing_meanwhile(lab, other):
    own, watch = dict(lab.variables), Watch(lab)
    await watch.begin()
    watch.publish(REVISED)

    await replace_worker(lab, own | other.variables | {"LLM_FAST_MODEL": "claude-opus-5-6"})
    check = await watch.check()
    assert (check.state, check.problem.kind) == ("failed", ErrorKind.SETTINGS)
    assert other.requests == []

    await replace_worker(lab, own | {"LLM_FAST_MODEL": "claude-opus-5-6"})
    assert ("revised", ANSWER, REVISED) in told(await watch.check())
    assert "claude-opus-5-6" not in {call.model for call in lab.model.calls}

    await replace_worker(lab, own | other.variables)
    await watch.monitors.resume(watch.name, move=True)
    watch.publish(ANSWER)
    assert (await watch.check()).state == "changed" and other.calls


@pytest.mark.parametrize("depth", ["standard", "deep"])
async def test_a_run_shows_as_paused_while_its_worker_has_another_database(lab, tmp_path, depth):
    own = dict(lab.variables)
    run_id, hold = await held_run(lab, "analyze", depth=depth)
    stopping = asyncio.create_task(
        replace_worker(lab, own | {"DOGGEDLY_DATABASE_URL": f"sqlite:///{tmp_path}/other.db"})
    )
    await asyncio.sleep(0.2)
    hold.release()
    await stopping
    async with asyncio.timeout(PATIENCE_SECONDS):
        while (status := await lab.client.status(run_id)).state != "paused":
            await asyncio.sleep(0.1)
    assert "DOGGEDLY_DATABASE_URL" in status.problem.fix

    await replace_worker(lab, own)
    await lab.until(run_id, lambda run: not run.is_open)
    assert (await lab.result(run_id)).answer == ANSWER
