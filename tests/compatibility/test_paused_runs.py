"""Runs that were paused under a release, with Temporal's own file, finish under today's code."""

import os
from pathlib import Path

import pytest

from testkit.lab import Lab
from testkit.pages import ANSWER
from testkit.temporal_server import temporal_server
from tests.compatibility import gauges, releases
from tests.compatibility.fixed_web import at_fixed_address
from tests.compatibility.releases import as_released


@pytest.fixture(params=releases.archives("paused"))
def expected(request):
    return releases.unpack(request.param, Path(os.environ["DOGGEDLY_HOME"]))


@pytest.fixture
async def lab(expected, temporal_binary):
    database = Path(os.environ["DOGGEDLY_HOME"], "stack/temporal.db")
    with temporal_server(temporal_binary, database) as address:
        async with Lab(address) as lab, at_fixed_address(lab.web):
            await lab.database.transact(releases.readdress, expected, lab)
            await lab.start_worker()
            yield lab


async def resumed(lab, expected, run_id):
    """Its report, which must cite pages from before the pause without having read them again."""
    paused = expected["statuses"][run_id]
    assert as_released(await lab.client.status(run_id), paused) == paused
    # A query replays the history, and so fails at once where a resumed run would only hang.
    assert (await lab.temporal.get_workflow_handle(run_id).query("status"))["state"] == "paused"
    await lab.client.resume(run_id)
    report = await lab.result(run_id)

    assert (report.status, report.gaps) == ("complete", ())
    assert report.answer_fact_ids and (await lab.client.audit(run_id)).ok
    assert not lab.calls("plan") and not set(lab.web.fetches) & set(expected["fetched"])
    assert report.usage.cost_usd == pytest.approx(paused["usage"]["cost_usd"] + lab.billed_usd)
    return report


async def test_a_standard_run_resumes_and_finishes(lab, expected):
    report = await resumed(lab, expected, "standard")
    assert report.answer == ANSWER
    assert lab.web.searches[0] == "regional taxes" and "/cost" in lab.web.fetches


async def test_a_deep_run_resumes_with_its_researchers_and_finishes(lab, expected):
    lab.web.pages = dict(gauges.PAGES)
    lab.researcher.always("reason", gauges.on_own_gauge)
    report = await resumed(lab, expected, "deep")
    assert {fact.quote for fact in report.facts} == {
        page.text.splitlines()[0] for page in gauges.PAGES.values()
    }
