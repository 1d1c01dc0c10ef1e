"""A worker in this process on a real Temporal server, with a client and the stand-ins."""

import asyncio
import json
import os
from contextlib import AsyncExitStack, closing, suppress

from temporalio.service import RPCError

from doggedly.client import Client
from doggedly.connection import connect
from doggedly.monitors import monitors
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.store.runs import evidence, statuses
from doggedly.worker import running_worker
from testkit.pages import PAGES, QUESTION
from testkit.standins.models import ModelServer
from testkit.standins.researcher import Researcher, step_of
from testkit.standins.web import WebServer

PATIENCE_SECONDS = 60


class MeteredModelServer(ModelServer):
    """Also adds up the tokens that it reports."""

    def __init__(self, answer):
        super().__init__(answer)
        self._usages = []

    @property
    def billed_tokens(self):
        inputs = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        return tuple(
            sum(usage.get(name, 0) for usage in self._usages for name in names)
            for names in ((*inputs, "prompt_tokens"), ("output_tokens", "completion_tokens"))
        )

    def handle(self, request):
        response = super().handle(request)
        self._usages.append(json.loads(response.body).get("usage", {}))
        return response


class Lab:
    """Claude and Tavily by default. The worker takes `variables` as they are when it starts."""

    def __init__(self, address):
        self._address = address
        self._resources = AsyncExitStack()
        self._worker = None

    async def __aenter__(self):
        self.researcher = Researcher()
        self.model = self._resources.enter_context(MeteredModelServer(self.researcher))
        self.web = self._resources.enter_context(WebServer(PAGES))
        self.variables = self.model.variables | self.web.variables
        self.client = await self._resources.enter_async_context(Client(self.settings))
        self.database = self._resources.enter_context(closing(Database(self.settings.database_url)))
        self.temporal = await connect(self.settings)
        return self

    async def __aexit__(self, *_):
        """Every lab polls one task queue, so an open run would go to the next one's worker."""
        async with self._resources:
            for terms in await self.database.query(monitors.all_configs):
                await self.client.monitors.remove(terms.name)
            for run in await self.database.query(statuses.load_latest, 1000):
                with suppress(RPCError):
                    await self.temporal.get_workflow_handle(run.id).terminate()
            # Ends the requests that hang, which the worker would wait for.
            self.model.stopping.set()
            self.web.stopping.set()
            await self.stop_worker()

    @property
    def settings(self):
        variables = {**os.environ, **self.variables, "TEMPORAL_ADDRESS": self._address}
        return Settings.from_variables(variables)

    @property
    def billed_usd(self):
        return self.model.billed_usd + self.web.billed_usd

    async def start_worker(self):
        if self._worker is None:
            self._worker = AsyncExitStack()
            await self._worker.enter_async_context(running_worker(self.settings, self.temporal))

    async def stop_worker(self):
        worker, self._worker = self._worker, None
        if worker:
            await worker.aclose()

    async def start(self, question=QUESTION, *, id=None, **options):
        """The new run's id. An id must be new to the server, which outlives the test."""
        await self.start_worker()
        return (await self.client.start({"question": question, **options}, id=id)).id

    async def result(self, run_id):
        async with asyncio.timeout(PATIENCE_SECONDS):
            report = await self.client.result(run_id)
        await self._check_citations(report)
        return report

    async def research(self, question=QUESTION, **options):
        return await self.result(await self.start(question, **options))

    async def until(self, run_id, condition):
        """The first status that meets the condition."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            async for status in self.client.watch(run_id):
                if condition(status):
                    return status
        raise AssertionError(f"The run ended without that: {status}")

    def calls(self, step):
        return [call for call in self.model.calls if step_of(call) == step]

    async def history(self, run_id):
        """The events of a run that has ended."""
        handle = self.temporal.get_workflow_handle(run_id)
        return [event async for event in handle.fetch_history_events(wait_new_event=True)]

    async def _check_citations(self, report):
        """What must hold of every report, whatever the test is about."""
        texts = {}
        for source in report.sources:
            snapshot = await self.database.query(
                evidence.load_source, report.id, int(source.id[1:])
            )
            assert snapshot.sha256 == source.sha256
            texts[source.id] = snapshot.document.text
        assert all(fact.quote and fact.quote in texts[fact.source_id] for fact in report.facts)
        known = {fact.id for fact in report.facts}
        assert bool(report.answer) == bool(report.answer_fact_ids)
        assert known.issuperset(report.answer_fact_ids)
        assert all(line.fact_ids and known.issuperset(line.fact_ids) for line in lines_of(report))
        assert all(known.issuperset(criterion.fact_ids) for criterion in report.criteria)


def lines_of(report):
    return [line for section in report.sections for line in section.sentences]
