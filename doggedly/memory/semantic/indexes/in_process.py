"""An exhaustive index in this process's memory, at one byte a dimension."""

import asyncio
import threading
from collections.abc import Sequence
from heapq import nlargest

import numpy as np

from doggedly.memory.semantic.vector_log import Head, VectorEntry

# Small enough for a block to stay in the processor's cache while it is scored.
_BLOCK_ROWS = 512


class _Block:
    """Rows of vectors. A forgotten fact keeps its row, with a scale of zero."""

    def __init__(self, dimensions: int) -> None:
        self.codes = np.zeros((_BLOCK_ROWS, dimensions), np.int8)
        self.scales = np.zeros(_BLOCK_ROWS, np.float32)
        self.ids: list[int] = []


class InProcessIndex:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._head = Head()
        self._blocks: dict[tuple[str, bool], list[_Block]] = {}
        self._rows: dict[int, tuple[_Block, int]] = {}

    async def position(self, head: Head) -> int:
        return self._head.position if self._follows(head) else 0

    async def apply(self, head: Head, entries: Sequence[VectorEntry]) -> None:
        await asyncio.to_thread(self._apply, head, entries)

    async def nearest(
        self, head: Head, collection: str, vector: bytes, limit: int, private: bool
    ) -> list[tuple[int, float]]:
        return await asyncio.to_thread(self._nearest, head, collection, vector, limit, private)

    async def count(self, head: Head) -> int:
        return len(self._rows) if self._follows(head) else 0

    async def close(self) -> None:
        with self._lock:
            self._begin(Head())

    def _follows(self, head: Head) -> bool:
        return (head.home, head.generation) == (self._head.home, self._head.generation)

    def _begin(self, head: Head) -> None:
        self._head, self._blocks, self._rows = head._replace(position=0), {}, {}

    def _apply(self, head: Head, entries: Sequence[VectorEntry]) -> None:
        with self._lock:
            if not self._follows(head):
                self._begin(head)
            for entry in entries:
                if entry.position > self._head.position:
                    self._remove(entry.fact_id)
                    if entry.vector:
                        self._add(entry, entry.vector)
            self._head = head._replace(position=max(self._head.position, entries[-1].position))

    def _remove(self, fact_id: int) -> None:
        if fact_id in self._rows:
            block, row = self._rows.pop(fact_id)
            block.codes[row] = block.scales[row] = 0

    def _add(self, entry: VectorEntry, packed: bytes) -> None:
        vector = np.frombuffer(packed, "<f4")
        blocks = self._blocks.setdefault((entry.collection, entry.private), [])
        if not blocks or len(blocks[-1].ids) == _BLOCK_ROWS:
            blocks.append(_Block(len(vector)))
        block, row = blocks[-1], len(blocks[-1].ids)
        block.scales[row] = scale = np.abs(vector).max() / 127 or 1
        block.codes[row] = np.rint(vector / scale)
        block.ids.append(entry.fact_id)
        self._rows[entry.fact_id] = block, row

    def _nearest(
        self, head: Head, collection: str, packed: bytes, limit: int, private: bool
    ) -> list[tuple[int, float]]:
        vector = np.frombuffer(packed, "<f4")
        with self._lock:
            groups = (self._blocks.get((collection, kind), []) for kind in {False, private})
            blocks = [block for group in groups for block in group]
            if not blocks or not self._follows(head):
                return []
            # Not `@`, which would set a BLAS thread spinning on every core.
            products = [np.vecdot(block.codes.astype(np.float32), vector) for block in blocks]
            scales = np.concatenate([block.scales for block in blocks])
            scores = np.where(scales > 0, np.concatenate(products) * scales, -np.inf)
            best = np.argpartition(-scores, min(limit, len(scores) - 1))[:limit]
            found = [
                (blocks[at // _BLOCK_ROWS].ids[at % _BLOCK_ROWS], float(scores[at]))
                for at in best
                if scales[at]
            ]
        return nlargest(limit, found, key=lambda pair: pair[1])
