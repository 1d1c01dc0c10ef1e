"""Sends a monitor's notices to webhooks, e-mail and files."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from doggedly.delivery.courier import Courier

__all__ = ["Courier"]


def __getattr__(name: str) -> object:
    # The CLI imports `targets`, and must not wait for HTTP, mail and XML libraries.
    if name == "Courier":
        from doggedly.delivery.courier import Courier

        return Courier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
