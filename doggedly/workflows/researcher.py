"""A child workflow that runs the research loop on one sub-question of a deep run."""

import asyncio
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from temporalio import workflow
from temporalio.exceptions import ApplicationError

from doggedly.core.errors import DoggedlyError
from doggedly.core.run.controls import Controls
from doggedly.core.run.delegation import ChildControls, ChildInput, ChildResult
from doggedly.workflows.calls import abandon
from doggedly.workflows.loop import CONTINUE_AS_NEW, research
from doggedly.workflows.run import CannotStartError, Run


class _ChildStatus:
    """The parent publishes the run's status, and its signals say when that is in force."""

    in_force = True

    def show(self, phase: str, step: str) -> None:
        workflow.set_current_details(f"**{phase}**")

    async def publish_again(self) -> None:
        await workflow.sleep(1)


@workflow.defn(name="Researcher")
class ResearcherWorkflow:
    @workflow.init
    def __init__(self, child_input: ChildInput) -> None:
        self._controls = Controls()
        self._wrap_up = False
        self._obey(child_input.orders)

    @workflow.run
    async def run(self, child_input: ChildInput) -> ChildResult:
        state, controls = child_input.notebook, self._controls
        run = Run(child_input.spec, state, controls, _ChildStatus(), child_input.researcher)
        work = asyncio.create_task(research(run))
        await workflow.wait_condition(
            lambda: work.done() or self._wrap_up or bool(controls.problem)
        )
        if not work.done():
            await abandon(work)
            return ChildResult(notebook=state, problem=controls.problem)
        try:
            ending = work.result()
        except CannotStartError as error:
            return ChildResult(notebook=state, problem=error.problem)
        except DoggedlyError as error:
            raise ApplicationError(str(error), non_retryable=True) from None
        # A researcher with a long history ends, where its parent would continue as new.
        stop_reason = "stalled" if ending == CONTINUE_AS_NEW else ending
        return ChildResult(notebook=state, stop_reason=stop_reason)

    @workflow.signal
    def orders(self, *arguments: Any) -> None:
        with suppress(ValidationError, IndexError):
            self._obey(ChildControls.model_validate(arguments[0]))

    def _obey(self, orders: ChildControls) -> None:
        self._controls.paused, self._controls.budget_usd = orders.paused, orders.budget_usd
        self._wrap_up |= orders.wrap_up
