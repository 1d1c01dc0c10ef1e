"""How a lead divides a deep run among researchers, and takes in what they bring back."""

from doggedly.core.plan import Batch, SubQuestion
from doggedly.core.report import StopReason
from doggedly.core.run.state import ResearchState
from doggedly.core.spec import RunSpec
from doggedly.core.status import Problem
from doggedly.core.value import Value

MOST_AT_ONCE = 8
ROUNDS_PER_RESEARCHER = 3


class ChildControls(Value):
    """The lead's steering, as its researchers need it."""

    paused: bool
    budget_usd: float
    wrap_up: bool = False


class ChildInput(Value):
    spec: RunSpec
    researcher: str
    notebook: ResearchState
    orders: ChildControls


class ChildResult(Value):
    """`stop_reason` is None if the researcher was called back, or met a `problem`."""

    notebook: ResearchState
    stop_reason: StopReason | None = None
    problem: Problem | None = None


def ready_sub_questions(lead: ResearchState) -> list[SubQuestion]:
    """Those that wait for no answer, as many as there is room for."""
    settled = {item.number for item in lead.brief.plan if item.state != "open"} | {*lead.delegated}
    waiting = [item for item in lead.brief.plan if item.number not in settled]
    ready = [item for item in waiting if item.after is None or item.after in settled]
    return ready[: min(MOST_AT_ONCE, lead.sources_left // 2, lead.tool_calls_left // 4)]


def child_state(
    lead: ResearchState, item: SubQuestion, batch: Batch, *, has_model: bool
) -> ResearchState:
    """A researcher starts from what the lead has, with a share of what is left.

    One share stays with the lead, and one with each sub-question that must still wait.
    """
    open_items = [
        i for i in lead.brief.plan if i.state == "open" and i.number not in lead.delegated
    ]
    shares = len(open_items) + 1
    limits = {
        "max_sources": len(lead.sources) + max(lead.sources_left // shares, 2),
        "max_tool_calls": max(lead.tool_calls_left // shares, 4),
        "max_iterations": min(
            ROUNDS_PER_RESEARCHER, lead.limits.max_iterations - lead.iteration + 1
        ),
    }
    searches = tuple(s for s in batch.searches if s.sub_question == item.number and has_model)
    return ResearchState(
        limits=lead.limits.model_copy(update=limits),
        brief=lead.brief.model_copy(update={"focus": item.text}),
        pending=Batch(searches=searches),
        tried_urls=dict(lead.tried_urls),
        recalled=list(lead.recalled),
        search_worked=lead.search_worked,
        planned=has_model,
        second_guessed=True,
    )


def merge_child(lead: ResearchState, item: SubQuestion, result: ChildResult) -> None:
    theirs = result.notebook
    found = theirs.facts_found > 0
    lead.tool_calls += theirs.tool_calls
    lead.fetched += theirs.fetched
    lead.facts_found += theirs.facts_found
    for url, source in theirs.tried_urls.items():
        lead.tried_urls[url] = source or lead.tried_urls.get(url)
    lead.unanalysed += [source for source in theirs.unanalysed if source not in lead.unanalysed]
    cut_off = result.stop_reason in (None, "budget", "max_tokens")
    left = theirs.pending if cut_off else Batch(analyses=theirs.pending.analyses)
    searches = tuple(s.model_copy(update={"sub_question": item.number}) for s in left.searches)
    lead.pending += Batch(searches=searches, reads=left.reads, analyses=left.analyses)
    lead.pending += Batch(analyses=tuple(theirs.unanalysed))
    lead.revise(
        fact_mark=max(lead.brief.fact_mark, theirs.brief.fact_mark),
        source_mark=max(lead.brief.source_mark, theirs.brief.source_mark),
    )
    for gap in theirs.gaps:
        lead.note_gap(gap)
    lead.note_withheld(theirs.withheld)
    lead.branch_lost |= theirs.branch_lost
    lead.page_outage |= theirs.page_outage
    lead.search_worked |= theirs.search_worked
    lead.out_of_tokens |= theirs.out_of_tokens
    if theirs.capped_at is not None:
        lead.capped_at = max(lead.capped_at or 0, theirs.capped_at)
    # One that was cut off is handed out again, if the run goes on.
    if cut_off:
        return
    lead.delegated.append(item.number)
    same = next((each for each in theirs.brief.plan if each.text == item.text), item)
    if same.state == "answered":
        lead.mark(item.number, state="answered", answer=same.answer)
    elif not found:
        lead.mark(item.number, state="pruned")
