"""Traces and metrics. As with logs, a process has one set, and any layer may report to it.

Only activities report, so a replayed workflow counts nothing. Unless a setting switches one of
them on, neither library is imported.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.settings import Settings
from doggedly.telemetry.events import Attempt, Ending, Observer, Payment

__all__ = ["Attempt", "Ending", "Payment", "observing", "paid", "run_ended", "run_started", "step"]

_observers: list[Observer] = []


@asynccontextmanager
async def observing(settings: Settings) -> AsyncIterator[None]:
    async with AsyncExitStack() as resources:
        resources.callback(_observers.clear)
        if settings.otel_exporter_otlp_endpoint:
            try:
                from doggedly.telemetry.traces import Traces
            except ImportError:
                raise DoggedlyError(
                    ErrorKind.USAGE,
                    "OTEL_EXPORTER_OTLP_ENDPOINT is set, but the OpenTelemetry SDK is missing.",
                    "Install it with `pip install '.[otel]'`, or unset the variable.",
                ) from None
            _observers.append(traces := Traces(settings.otel_exporter_otlp_endpoint))
            resources.push_async_callback(asyncio.to_thread, traces.close)
        if settings.doggedly_metrics_address:
            from doggedly.telemetry.metrics import Metrics

            _observers.append(metrics := Metrics())
            await resources.enter_async_context(metrics.served(settings.doggedly_metrics_address))
        yield


@contextmanager
def step(attempt: Attempt) -> Iterator[None]:
    with ExitStack() as observed:
        for observer in _observers:
            observed.enter_context(observer.step(attempt))
        yield


def paid(payment: Payment) -> None:
    for observer in _observers:
        observer.paid(payment)


def run_started() -> None:
    for observer in _observers:
        observer.run_started()


def run_ended(ending: Ending) -> None:
    for observer in _observers:
        observer.run_ended(ending)
