"""Asks analysts' questions of company filings: does the evidence reach a model, and at what cost?

Usage: python -m benchmarks.analysts FOLDER --cache DIR [--own] [--sample N] [--ranking]
       python -m benchmarks.analysts FOLDER --cache DIR --sample N --index I --relay DIR --out DIR

FOLDER holds FinanceBench's questions.jsonl and pdf/. A run's source is all of pdf/, or with `--own`
the question's own filing. The filings are indexed once, in `--cache`, and runs work on a copy.

The scripted model only searches for the question, and takes from each request up to three
sentences that share words with it. The evidence has reached a model if the run's prompts hold half
of each item's figures (those with a separator or a decimal point), or, for an item with under ten
figures, half of its runs of four words.

`--ranking` makes no runs: it shows where the library ranks each question's filing. `--relay` has
one question answered through relay.py, and prints the report's answer beside the right one.
"""

import argparse
import asyncio
import json
import random
import re
import sqlite3
import statistics
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

from benchmarks.lab_runs import describe_run, new_home, open_lab, prompts_of, research, save_report
from benchmarks.relay import Relay
from doggedly.core.text.terms import terms
from doggedly.library.indexing import index_paths
from doggedly.library.search import Library
from doggedly.store.database import Database
from testkit.lab import Lab
from testkit.standins.models import Call
from testkit.standins.researcher import Researcher, sentences_in

Question = dict[str, Any]

_FIGURE = re.compile(r"\d+(?:[,.]\d+)+")
_SENTENCE_NUMBER = re.compile(r"^\[\d+\] ", re.MULTILINE)
_LEAST_FIGURES = 10
_FACTS_A_REQUEST, _LEAST_SHARED_TERMS = 3, 3
_TOPS = (1, 2, 4, 8)


def has_reached(evidence: Iterable[str], prompts: Iterable[str]) -> bool:
    shown = _SENTENCE_NUMBER.sub("", "\n".join(prompts))
    for item in evidence:
        parts = _figures if len(_figures(item)) >= _LEAST_FIGURES else _runs_of_words
        if 2 * len(parts(item) & parts(shown)) < len(parts(item)):
            return False
    return True


def _figures(text: str) -> set[str]:
    return set(_FIGURE.findall(text))


def _runs_of_words(text: str) -> set[str]:
    words = re.findall(r"\w+", text.casefold())
    return {" ".join(words[at : at + 4]) for at in range(max(len(words) - 3, 1))}


def scripted_model(question: str) -> Researcher:
    wanted = set(terms(question))

    def analyze(call: Call) -> dict[str, object]:
        sentences = sentences_in(call)
        shared = {n: len(wanted.intersection(terms(text))) for n, text in sentences.items()}
        best = sorted(shared, key=lambda number: -shared[number])[:_FACTS_A_REQUEST]
        return {
            "facts": [
                {"from": number, "to": number, "claim": sentences[number], "trust": "high"}
                for number in best
                if shared[number] >= min(_LEAST_SHARED_TERMS, len(wanted))
            ]
        }

    researcher = Researcher()
    researcher.always("analyze", analyze)
    return researcher


def index_into(home: Path, cache: Path, filings: Path) -> str:
    """Brings the cached index up to date, copies it into the home, and gives the corpus's id."""
    cache.mkdir(parents=True, exist_ok=True)
    with closing(Database(f"sqlite:///{cache / 'doggedly.db'}")) as database:
        corpus = index_paths(database, [filings])
    with (
        closing(sqlite3.connect(cache / "doggedly.db")) as original,
        closing(sqlite3.connect(home / "doggedly.db")) as copy,
    ):
        original.backup(copy)
    return corpus.id


def show_ranking(questions: Sequence[Question], home: Path, corpus_id: str) -> None:
    ranks = []
    with closing(Database(f"sqlite:///{home / 'doggedly.db'}")) as database:
        for question in questions:
            hits = Library(database).search(corpus_id, question["question"], max(_TOPS))
            own = (rank for rank, hit in enumerate(hits, 1) if _is_filing(hit.url, question))
            ranks.append(next(own, max(_TOPS) + 1))
    for top in _TOPS:
        print(f"The filing is in the top {top}: {_share([rank <= top for rank in ranks])}")


