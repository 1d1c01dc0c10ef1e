"""`watch` and `events`, while the database fails and recovers."""

import asyncio
from contextlib import aclosing

import pytest
from sqlalchemy.exc import OperationalError

from doggedly.client import following
from testkit.lab import PATIENCE_SECONDS
from testkit.pages import QUESTION


def unreachable(*_):
    raise OperationalError("SELECT", {}, OSError("connection refused"))


async def test_watch_tells_of_an_outage_once_and_goes_on_to_the_end(lab, monkeypatch):
    run = await lab.client.start(QUESTION)
    async with asyncio.timeout(PATIENCE_SECONDS), aclosing(lab.client.watch(run.id)) as statuses:
        assert not (await anext(statuses)).notices
        with monkeypatch.context() as outage:
            outage.setattr(following, "load_marker", unreachable)
            [notice] = (await anext(statuses)).notices
        assert "database does not answer" in notice
        await lab.start_worker()
        later = [status async for status in statuses]
    assert not any(notice in status.notices for status in later)
    assert later[-1] == await lab.client.status(run.id)
    assert later[-1].state == "finished"


async def test_events_end_at_an_outage_and_a_reader_takes_up_where_it_was(lab, monkeypatch):
    run_id = await lab.start()
    told = []
    async with asyncio.timeout(PATIENCE_SECONDS):
        with monkeypatch.context() as outage, pytest.raises(OperationalError):
            async for event in lab.client.events(run_id):
                told.append(event)
                outage.setattr(following, "load_marker", unreachable)
        told += [event async for event in lab.client.events(run_id, told[-1].id)]
    last = told[-1].data
    assert last.state == "finished"
    facts = [event.data.id for event in told if event.kind == "fact"]
    assert facts == [f"F{number}" for number in range(1, last.facts + 1)] != []
