import pytest

from tests.server.serving import served


@pytest.fixture
async def api(lab):
    """An httpx client of the REST API, with a worker behind it."""
    await lab.start_worker()
    async with served(lab) as api:
        yield api
