from contextlib import AsyncExitStack

import pytest

from doggedly.llm.catalog import open_model
from doggedly.llm.endpoint import find_endpoint
from doggedly.settings import Settings
from testkit.standins.models import KEY, ModelServer


class Provider(ModelServer):
    """Answers with `reply`, or on any path that ends with a key of `canned`, with that response."""

    def __init__(self):
        super().__init__(lambda call: self.reply)
        self.reply = {"title": "Tides"}
        self.canned = {}

    def handle(self, request):
        for path, response in self.canned.items():
            if request.path.endswith(path):
                return response
        return super().handle(request)

    def settings(self, **variables):
        router = {"OPENROUTER_API_KEY": KEY, "OPENROUTER_BASE_URL": f"{self.url}/v1"}
        return Settings.from_variables(
            {**self.home, **self.variables, **self.openai_variables, **router, **variables}
        )


@pytest.fixture
def server(tmp_path):
    with Provider() as provider:
        provider.home = {"DOGGEDLY_HOME": str(tmp_path)}
        yield provider


@pytest.fixture
async def model_of(server):
    async with AsyncExitStack() as stack:

        def opened(name, **variables):
            model = open_model(find_endpoint(server.settings(**variables), name))
            stack.push_async_callback(model.close)
            return model

        yield opened
