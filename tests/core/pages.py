"""Working memory made from a few short pages, as the rules would have read them."""

from datetime import UTC, date, datetime

from doggedly.core.evidence import Document, Snapshot
from doggedly.core.extractive.quoting import pick_findings
from doggedly.core.goal import Goal
from doggedly.core.run.steps import PromptContext
from doggedly.core.run.working_memory import Fact, WorkingMemory
from doggedly.core.spec import RunSpec, limits_for
from doggedly.core.text.passages import Relevance
from doggedly.core.text.windows import best_spans, with_contexts


def memory_of(question, pages, *, actions=(), brief=None, **options):
    goal = Goal(question=question, **options)
    spec = RunSpec(id="run", goal=goal, today=date(2026, 1, 1), limits=limits_for(goal, 50, 0))
    brief = brief or PromptContext()
    sources, facts = {}, []
    for number, (title, text) in enumerate(pages.items(), 1):
        document = Document(title=title, text=text)
        url = f"https://site{number}.example/"
        sources[number] = Snapshot(url=url, document=document, fetched_at=datetime.now(UTC))
        for found in pick_findings(document, [question, *goal.criteria, *brief.directions]):
            quote = text[found.start : found.end]
            facts.append(Fact(number=len(facts) + 1, source=number, quote=quote, **dict(found)))
    return WorkingMemory(spec, brief, sources, tuple(facts), tuple(actions))


def excerpt(page, wanted, size):
    """The spans that a model is shown when it has room for only so much."""
    scores = Relevance(wanted, [page]).scores(page)
    return with_contexts(page, best_spans(page, scores, range(len(page.spans)), size))
