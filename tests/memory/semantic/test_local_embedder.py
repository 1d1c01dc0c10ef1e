"""The default embedder with its real model, which scripts/test downloads."""

import math
import os
from array import array
from datetime import UTC, datetime

import pytest

from doggedly.core.evidence import Document, Snapshot
from doggedly.memory.semantic.embedders.local import MODEL, LocalEmbedder, is_downloaded
from doggedly.memory.semantic.facts import NewFact
from doggedly.memory.semantic.semantic_memory import SemanticMemory
from doggedly.settings import Settings
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.runs.snapshots import save_snapshots

NOW = datetime(2026, 1, 1, tzinfo=UTC)
# No query shares a word with any claim.
CLAIMS = {
    "doctor treating sick kids": "The physician cured several ill children.",
    "boat lost at sea": "The vessel sank during an ocean storm.",
    "car costs going up": "Automobile prices rose sharply.",
    "dog making noise after dark": "The puppy barked all night.",
}


@pytest.fixture
def settings():
    """The defaults, but for where the model is."""
    kept = ("DOGGEDLY_CACHE_DIR", "DOGGEDLY_HOME", "HF_ENDPOINT")
    settings = Settings.from_variables({name: os.environ.get(name) for name in kept})
    if not is_downloaded(settings):
        pytest.skip(f"needs {MODEL}, which scripts/test downloads if it can reach Hugging Face")
    return settings


@pytest.fixture
async def semantic_memory(settings, database, monkeypatch):
    # On a busy machine, loading the model can take longer than a search waits.
    monkeypatch.setattr("doggedly.memory.semantic.semantic_memory._PATIENCE_SECONDS", 60)
    semantic_memory = SemanticMemory(settings, database, PaidCalls(database))
    yield semantic_memory
    await semantic_memory.close()


def stored_facts(database, claims):
    document = Document(text=" ".join(claims), title="Gazette")
    page = Snapshot(url="https://example.org/", document=document, fetched_at=NOW)
    with database.write() as connection:
        save_snapshots(connection, [page])
    same = {"snapshot_id": page.id, "url": page.url, "confidence": 1, "checked_at": NOW}
    return [
        NewFact(start=at, end=at + 1, claim=claim, quote=claim, private=False, **same)
        for at, claim in enumerate(claims)
    ]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_recall_finds_a_fact_by_meaning_where_no_word_is_shared(semantic_memory, database):
    async def best(query):
        return [fact.claim for fact in await semantic_memory.search("a", query, 1, private=False)]

    await semantic_memory.remember("a", None, stored_facts(database, list(CLAIMS.values())))
    # Nothing is embedded yet, so this is what words alone find.
    assert [await best(query) for query in CLAIMS] == [[]] * len(CLAIMS)

    await semantic_memory.catch_up()
    assert [await best(query) for query in CLAIMS] == [[claim] for claim in CLAIMS.values()]
    stats = await semantic_memory.stats()
    assert (stats.model, stats.embedded, stats.notice) == (MODEL, len(CLAIMS), None)


async def test_any_text_becomes_a_vector_of_length_one(settings):
    texts = ["", "青藏铁路 😀", "a lone \ud800 and a \0", "far more words than fit " * 500]
    for packed in await LocalEmbedder(settings).embed_facts(texts, None):
        vector = array("f", packed)
        assert (len(vector), math.hypot(*vector)) == (384, pytest.approx(1, abs=1e-5))
