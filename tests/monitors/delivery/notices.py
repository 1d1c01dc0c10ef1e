"""Checks and notices to send, and one attempt at sending."""

import traceback
from datetime import UTC, datetime, timedelta

import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.core.monitors.records import Change, Check, Coverage, Notice, Quoted
from doggedly.monitors.delivery.sender import Sender
from doggedly.settings import Settings

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def quoted(quote, **fields):
    source = {"url": "https://example.com/bridge", "title": "The bridge", "fetched_at": NOON}
    return Quoted(**{"claim": quote, **source, **fields}, quote=quote, confidence=0.5, sha256="0")


def revision(after="The toll is €7.", **fields):
    before = quoted("The toll is €5.", published="2026-01-05", fetched_at=NOON - timedelta(days=1))
    return Change(kind="revised", importance="high", before=before, after=quoted(after, **fields))


def check(*changes, **fields):
    defaults = {
        "id": "run-2",
        "monitor": "tolls",
        "question": "What is the toll?",
        "number": 2,
        "state": "changed",
        "started_at": NOON,
        "coverage": Coverage(checked=4, changed=1),
        "report_id": "run-2",
    }
    return Check(**defaults | fields, changes=changes)


def notice(*checks, id="tolls-2", kind="changes", created_at=NOON):
    checks = checks or (check(revision()),)
    about = {"monitor": "tolls", "question": "What is the toll?"}
    return Notice(id=id, kind=kind, created_at=created_at, checks=checks, **about)


async def send(target, sent=None, **variables):
    sender = Sender(Settings.from_variables({"DOGGEDLY_ALLOW_HOSTS": "127.0.0.1", **variables}))
    try:
        await sender.send(sent or notice(), target)
    finally:
        await sender.close()


async def failure(target, **variables):
    """The error of an attempt, which must not lead to any secret; those all hold "hush"."""
    with pytest.raises(DoggedlyError) as raised:
        await send(target, **variables)
    error = raised.value
    assert error.__cause__ is None and error.__context__ is None
    assert "hush" not in "".join(traceback.format_exception_only(error))
    return error
