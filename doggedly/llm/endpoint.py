"""From a model's name and the settings to its address, key, price and limits."""

import re
from difflib import get_close_matches
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import Field

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.value import Value
from doggedly.llm.prices import ModelPrice, Prices, load_prices, user_prices_path
from doggedly.settings import Settings

_NAME = re.compile(r"(?:(openai|openrouter):|(?=claude-[\w.:@-]+$))(\S.*)")
_FREE = ModelPrice(input=0, output=0)
_MOST_OUTPUT_TOKENS = 32_000
# Models that do not think are older, and some refuse a limit above 16,384.
_MOST_OUTPUT_TOKENS_WITHOUT_THINKING = 16_000


class Endpoint(Value):
    """Where a model is served. A `local` server is the user's, and taken to be slow and small.

    A call goes beyond `usual_output_tokens` only after thinking has used up an earlier limit.
    """

    name: str
    provider: str
    model_id: str
    base_url: str
    key: str = Field(repr=False)
    loopback: bool
    local: bool
    price: ModelPrice
    context_tokens: int
    may_think: bool
    usual_output_tokens: int
    max_output_tokens: int
    timeout_seconds: float
    concurrency: int

    @property
    def key_variable(self) -> str:
        return f"{self.provider.upper()}_API_KEY"

    @property
    def url_variable(self) -> str:
        return f"{self.provider.upper()}_BASE_URL"

    @property
    def host(self) -> str:
        """The host alone, for messages: a URL can hold a password."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]


def find_endpoint(settings: Settings, name: str, prices: Prices | None = None) -> Endpoint:
    provider, model_id = split_name(name)
    base_url, key = {
        "anthropic": (settings.anthropic_base_url, settings.anthropic_api_key),
        "openai": (settings.openai_base_url, settings.openai_api_key),
        "openrouter": (settings.openrouter_base_url, settings.openrouter_api_key),
    }[provider]
    hostname = _hostname(base_url, provider)
    loopback = _is_loopback(hostname)
    prices = prices or load_prices(settings)
    price = prices.model(name) or (_FREE if loopback else None)
    if price is None:
        raise _no_price(settings, prices, name)
    free = not (price.input or price.output)
    # A model with a known window and a price is hosted, even behind a proxy on loopback.
    local = provider != "openrouter" and (free or (loopback and price.context_tokens is None))
    window = settings.llm_context_tokens or price.context_tokens or (8192 if local else 128_000)
    may_think = price.thinks is not False
    most = _MOST_OUTPUT_TOKENS if may_think else _MOST_OUTPUT_TOKENS_WITHOUT_THINKING
    endpoint = Endpoint(
        name=name,
        provider=provider,
        model_id=model_id,
        base_url=base_url,
        key=key,
        loopback=loopback,
        local=local,
        price=price,
        context_tokens=window,
        may_think=may_think,
        usual_output_tokens=settings.llm_max_tokens or max(1, min(most, window // 4)),
        max_output_tokens=settings.llm_max_tokens or max(1, min(most, window // 2)),
        timeout_seconds=settings.llm_timeout or (1200 if local else 300),
        concurrency=settings.llm_concurrency or (1 if local else 64),
    )
    if not key and (hostname == "api.openai.com" if provider == "openai" else not local):
        raise DoggedlyError(
            ErrorKind.CREDENTIALS,
            f"{name} needs {endpoint.key_variable}, which is not set.",
            "Set it in the environment or in .env, or use --model none.",
        )
    if endpoint.max_output_tokens >= window:
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"LLM_MAX_TOKENS leaves no room for a prompt in the {window:,} tokens of {name}.",
            "Lower it, or set LLM_CONTEXT_TOKENS to the model's real window.",
        )
    return endpoint


def split_name(name: str) -> tuple[str, str]:
    """The provider, and its own id for the model."""
    if name.isprintable() and (match := _NAME.fullmatch(name)):
        return match[1] or "anthropic", match[2]
    raise DoggedlyError(
        ErrorKind.USAGE,
        f"{name!r} is not a model name.",
        "Use claude-… (such as claude-sonnet-5-6), openai:NAME (also for Ollama, vLLM and "
        "llama.cpp), openrouter:NAME or none.",
    )


def _hostname(base_url: str, provider: str) -> str:
    try:
        parts = urlsplit(base_url)
        if parts.hostname and parts.port != 0:
            return parts.hostname
    except ValueError:
        pass
    raise DoggedlyError(
        ErrorKind.USAGE,
        f"{provider.upper()}_BASE_URL has no valid host and port.",
        "Correct it in the environment or in .env.",
    )


def _is_loopback(hostname: str) -> bool:
    try:
        address = ip_address(hostname)
    except ValueError:
        return hostname == "localhost"
    # Servers announce 0.0.0.0, and users copy it.
    return address.is_loopback or address.is_unspecified


def _no_price(settings: Settings, prices: Prices, name: str) -> DoggedlyError:
    similar = get_close_matches(name, prices.models, n=1, cutoff=0.8)
    hint = f"Did you mean {similar[0]}? If not, add" if similar else "Add"
    return DoggedlyError(
        ErrorKind.USAGE,
        f"The model {name} has no known price, so a budget could not hold.",
        f'{hint} [models."{name}"] with input and output in USD a million tokens to '
        f"{user_prices_path(settings)}.",
    )
