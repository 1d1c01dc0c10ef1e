"""The providers that a run or a monitor started with, and keeps. It never holds a key."""

from collections.abc import Mapping

from doggedly.core.plan import ToolOffer
from doggedly.core.value import Value


class Provider(Value):
    """Where a service is. A key or a plugin's code can come only from a worker set up for it."""

    address: str
    needs_own_worker: bool


class BoundTool(Value):
    """`is_listed` says that it comes from the user's plugin files."""

    offer: ToolOffer
    address: str
    is_listed: bool = False

    @property
    def is_served(self) -> bool:
        return self.address.startswith("mcp:")


class BoundTools(Value):
    """The user's tools as a run first found them. `gaps` say which could not be had."""

    tools: tuple[BoundTool, ...] = ()
    gaps: tuple[str, ...] = ()


class Binding(Value):
    """The models are None in extractive mode. `settings` are the rest that stay, by field name.

    `tools` is None until a worker has listed them.
    """

    strong_model: str | None
    fast_model: str | None
    model_seconds: float
    providers: Mapping[str, Provider]
    settings: Mapping[str, int | str | None]
    tools: BoundTools | None = None
