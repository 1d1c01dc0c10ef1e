import pytest

from tests.research.conftest import _readers, lab  # noqa: F401 - fixtures
from tests.server.serving import served


@pytest.fixture
async def api(lab):  # noqa: F811
    """An httpx client of the REST API, with a worker behind it."""
    await lab.start_worker()
    async with served(lab) as api:
        yield api
