"""Checks that the figures of financial statements in PDFs stand under their years.

Usage: python benchmarks/filings.py FOLDER

FOLDER holds FinanceBench's questions.jsonl and pdf/. The truth is not the reader's: poppler's
`pdftotext`, which must be installed, says where each word of an evidence page is, and a figure
belongs to the year that is printed over it. A figure is right if the reader puts it on that page,
in a table, in the row of its label, under a header that names that year and no other.
"""

import html
import json
import re
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from doggedly.core.evidence import Document
from doggedly.readers import read_document

_WORD = re.compile(r'xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)">(.*?)</word>')
_YEAR = re.compile(r"\b20[0-3]\d\b")
_NUMBER = re.compile(r"\d(?:[\d,]*\d)?(?:\.\d+)?")
_FIGURE = re.compile(rf"[$(-]*({_NUMBER.pattern})[)%$]*")
_LEAST_FIGURES = 10
# In points. A wider gap ends a table.
_WIDEST_GAP = 40


class Word(NamedTuple):
    text: str
    x: float
    y: float


class Figure(NamedTuple):
    label: str
    number: str
    year: str


def main(folder: str) -> None:
    scores = {half: Counter[str]() for half in ("even", "odd")}
    pages, seconds = 0, 0.0
    for number, (name, evidence) in enumerate(sorted(evidence_of(Path(folder)).items())):
        path = Path(folder, "pdf", name)
        truth = {page: figures_on(path, page, text) for page, text in evidence.items()}
        started = time.process_time()
        document = read_document(path.read_bytes(), url=path.resolve().as_uri())
        seconds += time.process_time() - started
        pages += len(document.page_starts)
        for page, figures in truth.items():
            wrong = misplaced(figures, document, page)
            score = scores["odd" if number % 2 else "even"]
            score.update(pages=bool(figures), figures=len(figures), right=len(figures) - len(wrong))
            if wrong:
                print(f"{name} p. {page}: {len(wrong)} of {len(figures)}, such as {wrong[0]}")
    for half, score in (*scores.items(), ("all", scores["even"] + scores["odd"])):
        print(
            f"{half:4} filings: {score['right']} of {score['figures']} figures on {score['pages']}"
            f" pages are under their year ({score['right'] / score['figures']:.1%})"
        )
    print(f"{pages} pages, {1000 * seconds / pages:.0f} ms CPU a page")


def evidence_of(folder: Path) -> dict[str, dict[int, str]]:
    """Gathers the evidence's text by filing and page."""
    found: dict[str, dict[int, str]] = defaultdict(lambda: defaultdict(str))
    for line in (folder / "questions.jsonl").read_text("utf-8").splitlines():
        question = json.loads(line)
        for item in question["evidence"]:
            found[question["document"]][item["page"]] += f"{item['text']}\n"
    return found


def figures_on(path: Path, page: int, evidence: str) -> list[Figure]:
    """Lists the evidence's figures that are printed under a row of years."""
    quoted = set(_NUMBER.findall(evidence))
    figures: list[Figure] = []
    years: list[Word] = []
    for above, line in pairwise([[], *_lines(path, page)[:-1]]):  # the last is the footer
        dated = [word for word in line if _YEAR.fullmatch(word.text)]
        words = [word for word in line if re.search("[A-Za-z]", word.text)]
        if len(dated) > 1 and _stand_apart(dated, line):
            years = dated
        elif above and line[0].y - above[0].y > _WIDEST_GAP:
            years = []
        elif years:
            reach = 0.55 * min(b.x - a.x for a, b in pairwise(years))
            label = _letters(" ".join(word.text for word in words))
            for word in line[line.index(words[-1]) + 1 :] if words else line:
                year = min(years, key=lambda year: abs(year.x - word.x))
                figure = _FIGURE.fullmatch(word.text)
                if figure and figure[1] in quoted and abs(year.x - word.x) < reach:
                    figures.append(Figure(label, figure[1], year.text))
    return figures if len(figures) >= _LEAST_FIGURES else []


def _stand_apart(years: list[Word], line: list[Word]) -> bool:
    """Whether years head columns, and are not part of a label or a sentence."""
    before = line[: line.index(years[0])]
    has_figures = any(re.search(r"\d[,.]\d|\$\d", word.text) for word in line)
    is_spaced = not before or any(b.x - a.x > 60 for a, b in pairwise([*before, years[0]]))
    return (is_spaced or line[0].x > 200) and not has_figures


def _lines(path: Path, page: int) -> list[list[Word]]:
    command = ["pdftotext", "-bbox", "-f", str(page), "-l", str(page), str(path), "-"]
    markup = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    words = [
        Word(html.unescape(text).strip(), (float(a) + float(c)) / 2, (float(b) + float(d)) / 2)
        for a, b, c, d, text in _WORD.findall(markup)
    ]
    lines: list[list[Word]] = []
    for word in sorted((word for word in words if word.text), key=lambda word: word.y):
        if not lines or word.y - lines[-1][-1].y > 2.5:
            lines.append([])
        lines[-1].append(word)
    return [sorted(line, key=lambda word: word.x) for line in lines]


def misplaced(figures: list[Figure], document: Document, page: int) -> list[Figure]:
    """Lists the figures that the document does not have in their place. A cell counts once."""
    cells = list(_cells(document, page))
    wrong = []
    for figure in figures:
        same = (cell for cell in cells if cell[1:] == figure[1:] and figure.label in cell.label)
        if found := next(same, None):
            cells.remove(found)
        else:
            wrong.append(figure)
    return wrong


def _cells(document: Document, page: int) -> Iterator[Figure]:
    for table in re.finditer(r"^(\|.*)\n\|[ |-]+\n((?:\|.*\n?)+)", document.text, re.M):
        header = [set(_YEAR.findall(name)) for name in table[1].split("|")]
        for row in re.finditer(".+", table[2]):
            if document.page_at(table.start(2) + row.start()) == page:
                for years, cell in zip(header, row[0].split("|"), strict=False):
                    numbers = _NUMBER.findall(re.sub(r"\[.*?\]", "", cell))
                    if len(years) == len(numbers) == 1:
                        yield Figure(_letters(row[0]), numbers[0], *years)


def _letters(text: str) -> str:
    """Keeps the letters, less those of note marks, which each program writes in its own way."""
    return re.sub(r"[(\[]\w[)\]]|[^a-z]", "", text.lower())


if __name__ == "__main__":
    main(*sys.argv[1:])
