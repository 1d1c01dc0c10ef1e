"""Researches a brief over its corpus, and shows how far each of an expert's points got.

Usage: python -m benchmarks.briefs DATA BRIEF --manuals DOC --out FOLDER (--relay DIR | --scripted)

DATA has briefs/briefs.jsonl and research/covidqa. DOC is the usr/share/doc of Debian's packages
postgresql-doc-15 and python3.11-doc. The run has standard depth, the default budget, no memory,
and one search backend: a paid stand-in for Tavily over the corpus. See relay.py for `--relay`.

A point is counted if it has a quote from a document. Texts are compared by their letters and digits
alone, in any case, so that white space and markup make no difference. A point's stage is the last
of these that it reached:

read   Its document is one of the run's sources.
shown  The whole quote is also in a prompt.
taken  The quote of one fact from that document covers more than half of the point's quote, at its
       place in the document. What the fact claims is not judged.
cited  The report's answer or one of its statements cites such a fact.
"""

import argparse
import asyncio
import json
import re
import sys
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import select

from benchmarks.lab_runs import describe_run, new_home, open_lab, prompts_of, research, save_report
from benchmarks.relay import Relay
from doggedly.core.report import Report
from doggedly.evals.suites import CorpusPage, read_lines
from doggedly.evals.web import page_html
from doggedly.readers import read_document
from doggedly.store.tables.run_tables import facts
from testkit.lab import Lab
from testkit.standins.models import Call
from testkit.standins.researcher import Researcher
from testkit.standins.site import SiteServer

MANUALS = {"postgresql": "postgresql-doc-15/html", "python": "python3.11/html"}


class Stage(IntEnum):
    MISSED = 0
    READ = 1
    SHOWN = 2
    TAKEN = 3
    CITED = 4


class Quote(NamedTuple):
    text: str
    cited: bool


class Source(NamedTuple):
    """`quotes` are those of the facts that were taken from it."""

    name: str
    text: str
    quotes: Sequence[Quote]


def plain(text: str) -> str:
    """Keeps the letters and digits, less marks such as the [12] that numbers a sentence."""
    return re.sub(r"\[[A-Z]?\d+\]|[\W_]", "", unicodedata.normalize("NFKC", text)).casefold()


def stage_of(quote: str, sources: Sequence[Source], prompts: Iterable[str]) -> Stage:
    """`sources` are the run's readings of the quote's document. `prompts` are `plain` already."""
    wanted = plain(quote)
    covering = [
        fact
        for source in sources
        for text in [plain(source.text)]
        for fact in source.quotes
        if 2 * _overlap(text, wanted, plain(fact.text)) > len(wanted)
    ]
    if covering:
        return Stage.CITED if any(fact.cited for fact in covering) else Stage.TAKEN
    if sources:
        return Stage.SHOWN if any(wanted in prompt for prompt in prompts) else Stage.READ
    return Stage.MISSED


def _overlap(text: str, one: str, other: str) -> int:
    """The most characters of the text that two of its parts have in common."""
    return max(
        (
            min(a + len(one), b + len(other)) - max(a, b)
            for a in _places(text, one)
            for b in _places(text, other)
        ),
        default=0,
    )


def _places(text: str, part: str) -> Iterator[int]:
    at = -1
    while part and (at := text.find(part, at + 1)) >= 0:
        yield at


def load_corpus(name: str, data: Path, manuals: Path | None) -> dict[str, bytes]:
    """Gives each page's HTML, by the name that the points know it by."""
    if name not in MANUALS:
        pages = read_lines(data / "research" / name / "corpus.jsonl.gz", CorpusPage)
        return {page.id: page_html(page).encode() for page in pages}
    if manuals is None or not (root := manuals / MANUALS[name]).is_dir():
        sys.exit(f"This brief needs --manuals, with a folder that holds {MANUALS[name]}.")
    return {
        file.relative_to(root).as_posix(): file.read_bytes()
        for file in sorted(root.rglob("*.html"))
    }


