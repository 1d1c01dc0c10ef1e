"""Whether monitors report the real changes to a web, with the right kind, and nothing else.

Usage: python -m benchmarks.monitoring SEED TOPICS SUITE_FOLDER... [--rules]

TOPICS questions are drawn from each suite, and each gets a monitor in extractive mode. `--rules`
gives the pages straight to the rules, with no search, HTML or workflow. Mistakes go to stderr.
"""

import argparse
import asyncio
import os
import sys
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from benchmarks.monitoring.web import REAL, ChangingWeb, Topic, Truth
from doggedly.client import Client, Settings
from doggedly.core.evidence import Document
from doggedly.core.extractive.quoting import pick_findings
from doggedly.core.monitors.changes.across_sources import reconcile
from doggedly.core.monitors.changes.edits import edit_between
from doggedly.core.monitors.changes.judging import judge
from doggedly.core.monitors.records import Change, Quoted
from doggedly.core.run.working_memory import Finding
from doggedly.evals.suites import load_suite
from doggedly.evals.web import page_id_of
from doggedly.local.stack import stop_stack

ROUNDS, PAGES_A_TOPIC = 10, 8


class Product:
    def __init__(self, client: Client, name: str, topic: Topic) -> None:
        self.client, self.name, self.topic = client, name, topic

    async def baseline(self) -> list[tuple[str, str]]:
        goal = {"question": self.topic.question, "model": "none", "no_memory": True}
        goal["search"] = ["tavily"]  # the offline web, and no real one
        await self.client.monitors.add(self.name, goal, every="30d")
        check = await self.client.monitors.run(self.name)
        report = await self.client.report(check.report_id)
        pages = {source.id: page_id_of(source.url) for source in report.sources}
        return [(pages[fact.source_id], fact.quote) for fact in report.facts]

    async def check(self) -> list[Change]:
        check = await self.client.monitors.run(self.name)
        if check.state == "failed":
            print("failed:", check.problem, file=sys.stderr)
        return list(check.changes)


class Rules:
    def __init__(self, topic: Topic) -> None:
        self.topic, self.aims = topic, [topic.question]
        self.read = {id: self._document(id) for id in topic.articles}
        self.facts = {id: pick_findings(each, self.aims) for id, each in self.read.items()}

    async def baseline(self) -> list[tuple[str, str]]:
        return [(id, fact.claim) for id, facts in self.facts.items() for fact in facts]

    async def check(self) -> list[Change]:
        changes, standing = [], []
        for id, old in self.read.items():
            new = self.read[id] = old if id in self.topic.web.down else self._document(id)
            edit = edit_between(old, self.facts[id], new)
            self.facts[id], shifts = judge(old, new, edit, self.aims)
            standing += [self._quoted(id, fact) for fact in edit.kept]
            for kind, *sides in shifts:
                before, after = (side and self._quoted(id, side) for side in sides)
                changes.append(Change(kind=kind, before=before, after=after))
        return reconcile(changes, standing)

    def _document(self, id: str) -> Document:
        return Document(**self.topic.web.pages[id].model_dump(include={"title", "text"}))

    def _quoted(self, id: str, fact: Finding) -> Quoted:
        source = {"url": self.topic.web.url_of(id), "title": self.read[id].title, "sha256": id}
        now = datetime.now(UTC)
        return Quoted(claim=fact.claim, quote=fact.claim, confidence=1, fetched_at=now, **source)


def tells(change: Change, truth: Truth) -> bool:
    """It quotes the edited sentence, or a part of it, from the edited page."""
    for side, text in ((change.before, truth.before), (change.after, truth.after)):
        if side and text and page_id_of(side.url) == truth.page_id:
            quote = " ".join(side.quote.split())
            if quote in text or text in quote:
                return True
    return False


def score(changes: list[Change], truths: list[Truth], every: list[Truth], tally: Counter) -> None:
    """`every` has the other topics' changes too, since a monitor may read their pages."""
    for truth in truths:
        kinds = {change.kind for change in changes if tells(change, truth)}
        tally.update({("made", truth.kind): 1, ("found", truth.kind): truth.kind in kinds})
        if truth.kind not in kinds:
            print("missed:", truth, "told as", kinds, file=sys.stderr)
    told = set()
    for change in changes:
        # To tell of one change twice is a false alarm.
        quotes = tuple(side and side.quote for side in (change.before, change.after))
        real = quotes not in told and any(tells(change, truth) for truth in every)
        told.add(quotes)
        tally.update({("reported", change.kind): 1, ("real", change.kind): real})
        if not real:
            sides = [s and (page_id_of(s.url), s.quote) for s in (change.before, change.after)]
            print("false:", change.kind, *sides, file=sys.stderr)


def print_table(tally: Counter, cosmetic: Counter) -> None:
    print(f"{cosmetic.total()} cosmetic changes:", dict(cosmetic.most_common()))
    for name, kinds in (*((kind, [kind]) for kind in REAL), ("all", REAL)):
        found, made, real, reported = (
            sum(tally[column, kind] for kind in kinds)
            for column in ("found", "made", "real", "reported")
        )
        print(
            f"{name:13} recall {found}/{made} {found / (made or 1):.1%}"
            f"  precision {real}/{reported} {real / (reported or 1):.1%}"
        )


async def main(seed: int, count: int, folders: list[Path], rules: bool) -> None:
    suites = [load_suite(folder) for folder in folders]
    async with AsyncExitStack() as stack:
        web = ChangingWeb(page for suite in suites for page in suite.pages)
        await stack.enter_async_context(web)
        topics: list[Topic] = []
        for case in (case for suite in suites for case in Random(seed).sample(suite.cases, count)):
            taken = {id for topic in topics for id in topic.articles}
            ids = [id for id in web.best_for(case.question, PAGES_A_TOPIC) if id not in taken]
            topics.append(Topic(case.question, ids, web, seed))
        if rules:
            monitors = [Rules(topic) for topic in topics]
        else:
            home = {"DOGGEDLY_HOME": stack.enter_context(tempfile.TemporaryDirectory())}
            settings = web.settings(Settings.from_variables(os.environ | home))
            stack.push_async_callback(asyncio.to_thread, stop_stack, settings)
            client = await stack.enter_async_context(Client(settings))
            monitors = [Product(client, f"topic-{n}", topic) for n, topic in enumerate(topics)]
        for monitor in monitors:
            monitor.topic.watch(await monitor.baseline())
        tally: Counter = Counter()
        for _ in range(ROUNDS):
            truths = [topic.advance() for topic in topics]
            reports = await asyncio.gather(*(monitor.check() for monitor in monitors))
            for changes, own in zip(reports, truths, strict=True):
                score(changes, own, [truth for each in truths for truth in each], tally)
        print_table(tally, sum((topic.cosmetic for topic in topics), Counter()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--rules", action="store_true")
    asyncio.run(main(**vars(parser.parse_args())))
