"""Scores the HTML reader's main text against the gold text of two public sets.

Usage: python benchmarks/extraction.py FOLDER

FOLDER holds `articles` and `multilingual`, each with `gold.json` and `pages/NAME.html.gz`. The
sites are split in two, so that a rule written from one half can be tried on the other. Pages that
lose much of their main text are listed last.
"""

import gzip
import json
import re
import sys
import time
import zlib
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from doggedly.core.errors import DoggedlyError
from doggedly.core.urls import host_of
from doggedly.readers import read_document


class Tally(NamedTuple):
    right: int
    extra: int
    missed: int


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    starts = range(max(len(words) - 3, 1) if words else 0)
    return Counter(tuple(words[start : start + 4]) for start in starts)


def tally_shingles(text: str, gold: dict) -> Tally:
    found, wanted = shingles(text), shingles(gold["text"])
    return Tally((found & wanted).total(), (found - wanted).total(), (wanted - found).total())


def tally_snippets(text: str, gold: dict) -> Tally:
    flat = " ".join(text.split())
    right, extra = (
        sum(" ".join(snippet.split()) in flat for snippet in gold[key])
        for key in ("must_contain", "must_not_contain")
    )
    return Tally(right, extra, len(gold["must_contain"]) - right)


def averaged(tallies: list[Tally]) -> tuple[float, float]:
    """Precision and recall, each over the pages where it is defined."""
    return (
        mean(t.right / (t.right + t.extra) for t in tallies if t.right + t.extra),
        mean(t.right / (t.right + t.missed) for t in tallies if t.right + t.missed),
    )


def pooled(tallies: list[Tally]) -> tuple[float, float]:
    return averaged([Tally(*map(sum, zip(*tallies, strict=True)))])


LOW_RECALL = 0.6
METRICS = {"articles": (tally_shingles, averaged), "multilingual": (tally_snippets, pooled)}


def half_of(url: str) -> str:
    return "second" if zlib.crc32(host_of(url).encode()) % 2 else "first"


def timed_text(data: bytes, url: str) -> tuple[str, float]:
    started = time.process_time()
    try:
        text = read_document(data, url=url, content_type="text/html").text
    except DoggedlyError:
        text = ""
    return text, time.process_time() - started


def main(folder: str) -> None:
    """The times include the imports that the first pages cause."""
    print("set           half         pages  precision  recall      F1  CPU ms a page")
    losses = []
    for name, (tally, combine) in METRICS.items():
        halves: dict[str, list[tuple[Tally, float]]] = {
            "first": [],
            "second": [],
            "all": [],
        }
        for page, gold in json.loads(Path(folder, name, "gold.json").read_bytes()).items():
            data = gzip.decompress(Path(folder, name, "pages", f"{page}.html.gz").read_bytes())
            text, seconds = timed_text(data, gold["url"])
            counts = tally(text, gold)
            for half in (half_of(gold["url"]), "all"):
                halves[half].append((counts, seconds))
            if (recall := counts.right / max(counts.right + counts.missed, 1)) < LOW_RECALL:
                losses.append(f"{recall:6.2f}  {name}/{page}")
        for half, results in halves.items():
            tallies, times = zip(*results, strict=True)
            precision, recall = combine(list(tallies))
            f1 = 2 * precision * recall / (precision + recall)
            print(
                f"{name:13} {half:12} {len(results):5} {precision:10.4f} {recall:7.4f} {f1:7.4f}"
                f" {1000 * mean(times):14.0f}"
            )
    print(f"\n{len(losses)} pages have a recall under {LOW_RECALL}", *sorted(losses), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