def is_findable(point: dict[str, str], corpus: dict[str, bytes]) -> bool:
    """Whether the point's quote is in Doggedly's reading of its document."""
    if (html := corpus.get(point["document"])) is None:
        return False
    document = read_document(html, url=point["document"], content_type="text/html; charset=utf-8")
    return plain(point["quote"]) in plain(document.text)


async def sources_of(lab: Lab, report: Report, site: SiteServer) -> list[Source]:
    statements = (each for section in report.sections for each in section.statements)
    cited = {*report.answer_fact_ids, *(id for each in statements for id in each.fact_ids)}
    with lab.database.read() as connection:
        rows = connection.execute(select(facts).where(facts.c.run_id == report.id)).all()
    return [
        Source(
            site.name_of(source.url),
            await lab.client.source(report.id, source.id),
            [Quote(r.quote, f"F{r.number}" in cited) for r in rows if f"S{r.source}" == source.id],
        )
        for source in report.sources
    ]


async def measure(
    brief: dict[str, Any], options: argparse.Namespace, answer: Callable[[Call], object]
) -> None:
    corpus = load_corpus(brief["corpus"], options.data, options.manuals)
    site = SiteServer(corpus)
    if options.relay:
        # Prompts hold addresses, so only the same port lets their replies be replayed.
        site.wished_port = 20_000 + zlib.crc32(bytes(options.relay.resolve())) % 10_000
    with site:
        async with open_lab(options.out / f"{brief['id']}.logs", answer) as lab:
            lab.variables |= site.variables
            report = await research(lab, brief["question"], search=["tavily"])
            await save_report(lab, report, options.out, brief["id"])
            sources, bill = await sources_of(lab, report, site), lab.model.billed

    prompts = [plain(prompt) for prompt in prompts_of(bill)]
    points = [point for point in brief["points"] if point.get("quote")]
    stages, details, lost = [], [], 0
    for point in points:
        readings = [source for source in sources if source.name == point["document"]]
        stages.append(stage := stage_of(point["quote"], readings, prompts))
        details.append(f"{stage.name.lower():6} {point['document']}: {point['text']}")
        if not is_findable(point, corpus):
            lost += 1
            details.append(f"       Our reading lacks its quote: {point['quote']}")
    (options.out / f"{brief['id']}.points.txt").write_text("\n".join([*details, ""]), "utf-8")
    reached = (f"{sum(s >= each for s in stages)} {each.name.lower()}" for each in Stage if each)
    print(
        *([] if options.totals else details),
        f"{brief['id']}: of {len(points)} quoted points, {', '.join(reached)}",
        f"{len(points) - lost} of the quotes are in our reading of their documents",
        *describe_run(report, bill, site.billed_usd),
        f"The report is {options.out / brief['id']}.md",
        sep="\n",
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("brief", help="its id")
    parser.add_argument("--manuals", type=Path, metavar="DOC")
    parser.add_argument("--out", type=Path, required=True, help="for the report, points and log")
    parser.add_argument("--totals", action="store_true", help="print nothing of the points")
    model = parser.add_mutually_exclusive_group(required=True)
    model.add_argument("--relay", type=Path, metavar="DIR")
    model.add_argument("--scripted", action="store_true", help="use the tests' scripted model")
    options = parser.parse_args()
    if not (file := options.data / "briefs" / "briefs.jsonl").is_file():
        parser.error(f"there is no {file}")
    briefs = {each["id"]: each for each in map(json.loads, file.read_bytes().splitlines())}
    if options.brief not in briefs:
        parser.error(f"the briefs are {', '.join(briefs)}")
    if options.relay and options.out.resolve().is_relative_to(options.relay.resolve()):
        parser.error("--out gets the points, so it must be outside the relay's folder")
    options.out.mkdir(parents=True, exist_ok=True)
    with new_home(), Relay(options.relay) if options.relay else nullcontext(Researcher()) as answer:
        asyncio.run(measure(briefs[options.brief], options, answer))


if __name__ == "__main__":
    main()
