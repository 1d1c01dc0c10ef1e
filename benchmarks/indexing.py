"""Indexes folders of 500 and of 5,000 documents, each into a new database, and then again.

Usage: python benchmarks/indexing.py CORPUS.jsonl.gz

Each line has a `title` and a `text`, as in the BEIR sets, and becomes a Markdown file.
"""

import gzip
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from doggedly.library.folders import index_sources
from doggedly.store.database import Database

SMALL, LARGE = 500, 5000
MOST_RATIO, MOST_SECONDS_UNCHANGED = 12, 2


def main(corpus: str) -> int:
    with gzip.open(corpus, "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    if len(records) < LARGE:
        sys.exit(f"The corpus has {len(records):,} documents, and {LARGE:,} are needed.")
    small, _ = _measure(records[:SMALL])
    large, unchanged = _measure(records[:LARGE])
    print(f"{large / small:.1f} times the CPU time for {LARGE // SMALL} times the documents")
    return large / small > MOST_RATIO or unchanged > MOST_SECONDS_UNCHANGED


def _measure(records: list[dict[str, str]]) -> list[float]:
    """The CPU seconds of the first pass and of the second."""
    used = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "documents")
        folder.mkdir()
        for number, record in enumerate(records):
            text = f"# {record['title']}\n\n{record['text']}\n"
            (folder / f"{number}.md").write_text(text, "utf-8")
        database = Database(f"sqlite:///{scratch}/index.db")
        for label in ("first time", "unchanged"):
            cpu, started = _cpu_seconds(), time.monotonic()
            count = index_sources(database, [folder]).documents
            used.append(_cpu_seconds() - cpu)
            elapsed = time.monotonic() - started
            print(f"{count:5} documents, {label:10} {used[-1]:6.2f} s CPU {elapsed:6.2f} s elapsed")
        database.close()
    return used


def _cpu_seconds() -> float:
    """With that of the parser processes, which have ended by now."""
    return sum(os.times()[:4])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
