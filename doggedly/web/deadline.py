"""The time that one fetch may spend on the network and in a browser."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar

from doggedly.core.errors import DoggedlyError, ErrorKind

_current: ContextVar[asyncio.Timeout | None] = ContextVar("deadline", default=None)


@asynccontextmanager
async def within(seconds: float) -> AsyncIterator[None]:
    """Fails the fetch after `seconds`, and whatever `extend` and `paused` add to them."""
    try:
        async with asyncio.timeout(seconds) as timeout:
            token = _current.set(timeout)
            try:
                yield
            finally:
                _current.reset(token)
    except TimeoutError:
        cause = f"The page took longer than {seconds:.3g} s."
        raise DoggedlyError(ErrorKind.UNAVAILABLE, cause) from None


def extend(seconds: float) -> None:
    """Gives the current fetch more time."""
    if (timeout := _current.get()) and (when := timeout.when()):
        _move(timeout, when + seconds)


@contextmanager
def paused() -> Iterator[None]:
    """Stops the current fetch's clock, for work that has limits of its own."""
    timeout, now = _current.get(), asyncio.get_running_loop().time
    if not (timeout and (when := timeout.when())):
        yield
        return
    left = when - now()
    _move(timeout, None)
    try:
        yield
    finally:
        _move(timeout, now() + left)


def _move(timeout: asyncio.Timeout, when: float | None) -> None:
    with suppress(RuntimeError):  # it has just run out, or the fetch is over
        timeout.reschedule(when)
