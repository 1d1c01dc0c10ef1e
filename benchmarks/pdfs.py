"""Checks the text of PDFs: words set with ligatures, and sentences that run from column to column.

Usage: python benchmarks/pdfs.py FOLDER

FOLDER holds NAME.pdf files and an index.json that gives each NAME its `pages` and
`ligature_words`. `pdf_turns.json` has, for five CC BY papers, a few words from either side of a
column or page break, model-labelled, in the order in which they are read.
"""

import json
import re
import sys
import time
from pathlib import Path

from doggedly.readers import read_document


def main(folder: str) -> int:
    turns = json.loads(Path(__file__).with_name("pdf_turns.json").read_text("utf-8"))
    faults: list[str] = []
    for name, expected in json.loads(Path(folder, "index.json").read_text("utf-8")).items():
        path = Path(folder, f"{name}.pdf")
        started = time.process_time()
        document = read_document(path.read_bytes(), url=path.resolve().as_uri())
        seconds = time.process_time() - started
        words, phrases = expected["ligature_words"], turns.get(name, [])
        vocabulary = set(re.findall(r"\w+", document.text.lower()))
        missing = [word for word in words if word not in vocabulary]
        broken = _out_of_order(phrases, document.text)
        print(
            f"{name:24} ligature words {len(words) - len(missing)}/{len(words)}"
            f"  breaks {len(phrases) - len(broken)}/{len(phrases)}"
            f"  {1000 * seconds / expected['pages']:.0f} ms CPU a page"
        )
        faults += [f"{name}: {fault}" for fault in (*missing, *broken)]
        if len(document.page_starts) != expected["pages"]:
            faults.append(f"{name}: {len(document.page_starts)} pages")
    print(*faults, sep="\n", end="\n" * bool(faults), file=sys.stderr)
    return bool(faults)


def _out_of_order(phrases: list[str], text: str) -> list[str]:
    broken, position = [], 0
    for phrase in phrases:
        found = text.find(phrase, position)
        if found < 0:
            broken.append(phrase)
        position = max(position, found)
    return broken


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
