"""The tools that start a run, wait for it and steer it."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from doggedly.client import Client, DoggedlyError, ErrorKind
from doggedly.client.intake import OnIndexing
from doggedly.server.mcp import arguments
from doggedly.server.mcp.results import RunDetails

Action = Literal["pause", "resume", "redirect", "set_plan", "set_budget", "finish", "cancel"]

_TAKES = {"redirect": ("text", "ban", "sources"), "set_plan": ("plan",), "set_budget": ("budget",)}
_PROGRESS_SECONDS = 0.5


class RunningTools:
    def __init__(self, client: Client) -> None:
        self._client = client

    @arguments.with_research_options
    async def start_research(
        self,
        context: Context[None, Any],
        question: arguments.Question,
        follow_up_to: arguments.FollowUpTo = None,
        idempotency_key: arguments.IdempotencyKey = None,
        **given: Any,
    ) -> RunDetails:
        """Start researching a question, on the web or in given sources, for a cited report.

        Returns a run_id, not the answer: the run goes on in the background, for seconds or many
        minutes. Call check_research next. It may spend the user's money, so start one run for a
        question. Leave out any option that the user has not asked for, above all the budget.

        With sources, the web is not searched. A local source is an absolute path on the user's
        computer, and is indexed before this returns; a large new folder takes minutes.
        """
        # Zero is a value here: a budget of 0 must not become the default.
        numbers = {name: value for name, value in given.items() if type(value) in (int, float)}
        options: dict[str, Any] = _given(**given) | numbers
        budget = options.pop("budget", None)
        if not follow_up_to:
            goal = {"question": question, "budget": budget, **options}
            started = self._client.start(
                goal, on_indexing=_progress_to(context), idempotency_key=idempotency_key
            )
        elif options:
            cause = f"A follow-up takes no {min(options)}: it keeps the earlier run's options."
            raise DoggedlyError(ErrorKind.USAGE, cause, "Leave that out, or follow_up_to.")
        else:
            started = self._client.ask(
                follow_up_to, question, budget=budget, idempotency_key=idempotency_key
            )
        return RunDetails.of(await started)

    async def check_research(
        self,
        run_id: arguments.RunId,
        wait_seconds: Annotated[float, Field(ge=0, le=25, description="0 to 25.")] = 20,
    ) -> RunDetails:
        """Wait for a run, and get its state, plan and spending. `next` says what to call next.

        Returns when the run ends, pauses or needs its plan approved, or else after wait_seconds.
        If it is still running, call again, or give the user the run_id and come back later.
        """
        status = await self._client.status(run_id)
        if status.state == "running" and wait_seconds:
            with suppress(TimeoutError):
                async with asyncio.timeout(wait_seconds):
                    async for status in self._client.watch(run_id):
                        if status.state != "running":
                            break
        return RunDetails.of(status)

    async def steer_research(
        self,
        run_id: arguments.RunId,
        action: Action,
        text: arguments.Direction = "",
        ban: arguments.Ban = (),
        sources: arguments.MoreSources = (),
        plan: arguments.Plan = (),
        budget: arguments.NewBudget = None,
    ) -> RunDetails:
        """Change a run that is running or paused, and get its new state. The actions:

        - pause: start no more paid calls until resume.
        - resume: go on after a pause, or approve the plan that waits for approval.
        - redirect: plan again, keeping the facts found. Give any of text, ban and sources.
        - set_plan: replace the sub-questions with `plan`, and approve them.
        - set_budget: change the cap to `budget`. Also revives a run that ended at its cap.
        - finish: stop researching and write the report now. It cannot be resumed.
        - cancel: end it for good and pay nothing more. The report is the quotes found so far.

        A redirect also ends the wait for approval. After `pause`, only resume, finish and cancel
        make a run move. To ask more of one that has ended, use start_research with follow_up_to.
        """
        given = _given(text=text, ban=ban, sources=sources, plan=plan, budget=budget)
        if stray := given.keys() - _TAKES.get(action, ()):
            cause = f"The action {action} takes no {min(stray)}."
            raise DoggedlyError(ErrorKind.USAGE, cause, "Make one call for each action.")
        client = self._client
        match action:
            case "redirect" if given:
                return RunDetails.of(await client.redirect(run_id, text, ban=ban, sources=sources))
            case "set_plan" if plan:
                return RunDetails.of(await client.set_plan(run_id, plan))
            case "set_budget" if budget is not None:
                return RunDetails.of(await client.set_budget(run_id, budget))
            case "pause" | "resume" | "finish" | "cancel":
                return RunDetails.of(await getattr(client, action)(run_id))
        cause = f"The action {action} needs {' or '.join(_TAKES[action])}."
        raise DoggedlyError(ErrorKind.USAGE, cause)


def _given(**values: object) -> dict[str, object]:
    """Drops the empty values, with which models often fill arguments that they do not mean."""
    return {name: value for name, value in values.items() if value}


def _progress_to(context: Context[None, Any]) -> OnIndexing:
    loop, due = asyncio.get_running_loop(), 0.0

    def report(done: int, total: int) -> None:
        nonlocal due
        if done and time.monotonic() >= due:
            due = time.monotonic() + _PROGRESS_SECONDS
            sending = context.report_progress(done, total, "Indexing files")
            asyncio.run_coroutine_threadsafe(sending, loop)

    return report
