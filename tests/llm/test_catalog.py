import subprocess
import sys

import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.llm.catalog import check_model, choose_models
from doggedly.settings import Settings
from testkit.standins.server import Response, json_response

SONNET, HAIKU = "claude-sonnet-5-6", "claude-haiku-5-5"
CLAUDE = {"ANTHROPIC_API_KEY": "key"}
OLLAMA = {"OPENAI_BASE_URL": "http://localhost:11434/v1"}


@pytest.fixture
def choose(tmp_path):
    def chosen(variables, requested=None):
        settings = Settings.from_variables({"DOGGEDLY_HOME": str(tmp_path), **variables})
        choice = choose_models(settings, requested)
        return choice and (choice.strong, choice.fast)

    return chosen


@pytest.mark.parametrize(
    ("variables", "requested", "expected"),
    [
        ({}, None, None),
        (CLAUDE, "none", None),
        (CLAUDE | {"LLM_MODEL": "None"}, None, None),
        (CLAUDE, None, (SONNET, HAIKU)),
        (CLAUDE | {"LLM_MODEL": "none"}, "claude-opus-5-6", ("claude-opus-5-6", HAIKU)),
        (CLAUDE | {"LLM_FAST_MODEL": "none"}, None, (SONNET, SONNET)),
        (CLAUDE | OLLAMA, "openai:qwen3:8b", ("openai:qwen3:8b", "openai:qwen3:8b")),
        (CLAUDE | OLLAMA | {"LLM_FAST_MODEL": "openai:a"}, None, (SONNET, "openai:a")),
        ({"ANTHROPIC_BASE_URL": "http://[::1]:80"}, "claude-own", ("claude-own", "claude-own")),
    ],
)
def test_choice(choose, variables, requested, expected):
    assert choose(variables, requested) == expected


@pytest.mark.parametrize(
    ("variables", "requested", "kind", "words"),
    [
        ({}, "gpt-5", "usage", "openai:NAME"),
        ({}, "openai:", "usage", "not a model name"),
        ({}, "claude-a/../b", "usage", "not a model name"),
        (CLAUDE | {"LLM_FAST_MODEL": "haiku"}, None, "usage", "'haiku'"),
        ({}, SONNET, "credentials", "ANTHROPIC_API_KEY"),
        ({}, "openai:gpt-5", "credentials", "OPENAI_API_KEY"),
        ({}, "openrouter:openai/gpt-5-mini", "credentials", "OPENROUTER_API_KEY"),
        (CLAUDE, "claude-sonet-5-6", "usage", f"Did you mean {SONNET}?"),
        ({"OPENAI_BASE_URL": "http://localhost.example/v1"}, "openai:a", "usage", "prices.toml"),
        ({"OPENAI_BASE_URL": "http://localhost:port"}, "openai:a", "usage", "OPENAI_BASE_URL"),
        (OLLAMA | {"LLM_MAX_TOKENS": "9000"}, "openai:a", "usage", "LLM_CONTEXT_TOKENS"),
    ],
)
def test_a_bad_choice_names_the_fix(choose, variables, requested, kind, words):
    with pytest.raises(DoggedlyError) as caught:
        choose(variables, requested)
    assert caught.value.kind == kind
    assert words in str(caught.value)


def test_choosing_imports_no_sdk():
    code = (
        "import sys, doggedly.llm.catalog as c;"
        "c.choose_models(c.Settings.from_variables({'ANTHROPIC_API_KEY': 'key'}));"
        "print({'anthropic', 'openai', 'httpx2'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


async def test_limits_suit_the_model_and_yield_to_settings(model_of):
    def limits(model):
        endpoint = model.endpoint
        return endpoint.max_output_tokens, endpoint.timeout_seconds, endpoint.concurrency

    assert limits(model_of(SONNET)) == (32_000, 300, 64)
    assert limits(model_of("openai:llama3")) == (4096, 1200, 1)
    tuned = model_of("openai:llama3", LLM_MAX_TOKENS="99", LLM_TIMEOUT="7", LLM_CONCURRENCY="3")
    assert limits(tuned) == (99, 7, 3)


@pytest.mark.parametrize("name", [SONNET, "openai:gpt-5-mini", "openrouter:llama3:nitro"])
async def test_a_check_is_free_and_finds_a_wrong_key(server, name):
    await check_model(server.settings(), name)
    server.key = "another"
    with pytest.raises(DoggedlyError, match="_API_KEY") as caught:
        await check_model(server.settings(), name)
    assert caught.value.kind == ErrorKind.CREDENTIALS
    assert {request.method for request in server.requests} == {"GET"}


@pytest.mark.parametrize(
    ("name", "variables", "canned", "kind", "words"),
    [
        ("claude-nope", {}, {}, "unknown_model", "claude-nope"),
        (SONNET, {}, {SONNET: json_response({"lifecycle": "retired"})}, "unknown_model", "retired"),
        ("openai:lama3", {}, {}, "unknown_model", "openai:llama3"),
        ("openai:a", {}, {"/models": json_response({"data": None})}, "unknown_model", "load one"),
        ("openai:a", {}, {"/models": Response(body=b"<html>")}, "unavailable", "OPENAI_BASE_URL"),
        ("openai:a", {"OPENAI_BASE_URL": "http://127.0.0.1:9"}, {}, "unavailable", "127.0.0.1:9"),
    ],
)
async def test_a_failed_check(server, name, variables, canned, kind, words):
    server.canned = canned
    with pytest.raises(DoggedlyError, match=words) as caught:
        await check_model(server.settings(**variables), name)
    assert (caught.value.kind, caught.value.maybe_billed) == (kind, False)


async def test_a_check_notices_a_base_url_without_v1(server):
    with pytest.raises(DoggedlyError, match="OPENAI_BASE_URL"):
        await check_model(server.settings(OPENAI_BASE_URL=server.url), "openai:llama3")


@pytest.mark.parametrize(
    "listing",
    [
        json_response({"data": [{"id": "qwen3:latest"}]}),
        json_response({"data": [{"id": "some.gguf", "owned_by": "llamacpp"}]}),
        json_response([{"id": "qwen3"}]),
        json_response({"error": {"message": "Missing scopes: api.model.read"}}, 403),
        Response(404),
        Response(429),
    ],
)
async def test_a_check_passes_what_may_well_work(server, listing):
    server.canned = {"/models": listing}
    await check_model(server.settings(), "openai:qwen3")
    assert [request.path for request in server.requests] == ["/v1/models"]
