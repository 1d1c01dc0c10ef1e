"""Choosing, opening and checking models. An SDK is imported only when a model is opened."""

from typing import TYPE_CHECKING

from doggedly.core.value import Value
from doggedly.llm.endpoint import Endpoint, find_endpoint
from doggedly.settings import Settings

if TYPE_CHECKING:
    from doggedly.llm.served import ServedModel

DEFAULT_STRONG = "claude-sonnet-5-6"
DEFAULT_FAST = "claude-haiku-5-5"


class ModelChoice(Value):
    """The strong model plans and writes; the fast one analyzes."""

    strong: str
    fast: str


def choose_models(settings: Settings, requested: str | None = None) -> ModelChoice | None:
    """Chooses models and checks names, keys and prices offline. None means extractive mode."""
    default = DEFAULT_STRONG if settings.anthropic_api_key else settings.llm_fast_model
    strong = (requested or "").strip() or settings.llm_model or default
    if strong is None or strong.lower() == "none":
        return None
    endpoint = find_endpoint(settings, strong)
    hosted_claude = endpoint.provider == "anthropic" and not endpoint.local
    fast = settings.llm_fast_model or (DEFAULT_FAST if hosted_claude else strong)
    if fast.lower() == "none":
        fast = strong
    find_endpoint(settings, fast)
    return ModelChoice(strong=strong, fast=fast)


def open_model(endpoint: Endpoint) -> "ServedModel":
    """Opens the model at an endpoint. The caller closes it."""
    if endpoint.provider == "anthropic":
        from doggedly.llm.claude import Claude

        return Claude(endpoint)
    from doggedly.llm.openai_compatible import OpenAICompatible

    return OpenAICompatible(endpoint)


async def check_model(settings: Settings, name: str) -> None:
    """Ask the provider, free of charge, whether it takes the key and serves the model."""
    model = open_model(find_endpoint(settings, name))
    try:
        await model.check()
    finally:
        await model.close()
