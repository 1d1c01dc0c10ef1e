"""How a deep run is divided among researchers, the child workflows of its own workflow."""

from doggedly.core.plan import Batch, SubQuestion
from doggedly.core.report import StopReason
from doggedly.core.run.allowance import Allowance
from doggedly.core.run.state import ResearchState
from doggedly.core.spec import RunSpec
from doggedly.core.status import Problem
from doggedly.core.value import Value

MOST_AT_ONCE = 8
ROUNDS_PER_RESEARCHER = 3


class ChildControls(Value):
    """The parent's steering, as its researchers need it."""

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


def ready_sub_questions(parent: ResearchState) -> list[SubQuestion]:
    """Returns those that wait for no answer, as many as there is room for."""
    settled = {item.number for item in parent.brief.plan if item.state != "open"}
    settled.update(parent.delegated)
    waiting = [item for item in parent.brief.plan if item.number not in settled]
    ready = [item for item in waiting if item.after is None or item.after in settled]
    return ready[: min(MOST_AT_ONCE, parent.sources_left // 2, parent.tool_calls_left // 4)]


def child_state(
    parent: ResearchState, item: SubQuestion, batch: Batch, allowance: Allowance, *, has_model: bool
) -> ResearchState:
    """A researcher starts from what the parent has, with a share of what is left.

    One share stays with the parent, and one with each sub-question that must still wait.
    """
    open_items = [
        i for i in parent.brief.plan if i.state == "open" and i.number not in parent.delegated
    ]
    shares = len(open_items) + 1
    at_once = len(ready_sub_questions(parent))
    places = min(parent.sources_left // shares, allowance.places // at_once)
    limits = {
        "max_sources": parent.places_taken + max(places, 2),
        "max_tool_calls": max(parent.tool_calls_left // shares, 4),
        "max_iterations": min(
            ROUNDS_PER_RESEARCHER, parent.limits.max_iterations - parent.iteration + 1
        ),
    }
    searches = tuple(s for s in batch.searches if s.sub_question == item.number and has_model)
    return ResearchState(
        limits=parent.limits.model_copy(update=limits),
        brief=parent.brief.model_copy(update={"focus": item.text}),
        usage=parent.usage,
        costs=parent.costs,
        round_limit=allowance.limit if parent.costs else None,
        portion=1 / at_once,
        pending=Batch(searches=searches),
        empty=list(parent.empty),
        parts=dict(parent.parts),
        tried_urls=dict(parent.tried_urls),
        recalled=list(parent.recalled),
        search_worked=parent.search_worked,
        planned=has_model,
        second_guessed=True,
    )
