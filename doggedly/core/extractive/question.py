"""The question as the rules match it against a page's words."""

from dataclasses import replace

from doggedly.core.run.working_memory import WorkingMemory
from doggedly.core.sources.named import without_sources
from doggedly.core.text.terms import terms


def with_plain_question(memory: WorkingMemory) -> WorkingMemory:
    """Takes out the addresses of sources, since no page that answers has their words.

    If the question is no more than an address, it asks what its source is about.
    """
    goal = memory.spec.goal
    question = without_sources(goal.question)
    if question == goal.question:
        return memory
    if not terms(question):
        titles = (source.document.title for _, source in sorted(memory.sources.items()))
        question = next(filter(None, titles), "")
    goal = goal.model_copy(update={"question": question or goal.question})
    return replace(memory, spec=memory.spec.model_copy(update={"goal": goal}))
