"""The `lab` fixture."""

import asyncio

import pytest

from doggedly import worker
from doggedly.readers.parsers import ReaderPool
from testkit.lab import Lab


class _LastingReaders(ReaderPool):
    """Starting parser processes takes longer than a whole run, so the workers share them."""

    async def close(self):
        pass


@pytest.fixture(scope="module")
def _readers():
    readers = _LastingReaders(1)
    yield readers
    asyncio.run(ReaderPool.close(readers))


@pytest.fixture
async def lab(temporal_address, _readers, monkeypatch):
    monkeypatch.setattr(worker, "ReaderPool", lambda _size: _readers)
    async with Lab(temporal_address) as lab:
        yield lab