def _is_filing(url: str, question: Question) -> bool:
    return url.endswith(Path("/", question["document"]).as_uri().removeprefix("file://"))


def _share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)} ({statistics.mean(outcomes):.1%})"


async def ask(lab: Lab, question: Question, options: argparse.Namespace) -> tuple[bool, float]:
    """Makes one run. Gives whether the evidence reached a model, and the bill."""
    for record in (lab.model.billed, lab.model.calls, lab.model.requests):
        record.clear()
    source = options.folder / "pdf" / (question["document"] if options.own else "")
    report = await research(lab, question["question"], sources=[str(source)])
    bill, evidence = list(lab.model.billed), [item["text"] for item in question["evidence"]]
    if reached := has_reached(evidence, prompts_of(bill)):
        outcome = "reached"
    elif own := next((each for each in report.sources if _is_filing(each.url, question)), None):
        is_there = has_reached(evidence, [await lab.client.source(report.id, own.id)])
        outcome = "MISSED: its filing was read" + ("" if is_there else ", but our text lacks it")
    else:
        outcome = "MISSED: its filing was not read"
    counts = f"{len(report.sources):2} sources {len(bill):3} calls"
    print(f"{question['id']} ${lab.billed_usd:.3f} {counts}  {outcome}", flush=True)
    if options.out:
        await save_report(lab, report, options.out, question["id"])
    if options.relay:
        print(*describe_run(report, bill), sep="\n")
        print(f"Question: {question['question']}")
        print(f"Answer:   {report.answer}\nGold:     {question['answer']}")
    return reached, lab.billed_usd


async def measure(
    questions: Sequence[Question],
    options: argparse.Namespace,
    home: Path,
    relay: Callable[[Call], object] | None,
) -> None:
    results = []
    logs = options.out / f"{questions[0]['id']}.logs" if options.out else home
    async with open_lab(logs, relay or Researcher()) as lab:
        for question in questions:
            lab.model.answer = relay or scripted_model(question["question"])
            results.append(await ask(lab, question, options))
    reached, costs = zip(*results, strict=True)
    print(f"The evidence reached a model: {_share(reached)}")
    print(f"A run costs ${statistics.mean(costs):.3f} on average, and at most ${max(costs):.3f}")


def chosen_questions(parser: argparse.ArgumentParser, options: Any) -> list[Question]:
    if not (file := options.folder / "questions.jsonl").is_file():
        parser.error(f"there is no {file}")
    questions = [json.loads(line) for line in file.read_bytes().splitlines()]
    if options.sample is not None:
        if not 1 <= options.sample <= len(questions):
            parser.error(f"--sample must be from 1 to {len(questions)}")
        questions = random.Random(options.seed).sample(questions, options.sample)
    if options.index is None:
        return questions
    if not 1 <= options.index <= len(questions):
        parser.error(f"--index must be from 1 to {len(questions)}")
    return [questions[options.index - 1]]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--cache", type=Path, required=True, metavar="DIR")
    parser.add_argument("--own", action="store_true", help="give a run only its own filing")
    parser.add_argument("--sample", type=int, metavar="N", help="draw this many questions")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--index", type=int, metavar="I", help="ask only the Ith, counted from 1")
    parser.add_argument("--out", type=Path, metavar="DIR", help="for the reports and the log")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--ranking", action="store_true")
    mode.add_argument("--relay", type=Path, metavar="DIR")
    options = parser.parse_args()
    questions = chosen_questions(parser, options)
    if options.relay and len(questions) > 1:
        parser.error("a relay's folder serves one question, so choose one with --index")
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
    with new_home() as home, Relay(options.relay) if options.relay else nullcontext() as relay:
        corpus_id = index_into(home, options.cache, options.folder / "pdf")
        if options.ranking:
            show_ranking(questions, home, corpus_id)
        else:
            asyncio.run(measure(questions, options, home, relay))


if __name__ == "__main__":
    main()
