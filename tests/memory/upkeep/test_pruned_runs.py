"""A real run after pruning: everything that reads it still works."""

from datetime import UTC, datetime

import pytest
from sqlalchemy import update

from doggedly.core.errors import DoggedlyError
from doggedly.store.tables.run_tables import snapshots
from testkit.pages import ANSWER, NARROW_QUERIES, QUESTION
from testkit.standins.researcher import searching


async def test_a_pruned_run_is_audited_exported_continued_and_at_last_deleted(lab, tmp_path):
    client = lab.client
    lab.researcher.first("plan", searching(*NARROW_QUERIES))
    report = await lab.research(budget=0.04)
    assert report.stop_reason == "budget" and report.facts
    id, long_ago = report.id, update(snapshots).values(stored_at=datetime(2000, 1, 1, tzinfo=UTC))

    async def as_seen():
        files = [await client.export(id, format) for format in ("bundle", "html")]
        quotes = [await client.passage(id, fact.id) for fact in report.facts]
        return files, quotes, [event async for event in client.events(id)], await client.spend()

    before = await as_seen()
    await lab.database.transact(lambda connection: connection.execute(long_ago))
    assert (await client.prune("0h")).trimmed_runs == 1
    assert await as_seen() == before and (await client.audit(id)).ok
    assert (await client.memory.export(tmp_path / "home.gz")).reports == 1

    await client.set_budget(id, 1)
    assert (await lab.result(id)).answer == ANSWER
    assert (await lab.result((await client.ask(id, QUESTION)).id)).facts

    with pytest.raises(DoggedlyError, match="like 12h, 90d"):
        await client.prune("90", delete_runs=True)
    assert (await client.prune("0h", delete_runs=True)).deleted_runs == 2
    assert sum(day.cost_usd for day in await client.spend()) == pytest.approx(lab.billed_usd)
    assert await client.memory.search(QUESTION)
    with pytest.raises(DoggedlyError, match="There is no run"):
        await client.audit(id)
