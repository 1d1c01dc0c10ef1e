"""Lets a reader say that it is getting on, so that a long document is not taken for a hang."""

from collections.abc import Callable

_listener: Callable[[], None] | None = None


def advance() -> None:
    """Reports that a page, sheet, slide or like unit is done, which renews the time allowed."""
    if _listener:
        _listener()


def listen(listener: Callable[[], None]) -> None:
    """Has `listener` called for every unit that this process reads."""
    global _listener
    _listener = listener
