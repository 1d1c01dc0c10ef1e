"""Whole runs, exported and audited."""

import asyncio
from pathlib import Path

import pytest
from sqlalchemy import update

from doggedly.cli import main
from doggedly.client import DoggedlyError
from doggedly.store.tables.run_tables import snapshots
from testkit.standins.researcher import searching
from tests.workflows.test_comparison import ATTRIBUTES, QUESTION, THINGS, pages, tabulating


@pytest.mark.parametrize("model", ["none", None])
async def test_a_run_passes_its_audit_until_a_snapshot_is_altered(lab, model, capsysbinary):
    report = await lab.research(model=model)
    audit = await lab.client.audit(report.id)
    assert (audit.faults, audit.statements > 0) == ((), True)
    assert await asyncio.to_thread(main, ["show", report.id, "--format", "bundle"]) == 0
    Path("piped").write_bytes(capsysbinary.readouterr().out)
    assert await lab.client.audit("piped") == audit

    assert report.facts[0].quote in await lab.client.source(report.id, report.facts[0].source_id)
    for unknown in ("S999", "x"):
        with pytest.raises(DoggedlyError, match="no source"):
            await lab.client.source(report.id, unknown)

    with lab.database.write() as connection:
        connection.execute(update(snapshots).values(text=snapshots.c.text + " More."))
    assert report.answer in [fault.text for fault in (await lab.client.audit(report.id)).faults]


@pytest.mark.parametrize("model", ["none", None])
async def test_a_comparison_passes_its_audit(lab, model):
    lab.web.pages = pages()
    lab.researcher.always("plan", searching("Alder", things=THINGS, attributes=ATTRIBUTES))
    lab.researcher.always("analyze", tabulating)
    report = await lab.research(QUESTION, model=model)
    audit = await lab.client.audit(report.id)
    assert (audit.faults, audit.statements >= 18) == ((), True)
    assert (await lab.client.export(report.id, "markdown")).count(b"| unknown ") == 2
