"""A real scrape and a loopback collector, held against the stand-ins' own bill."""

import asyncio
import hashlib
import socket
import subprocess
import sys
import uuid

import httpx
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from doggedly import telemetry
from doggedly.core.errors import DoggedlyError
from doggedly.local.server import free_port
from doggedly.settings import Settings
from doggedly.store.runs import journal
from doggedly.telemetry import metrics
from testkit.pages import QUESTION
from testkit.standins.models import Fault
from testkit.standins.server import DEAD_URL, LoopbackServer, Response


class Collector(LoopbackServer):
    def handle(self, request):
        assert request.path == "/v1/traces"
        return Response()

    @property
    def spans(self):
        batches = (ExportTraceServiceRequest.FromString(each.body) for each in self.requests)
        resources = (each for batch in batches for each in batch.resource_spans)
        return [span for each in resources for scope in each.scope_spans for span in scope.spans]


def values(spans, key):
    found = (each.value for span in spans for each in span.attributes if each.key == key)
    return [getattr(value, value.WhichOneof("value")) for value in found]


async def scrape(address):
    async with httpx.AsyncClient() as http:
        return (await http.get(f"http://{address}/metrics")).text


def total(page, name, **labels):
    samples = (each for family in text_string_to_metric_families(page) for each in family.samples)
    named = (each for each in samples if each.name == f"doggedly_{name}")
    return sum(each.value for each in named if labels.items() <= each.labels.items())


async def test_one_trace_and_the_metrics_match_the_bill_though_steps_repeat(lab, monkeypatch):
    close_entry, lost = journal.close_entry, []

    def lose_one_paid_step(connection, step, *arguments, **options):
        if step.activity == "analyze" and not lost:
            lost.append(step)
            raise RuntimeError(QUESTION)
        close_entry(connection, step, *arguments, **options)

    monkeypatch.setattr(journal, "close_entry", lose_one_paid_step)
    lab.researcher.first("plan", Fault(429, retry_after=0.01))
    address, run_id = f"127.0.0.1:{free_port()}", uuid.uuid4().hex
    with Collector() as collector:
        lab.variables["OTEL_EXPORTER_OTLP_ENDPOINT"] = collector.url
        lab.variables["DOGGEDLY_METRICS_ADDRESS"] = address
        await lab.start_worker()
        # As Temporal's own command starts it: with no header, and no row in the database.
        run = await lab.temporal.start_workflow(
            "Research", QUESTION, id=run_id, task_queue="doggedly"
        )
        await run.result()
        await run.query("status")
        page = await scrape(address)
        await lab.stop_worker()
    spans = collector.spans

    assert total(page, "spend_usd_total") == pytest.approx(lab.billed_usd)
    assert sum(values(spans, "doggedly.cost_usd")) == pytest.approx(lab.billed_usd)
    for direction, billed in zip(("input", "output"), lab.model.billed_tokens, strict=True):
        assert total(page, "tokens_total", direction=direction) == billed > 0
        assert sum(values(spans, f"gen_ai.usage.{direction}_tokens")) == billed
    assert set(values(spans, "gen_ai.request.model")) == {call.model for call in lab.model.calls}
    assert total(page, "runs_started_total") == total(page, "runs_ended_total") == 1
    assert total(page, "step_errors_total", step="plan", kind="throttled") == 1
    assert {"internal", "throttled"} <= set(values(spans, "error.type"))

    (root,) = (span for span in spans if not span.parent_span_id)
    assert (root.name, total(page, "step_seconds_count")) == ("run", len(spans) - 1)
    assert {span.trace_id for span in spans} == {hashlib.sha256(run_id.encode()).digest()[:16]}
    assert {span.parent_span_id for span in spans} == {b"", root.span_id}
    told = page + "".join(map(str, spans))
    private = (QUESTION, lab.web.url, *(v for k, v in lab.variables.items() if k.endswith("_KEY")))
    assert not any(each in told for each in private) and run_id not in page


async def test_a_dead_collector_and_a_taken_port_hold_up_no_run(lab, monkeypatch):
    monkeypatch.setattr(metrics, "_BIND_AGAIN_SECONDS", 0.02)
    monkeypatch.setattr("doggedly.telemetry.traces._FLUSH_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        lab.variables["OTEL_EXPORTER_OTLP_ENDPOINT"] = DEAD_URL
        lab.variables["DOGGEDLY_METRICS_ADDRESS"] = address
        assert (await lab.research(depth="quick")).answer
    async with asyncio.timeout(30):
        while True:
            try:
                assert total(await scrape(address), "runs_ended_total", state="finished") == 1
                break
            except httpx.ConnectError:
                await asyncio.sleep(0.02)


async def test_traces_without_the_extra_say_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "doggedly.telemetry.traces", None)
    settings = Settings.from_variables({"OTEL_EXPORTER_OTLP_ENDPOINT": DEAD_URL})
    with pytest.raises(DoggedlyError, match=r"\[otel\]"):
        await telemetry.observing(settings).__aenter__()


def test_off_imports_neither_library():
    program = (
        "import asyncio, sys; from doggedly import telemetry as t;"
        "asyncio.run(t.observing(t.Settings.load()).__aenter__());"
        "assert not {'opentelemetry', 'prometheus_client'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
