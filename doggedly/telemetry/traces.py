"""One OpenTelemetry trace for each run.

Its ids come from the run's id, so workers agree on them without a word in Temporal's history,
whoever started the run. Temporal's own interceptor would also record the messages of errors.
"""

import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.trace import (
    NonRecordingSpan,
    Span,
    SpanContext,
    StatusCode,
    TraceFlags,
    set_span_in_context,
)

from doggedly.telemetry.events import Attempt, Ending, Payment, kind_of

_FLUSH_SECONDS = 2

_step: ContextVar[tuple[Span, list[Payment]] | None] = ContextVar("step", default=None)


def _root_of(run_id: str) -> SpanContext:
    digest = hashlib.sha256(run_id.encode()).hexdigest()
    return SpanContext(
        int(digest[:32], 16), int(digest[32:48], 16), True, TraceFlags(TraceFlags.SAMPLED)
    )


class _Ids(RandomIdGenerator):
    """The SDK has no other way to start a span with given ids."""

    given: SpanContext | None = None

    def generate_trace_id(self) -> int:
        return self.given.trace_id if self.given else super().generate_trace_id()

    def generate_span_id(self) -> int:
        return self.given.span_id if self.given else super().generate_span_id()


class Traces:
    def __init__(self, endpoint: str) -> None:
        self._ids = _Ids()
        service = os.environ.get("OTEL_SERVICE_NAME") or "doggedly"
        self._provider = TracerProvider(
            resource=Resource.create({"service.name": service}),
            id_generator=self._ids,
            shutdown_on_exit=False,
        )
        exporter = OTLPSpanExporter(f"{endpoint.rstrip('/')}/v1/traces")
        self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("doggedly")

    def close(self) -> None:
        """Flushes briefly. The SDK would wait half a minute for a collector that is down."""
        closing = threading.Thread(target=self._provider.shutdown, daemon=True)
        closing.start()
        closing.join(_FLUSH_SECONDS)

    @contextmanager
    def step(self, attempt: Attempt) -> Iterator[None]:
        parent, about = Context(), dict[str, str | int]({"doggedly.attempt": attempt.number})
        if attempt.run_id:
            parent = set_span_in_context(NonRecordingSpan(_root_of(attempt.run_id)), parent)
            about["doggedly.run.id"] = attempt.run_id
        span = self._tracer.start_span(attempt.step, parent, attributes=about)
        outer = _step.set((span, []))
        try:
            yield
        except BaseException as error:
            _mark_failed(span, kind_of(error))
            raise
        finally:
            _step.reset(outer)
            span.end()

    def paid(self, payment: Payment) -> None:
        span, payments = _step.get() or (None, [])
        # A call runs to its end even if its step was cancelled.
        if span and span.is_recording():
            payments.append(payment)
            span.set_attributes(
                {
                    "doggedly.payees": sorted({each.payee for each in payments}),
                    "doggedly.cost_usd": sum(each.cost_usd for each in payments),
                    "gen_ai.usage.input_tokens": sum(each.input_tokens for each in payments),
                    "gen_ai.usage.output_tokens": sum(each.output_tokens for each in payments),
                }
            )
            if payment.input_tokens:
                span.set_attribute("gen_ai.request.model", payment.payee)

    def run_started(self) -> None:
        """Does nothing: a run outlives its workers, so the one that sees it end makes its span."""

    def run_ended(self, ending: Ending) -> None:
        about = {"doggedly.run.id": ending.run_id, "doggedly.run.state": ending.state}
        start = round(ending.started_at.timestamp() * 1e9)
        self._ids.given = _root_of(ending.run_id)
        span = self._tracer.start_span("run", Context(), attributes=about, start_time=start)
        self._ids.given = None
        if ending.error_kind:
            _mark_failed(span, ending.error_kind)
        span.end(round(ending.ended_at.timestamp() * 1e9))


def _mark_failed(span: Span, kind: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(StatusCode.ERROR)
