"""Embedding models. A vector is packed float32, of length one."""

from collections.abc import Sequence
from typing import Protocol

from doggedly.memory.semantic.embedders.local import LocalEmbedder
from doggedly.memory.semantic.embedders.voyage import VoyageEmbedder
from doggedly.settings import Settings
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.database import Database


class Embedder(Protocol):
    """Turns text into vectors. A `paid` one bills the run `run_id`, if there is one."""

    model: str
    paid: bool
    batch_size: int

    async def prepare(self) -> None:
        """Download what is missing. No other method does."""

    async def embed_facts(self, texts: Sequence[str], run_id: str | None) -> list[bytes]: ...

    async def embed_query(self, text: str, run_id: str | None) -> bytes: ...

    async def close(self) -> None: ...


def choose_embedder(
    settings: Settings, database: Database, paid_calls: PaidCalls
) -> Embedder | None:
    if settings.embeddings == "voyage":
        return VoyageEmbedder(settings, database, paid_calls)
    return LocalEmbedder(settings) if settings.embeddings == "local" else None
