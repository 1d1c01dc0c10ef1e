"""The providers that a run or a monitor started with, and keeps. It never holds a key."""

from collections.abc import Mapping

from doggedly.core.value import Value


class Provider(Value):
    """Where a service is. A key or a plugin's code can come only from a worker set up for it."""

    address: str
    needs_own_worker: bool


class Binding(Value):
    """The models are None in extractive mode. `settings` are the rest that stay, by field name."""

    strong_model: str | None
    fast_model: str | None
    model_seconds: float
    providers: Mapping[str, Provider]
    settings: Mapping[str, int | str | None]
