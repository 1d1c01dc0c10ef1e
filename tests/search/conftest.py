import httpx
import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.core.scope import Scope
from doggedly.search.backend import SearchContext, SearchQuery
from doggedly.search.registry import backend_named
from doggedly.settings import Settings
from testkit.standins.web import Page, WebServer


@pytest.fixture
def web():
    pages = {
        "/otters": Page("Sea otters", "Sea otters eat urchins."),
        "/kelp": Page("Kelp", "Urchins graze on kelp."),
    }
    with WebServer(pages) as server:
        yield server


@pytest.fixture
async def http():
    async with httpx.AsyncClient(verify=False) as client:  # no TLS here, so load no certificates
        yield client


@pytest.fixture
def search(web, http):
    """Takes a backend or its name; keyword arguments in capitals override settings."""

    async def run(backend, text="otters urchins", limit=5, exclude=(), scope=None, **variables):
        settings = Settings.from_variables(web.variables | variables)
        if isinstance(backend, str):
            backend = backend_named(settings, backend)
        query = SearchQuery(text, limit, Scope(exclude_domains=exclude, **(scope or {})))
        return await backend.search(query, SearchContext(settings, http))

    return run


@pytest.fixture
def failure(search):
    async def run(*args, **options):
        with pytest.raises(DoggedlyError) as caught:
            await search(*args, **options)
        return caught.value

    return run
