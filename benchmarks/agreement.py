"""Times the comparison of facts: python benchmarks/agreement.py CORPUS.jsonl.gz"""

import sys
import time
from datetime import UTC, date, datetime
from pathlib import Path

from doggedly.core.agreement.corroboration import agreement_in
from doggedly.core.evidence import Document, Snapshot
from doggedly.core.extractive.quoting import pick_findings
from doggedly.core.goal import Goal
from doggedly.core.run.steps import PromptContext
from doggedly.core.run.working_memory import Fact, WorkingMemory
from doggedly.core.spec import RunSpec, limits_for
from doggedly.evals.suites import CorpusPage, read_lines

SOURCES = 80


def main() -> None:
    goal = Goal(question="How does the virus spread?")
    spec = RunSpec(id="run", goal=goal, today=date.today(), limits=limits_for(goal, 50, 0))
    sources: dict[int, Snapshot] = {}
    facts: list[Fact] = []
    for number, page in enumerate(read_lines(Path(sys.argv[1]), CorpusPage)[:SOURCES], 1):
        document = Document(title=page.title, text=page.text)
        sources[number] = Snapshot(url=page.id, document=document, fetched_at=datetime.now(UTC))
        for found in pick_findings(document, [goal.question]):
            quote = found.claim
            facts.append(Fact(number=len(facts) + 1, source=number, quote=quote, **dict(found)))
    start = time.process_time()
    agreement = agreement_in(WorkingMemory(spec, PromptContext(), sources, tuple(facts), ()))
    seconds = time.process_time() - start
    print(f"{len(facts)} facts, {len(agreement.disputed)} disputed, {seconds:.1f} s of CPU")


if __name__ == "__main__":
    main()
