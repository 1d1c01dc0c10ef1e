"""Binds a run to the settings that it starts with, and holds any later worker to them.

One worker serves many runs, and any command may replace it with one that has other settings.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from doggedly.core.binding import Binding, Provider
from doggedly.core.errors import NEEDS_THE_USER, DoggedlyError, ErrorKind
from doggedly.core.spec import RunSpec
from doggedly.core.urls import without_login
from doggedly.llm.catalog import ModelChoice
from doggedly.llm.endpoint import find_endpoint
from doggedly.llm.prices import Prices, load_prices
from doggedly.settings import Settings

# The service behind every backend that is not built in.
PLUGINS = "plugins"
# The service behind the tools of every MCP server.
MCP = "mcp"
_FILES = (PLUGINS, MCP)
# Each service's name, and the setting that says where it is.
_ADDRESSES = {
    **{n.removesuffix("_base_url"): n for n in Settings.model_fields if n.endswith("_base_url")},
    "searxng": "searxng_url",
    PLUGINS: "doggedly_plugins",
    MCP: "doggedly_mcp_config",
}
_MODEL_LIMITS = ("llm_max_tokens", "llm_context_tokens", "llm_timeout")
_OF_SETTINGS = (*NEEDS_THE_USER, ErrorKind.UNAVAILABLE, ErrorKind.TOO_LARGE)


def bind(settings: Settings, models: ModelChoice | None) -> Binding:
    """Raises if these settings cannot serve the models."""
    endpoints = [find_endpoint(settings, m) for m in (models.strong, models.fast)] if models else []
    providers = {service: _provider(settings, service) for service in _ADDRESSES}
    prices = settings.doggedly_prices
    return Binding(
        strong_model=models.strong if models else None,
        fast_model=models.fast if models else None,
        model_seconds=endpoints[0].timeout_seconds if endpoints else 0,
        providers={service: provider for service, provider in providers.items() if provider},
        settings={
            **{name: getattr(settings, name) for name in _MODEL_LIMITS},
            "doggedly_embeddings": settings.embeddings,
            "doggedly_prices": str(prices) if prices else None,
        },
    )


def bind_models_of(settings: Settings, spec: RunSpec) -> Binding:
    """Binds a run under way, whose models stay the same wherever they are served."""
    strong, fast = spec.strong_model, spec.fast_model
    return bind(settings, ModelChoice(strong=strong, fast=fast or strong) if strong else None)


def prices_for(settings: Settings, binding: Binding) -> Prices:
    """Today's prices, from the binding's price file, less the models that the run cannot call."""
    prices = RunSettings(settings, binding).prices
    used = {name: prices.model(name or "") for name in (binding.strong_model, binding.fast_model)}
    embedders = {name: price for name, price in prices.models.items() if name.startswith("voyage")}
    models = {name: price for name, price in used.items() if name and price}
    return prices.model_copy(update={"models": models | embedders})


class RunSettings:
    """A worker's settings and prices as one run must see them. An unbound run takes the worker's.

    A key is the worker's own, so that it can be replaced, but goes only to the worker's address.
    """

    def __init__(
        self, worker: Settings, binding: Binding | None = None, prices: Prices | None = None
    ) -> None:
        self._worker, self._binding, self._prices = worker, binding, prices
        self.tools = binding.tools if binding else None
        self._elsewhere = _served_elsewhere(worker, binding) if binding else {}
        self.settings = _as_bound(worker, binding, self._elsewhere) if binding else worker

    @property
    def prices(self) -> Prices:
        return self._prices or load_prices(self.settings)

    def began_with(self, service: str) -> bool:
        return self._binding is None or service in self._binding.providers

    def embeds_with(self, service: str) -> bool:
        """Whether the run's text may go to this embedder, at the worker's address for it."""
        return self.settings.embeddings == service and service not in self._elsewhere

    @contextmanager
    def calling(self, *services: str) -> Iterator[None]:
        """Raises if the worker cannot reach the services where the run is bound to them."""
        moved = {name: self._elsewhere[name] for name in services if name in self._elsewhere}
        for service, provider in moved.items():
            if provider.needs_own_worker:
                raise _other_settings(service, provider)
        try:
            yield
        except DoggedlyError as error:
            # Its advice is to change a setting, which alone would not reach this run.
            if error.kind in _OF_SETTINGS and (moved or self._has_own_limits):
                error.fix += " It keeps the settings that it started with, until `resume --move`."
            raise

    @property
    def _has_own_limits(self) -> bool:
        return any(getattr(self.settings, n) != getattr(self._worker, n) for n in _MODEL_LIMITS)


def _served_elsewhere(worker: Settings, binding: Binding) -> dict[str, Provider]:
    """The run's providers that are not the worker's."""
    return {
        service: provider
        for service, provider in binding.providers.items()
        if (here := _provider(worker, service)) is None or here.address != provider.address
    }


def _as_bound(worker: Settings, binding: Binding, elsewhere: dict[str, Provider]) -> Settings:
    kept: dict[str, object] = dict(binding.settings)
    if path := kept.get("doggedly_prices"):
        kept["doggedly_prices"] = Path(str(path))
    for service, provider in elsewhere.items():
        if service not in _FILES:
            kept |= {_ADDRESSES[service]: provider.address} | dict.fromkeys(_keys(service), "")
    return worker.model_copy(update=kept)


def _other_settings(service: str, provider: Provider) -> DoggedlyError:
    variable = _ADDRESSES[service].upper()
    return DoggedlyError(
        ErrorKind.SETTINGS,
        f"It started with another {variable} than the worker has now.",
        f"Resume it with {variable}={provider.address} and any key as it was. Or resume it with "
        "--move, which takes the providers that are set now and sends its models all it has read.",
    )


def _provider(settings: Settings, service: str) -> Provider | None:
    if not (given := str(getattr(settings, _ADDRESSES[service]) or "")):
        return None
    # A login or a query may be a secret, so it counts as a key.
    address = without_login(given).partition("?")[0]
    has_key = address != given or any(getattr(settings, name) for name in _keys(service))
    return Provider(address=address.rstrip("/"), needs_own_worker=has_key or service in _FILES)


def _keys(service: str) -> set[str]:
    return {f"{service}_api_key"} & Settings.model_fields.keys()
