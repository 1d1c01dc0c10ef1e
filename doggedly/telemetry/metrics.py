"""A worker's Prometheus metrics, and the port that serves them."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from wsgiref.simple_server import WSGIServer

import structlog
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    start_http_server,
)

from doggedly.telemetry.events import Attempt, Ending, Payment, kind_of

_STEP_BUCKETS = (0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 120, 300)
_RUN_BUCKETS = (5, 15, 30, 60, 120, 300, 600, 1800, 3600, 14400)
# Callers choose their model's name, and a local server answers to any.
_MOST_PAYEES = 50
_BIND_AGAIN_SECONDS = 2

log = structlog.get_logger()


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._payees: set[str] = set()
        self._server: WSGIServer | None = None
        ProcessCollector(registry=registry)

        def counter(name: str, help: str, *labels: str) -> Counter:
            return Counter(name, help, labels, "doggedly", registry=registry)

        def seconds(name: str, help: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
            return Histogram(name, help, labels, "doggedly", registry=registry, buckets=buckets)

        self._started = counter("runs_started", "Runs and checks that began.")
        self._ended = counter("runs_ended", "Runs and checks that ended.", "state", "kind")
        self._runs = seconds("run_seconds", "From a run's start to its end.", _RUN_BUCKETS)
        self._steps = seconds("step_seconds", "Each attempt at a step.", _STEP_BUCKETS, "step")
        self._waits = seconds("step_wait_seconds", "Time in Temporal's queue.", _STEP_BUCKETS)
        self._busy = Gauge("doggedly_steps_in_flight", "Attempts under way.", registry=registry)
        self._errors = counter("step_errors", "Attempts that failed.", "step", "kind")
        of_payment = ("step", "payee", "basis")
        self._calls = counter("calls", "Calls in the ledger.", *of_payment)
        self._tokens = counter("tokens", "Their tokens.", *of_payment, "direction")
        self._spend = counter("spend_usd", "Their cost.", *of_payment)

    @asynccontextmanager
    async def served(self, address: str) -> AsyncIterator[None]:
        binding = asyncio.create_task(self._bind(address))
        try:
            yield
        finally:
            binding.cancel()
            if self._server:
                await asyncio.to_thread(self._server.shutdown)
                self._server.server_close()

    async def _bind(self, address: str) -> None:
        """The worker that this one replaces may hold the port a little longer."""
        host, _, port = address.rpartition(":")
        for failures in itertools.count():
            try:
                self._server, _ = start_http_server(int(port), host.strip("[]"), self._registry)
            except OSError as error:
                if not failures:
                    log.warning("cannot serve metrics yet", address=address, cause=error.strerror)
                await asyncio.sleep(_BIND_AGAIN_SECONDS)
            else:
                log.info("serving metrics", address=address)
                return

    @contextmanager
    def step(self, attempt: Attempt) -> Iterator[None]:
        self._waits.observe(attempt.waited)
        try:
            with self._busy.track_inprogress(), self._steps.labels(attempt.step).time():
                yield
        except BaseException as error:
            self._errors.labels(attempt.step, kind_of(error)).inc()
            raise

    def paid(self, payment: Payment) -> None:
        if len(self._payees) < _MOST_PAYEES:
            self._payees.add(payment.payee)
        payee = payment.payee if payment.payee in self._payees else "other"
        labels = (payment.step, payee, "reported" if payment.reported else "reserved")
        self._calls.labels(*labels).inc()
        self._tokens.labels(*labels, "input").inc(max(payment.input_tokens, 0))
        self._tokens.labels(*labels, "output").inc(max(payment.output_tokens, 0))
        self._spend.labels(*labels).inc(max(payment.cost_usd, 0))

    def run_started(self) -> None:
        self._started.inc()

    def run_ended(self, ending: Ending) -> None:
        self._ended.labels(ending.state, ending.error_kind).inc()
        self._runs.observe((ending.ended_at - ending.started_at).total_seconds())
