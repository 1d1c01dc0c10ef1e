import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.llm.prices import load_prices
from doggedly.settings import Settings
from tests.llm.shapes import prompt


def test_shipped_prices(tmp_path):
    prices = load_prices(Settings(doggedly_home=tmp_path))
    assert (prices.search("tavily"), prices.search("duckduckgo")) == (0.008, 0)
    assert prices.model("claude-haiku-4-5-20251001").input == 1
    assert prices.model("claude-haiku-4") is None


def test_cached_tokens_count_toward_the_long_prompt_tier(tmp_path):
    haiku = load_prices(Settings(doggedly_home=tmp_path)).model("claude-haiku-5-5")
    assert haiku.charge(fresh=50_000, read=50_000, output=0).cost_usd == pytest.approx(0.0055)
    assert haiku.charge(fresh=50_000, read=60_000, output=0).cost_usd == pytest.approx(0.028)


def test_own_prices_replace_rates_but_keep_the_window_and_other_entries(tmp_path):
    own = '[search]\nsearxng = 0.5\n[models."claude-haiku-5-5"]\ninput = 1\noutput = 2'
    (tmp_path / "prices.toml").write_text(own)
    prices = load_prices(Settings(doggedly_home=tmp_path))
    haiku = prices.model("claude-haiku-5-5")
    assert haiku.charge(fresh=0, read=1_000_000, output=1_000_000).cost_usd == 3
    assert haiku.context_tokens == 1_000_000
    assert (prices.search("searxng"), prices.search("tavily")) == (0.5, 0.008)
    assert prices.model("claude-sonnet-5-6").output == 10


async def test_a_loopback_model_is_free_until_it_is_given_a_price(tmp_path, model_of):
    assert model_of("openai:llama3").worst_charge(prompt()).cost_usd == 0
    (tmp_path / "own.toml").write_text('[models."openai:llama3"]\ninput = 0\noutput = 1000')
    priced = model_of("openai:llama3", DOGGEDLY_PRICES=str(tmp_path / "own.toml"))
    assert priced.worst_charge(prompt(max_tokens=500)).cost_usd == 0.5
    assert priced.endpoint.concurrency == 1


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "No such file"),
        (bytes(range(256)), "not text"),
        (b"[models", "not valid TOML"),
        (b"[models.a]\ninput = 1", "models.a.output"),
        (b"[models.a]\ninput = -1\noutput = 1", "models.a.input"),
        (b"[models.a]\ninput = nan\noutput = 1", "models.a.input"),
        (b"[models.a]\ninput = 1\noutput = 1\ncache_reed = 1", "cache_reed"),
        (b"[search]\ntavily = true", "search.tavily"),
    ],
)
def test_a_broken_file(tmp_path, content, words):
    path = tmp_path / "own.toml"
    if content:
        path.write_bytes(content)
    with pytest.raises(DoggedlyError, match=words) as caught:
        load_prices(Settings(doggedly_prices=path))
    assert caught.value.kind == ErrorKind.USAGE
    assert str(path) in caught.value.cause
