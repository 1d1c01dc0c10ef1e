"""Times hybrid recall over growing memories, on each index. Facts and vectors are synthetic.

Usage: python -m benchmarks.recall [--weaviate COMMAND] [--database URL] [--sizes 10000 100000]
"""

import argparse
import asyncio
import os
import random
import statistics
import tempfile
import time
import zlib
from collections.abc import Sequence
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from benchmarks.weaviate_server import HELP, WeaviateServer
from doggedly.core.evidence import Document, Snapshot
from doggedly.memory.semantic.facts import NewFact
from doggedly.memory.semantic.semantic_memory import SemanticMemory
from doggedly.settings import Settings
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.database import Database
from doggedly.store.runs.snapshots import save_snapshots

VOCABULARY, DIMENSIONS = 30_000, 384
FACT_WORDS, QUERY_WORDS, FACTS_A_PAGE = 12, 6, 1000
QUERIES, WARM_UP, RESULTS = 300, 10, 10


class SyntheticEmbedder:
    """A text's vector is the sum of a random one for each of its words."""

    model, paid, batch_size = "synthetic", False, 2000

    def __init__(self) -> None:
        self._words = np.random.default_rng(1).standard_normal((VOCABULARY, DIMENSIONS), np.float32)

    async def embed_facts(self, texts: Sequence[str], run_id: str | None) -> list[bytes]:
        return [await self.embed_query(text, run_id) for text in texts]

    async def embed_query(self, text: str, run_id: str | None) -> bytes:
        rows = list({zlib.crc32(word.encode()) % VOCABULARY for word in text.split()})
        total = self._words[rows].sum(axis=0)
        return (total / np.linalg.norm(total)).tobytes()

    async def prepare(self) -> None:
        pass

    async def close(self) -> None:
        pass


async def grow(
    semantic_memory: SemanticMemory, database: Database, texts: list[str], size: int
) -> None:
    """Words follow Zipf's law, less the hundred commonest, which are stop words."""
    dice, now = random.Random(size), datetime.now(UTC)
    words = [f"w{rank}" for rank in range(VOCABULARY)]
    weights = np.cumsum(1 / np.arange(100, VOCABULARY + 100)).tolist()
    while len(texts) < size:
        page = Snapshot(url=f"page{len(texts)}", document=Document(text=""), fetched_at=now)
        await database.transact(save_snapshots, [page])
        new = [
            " ".join(dice.choices(words, cum_weights=weights, k=FACT_WORDS))
            for _ in range(min(FACTS_A_PAGE, size - len(texts)))
        ]
        same = {"snapshot_id": page.id, "url": page.url, "checked_at": now, "private": False}
        facts = [
            NewFact(start=at, end=at + 1, claim=text, quote=text, confidence=1, **same)
            for at, text in enumerate(new)
        ]
        await semantic_memory.remember("default", None, facts)
        texts += new


async def measure(semantic_memory: SemanticMemory, texts: Sequence[str]) -> str:
    """Each query is half of one fact's words, and that fact should be among the results."""
    stats = await semantic_memory.stats()
    while stats.indexed != len(texts):
        before = stats.indexed
        await semantic_memory.catch_up()
        if (stats := await semantic_memory.stats()).indexed == before:
            raise RuntimeError(f"The index stays at {before} facts. {semantic_memory.notice}")
    dice, milliseconds, busy, hits = random.Random(0), [], [], []
    for text in dice.choices(texts, k=WARM_UP + QUERIES):
        query = " ".join(dice.sample(text.split(), QUERY_WORDS))
        started, used = time.perf_counter(), time.process_time()
        found = await semantic_memory.search("default", query, RESULTS, private=False)
        milliseconds.append((time.perf_counter() - started) * 1000)
        busy.append((time.process_time() - used) * 1000)
        if semantic_memory.notice:
            raise RuntimeError(semantic_memory.notice)
        hits.append(any(fact.claim == text for fact in found))
    cuts = statistics.quantiles(milliseconds[WARM_UP:], n=20)
    cpu = statistics.quantiles(busy[WARM_UP:], n=20)[18]
    figures = f"{cuts[9]:.0f} | {cuts[18]:.0f} | {cpu:.0f} | {statistics.mean(hits[WARM_UP:]):.1%}"
    return f"| {stats.index} | {len(texts):,} | {figures} | {os.getloadavg()[0]:.1f} |"


async def main(options: argparse.Namespace, folder: Path) -> None:
    embedder, texts = SyntheticEmbedder(), list[str]()
    with ExitStack() as stack:
        url = options.database or f"sqlite:///{folder / 'recall.db'}"
        database = stack.enter_context(closing(Database(url)))
        setups = [Settings()]
        if options.weaviate:
            server = stack.enter_context(WeaviateServer(options.weaviate, folder / "weaviate"))
            setups.append(Settings.from_variables(server.variables))
            print(f"Weaviate {server.version}")
        print("| Index | Facts | p50 ms | p95 ms | Own CPU p95 ms | Found | Load |")
        print("|---" * 7 + "|")
        for size in options.sizes:
            for settings in setups:
                semantic_memory = SemanticMemory(settings, database, PaidCalls(database), embedder)
                await grow(semantic_memory, database, texts, size)
                print(await measure(semantic_memory, texts), flush=True)
                await semantic_memory.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--weaviate", metavar="COMMAND", help=HELP)
    parser.add_argument("--database", metavar="URL", help="an empty one; SQLite if not given")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(parser.parse_args(), Path(scratch)))
