"""A monitor's Temporal Schedule. Only the server reads cron lines and works out times."""

import math
import secrets
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from temporalio.api.workflowservice.v1 import ListScheduleMatchingTimesRequest
from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionExecutionStartWorkflow,
    ScheduleActionStartWorkflow,
    ScheduleAlreadyRunningError,
    ScheduleDescription,
    ScheduleOverlapPolicy,
    SchedulePolicy,
    ScheduleSpec,
    ScheduleState,
    ScheduleUpdate,
)
from temporalio.service import RPCError, RPCStatusCode

from doggedly.client.gateway import explained, unless_missing
from doggedly.client.monitors.cadence import plain_interval
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.records import SCHEDULE_PREFIX
from doggedly.core.run.steps import TASK_QUEUE, WORKFLOW_TASK_TIMEOUT

# Under any other policy, a trigger that comes during a check can be dropped in silence.
_OVERLAP = ScheduleOverlapPolicy.BUFFER_ALL
_LONGEST_MONTH = timedelta(days=31)
_YEAR = timedelta(days=400)
# 29 February can be eight years away.
_HORIZON = timedelta(days=9 * 366)
# A month of minutes. The server lists a thousand times at once.
_MOST_FIRINGS = 45_000
_CRON_FIX = 'Give minute, hour, day, month and weekday, such as "0 9 * * 1-5".'


class MonitorSchedule:
    def __init__(self, client: Client, name: str) -> None:
        self._client, self._name, self._id = client, name, SCHEDULE_PREFIX + name
        self._handle = client.get_schedule_handle(self._id)

    async def describe(self) -> ScheduleDescription | None:
        with unless_missing():
            return await self._handle.describe()
        return None

    async def policy_for(self, spec: ScheduleSpec) -> SchedulePolicy:
        """Checks a spec, and returns its policy.

        After any time offline, the catch-up window must hold a missed firing, but few of them:
        each starts a workflow. So it is a little longer than the longest gap between two.
        """
        gap = plain_interval(spec) or await self._longest_gap(spec)
        return SchedulePolicy(overlap=_OVERLAP, catchup_window=gap * 1.05 + timedelta(seconds=10))

    async def create(self, spec: ScheduleSpec, policy: SchedulePolicy) -> None:
        try:
            with explained():
                await self._client.create_schedule(self._id, Schedule(self._action(), spec, policy))
        except ScheduleAlreadyRunningError:
            cause = f"Temporal already has a schedule {self._id!r}."
            fix = "Choose another name, or delete that schedule."
            raise DoggedlyError(ErrorKind.USAGE, cause, fix) from None

    async def update(self, spec: ScheduleSpec, policy: SchedulePolicy) -> None:
        with explained():
            await self._handle.update(
                lambda now: ScheduleUpdate(
                    replace(now.description.schedule, spec=spec, policy=policy)
                )
            )

    async def trigger(self) -> None:
        with unless_missing():
            return await self._handle.trigger(overlap=_OVERLAP)
        raise self.deleted()

    async def set_paused(self, paused: bool) -> None:
        with unless_missing():
            return await (self._handle.pause() if paused else self._handle.unpause())
        raise self.deleted()

    async def delete(self) -> None:
        """Deletes the schedule, and terminates the checks that it started."""
        running = await self.running()
        with unless_missing():
            await self._handle.delete()
        for workflow_id in running:
            with unless_missing():
                await self._client.get_workflow_handle(workflow_id).terminate("Monitor removed")

    async def running(self) -> set[str]:
        """Returns the ids of its open workflows, from the search, which lags, and the schedule."""
        query = f"TemporalScheduledById = '{self._id}' AND ExecutionStatus = 'Running'"
        with explained():
            ids = {workflow.id async for workflow in self._client.list_workflows(query)}
        described = await self.describe()
        for action in described.info.running_actions if described else ():
            if isinstance(action, ScheduleActionExecutionStartWorkflow):
                ids.add(action.workflow_id)
        return ids

    async def most_per_month(self, spec: ScheduleSpec, zone: str, enough: float) -> float:
        """Counts the firings in the fullest calendar month ahead, no further than `enough`."""
        if every := plain_interval(spec):
            return math.ceil(_LONGEST_MONTH / every)
        months: Counter[tuple[int, int]] = Counter()
        with explained():
            async for moment in self._firings(self._id):
                month = moment.astimezone(ZoneInfo(zone)).timetuple()[:2]
                months[month] += 1
                if months[month] >= enough or months.total() == _MOST_FIRINGS:
                    return enough
        return max(months.values(), default=0)

    def deleted(self) -> DoggedlyError:
        return DoggedlyError(
            ErrorKind.NOT_FOUND,
            f"The schedule of the monitor {self._name!r} was deleted in Temporal.",
            f"Give it another with `doggedly monitor edit {self._name} --every 1d`, or remove it.",
        )

    def _action(self) -> ScheduleActionStartWorkflow:
        return ScheduleActionStartWorkflow(
            "Monitor",
            self._name,
            id=self._id,
            task_queue=TASK_QUEUE,
            task_timeout=WORKFLOW_TASK_TIMEOUT,
        )

    async def _longest_gap(self, spec: ScheduleSpec) -> timedelta:
        """Returns the longest time between two firings, and refuses a spec that has none.

        The server lists the times only of a schedule that exists. A paused trial one is used, so
        that a refused edit leaves the real one as it was.
        """
        line = " ".join(spec.cron_expressions)
        trial_id = f"doggedly-trial-{secrets.token_hex(8)}"
        trial = Schedule(self._action(), spec, state=ScheduleState(paused=True))
        gap, last = timedelta(), datetime.now(UTC)
        with explained():
            try:
                await self._client.create_schedule(trial_id, trial)
                async for moment in self._firings(trial_id):
                    gap, last = max(gap, moment - last), moment
            except RPCError as error:
                if error.status != RPCStatusCode.INVALID_ARGUMENT:
                    raise
                reason = error.message.removeprefix("Invalid schedule spec: ").rstrip(".")
                cause = f"{line!r:.60} is not a valid cron line: {reason}."
                raise DoggedlyError(ErrorKind.USAGE, cause, _CRON_FIX) from None
            finally:
                with suppress(RPCError):
                    await self._client.get_schedule_handle(trial_id).delete()
        if not gap:
            cause = f"The cron line {line!r:.60} never fires." if line else "It would never fire."
            raise DoggedlyError(ErrorKind.USAGE, cause, _CRON_FIX)
        return gap

    async def _firings(self, schedule_id: str) -> AsyncIterator[datetime]:
        """Yields the times of at least the next year, up to `_MOST_FIRINGS`."""
        now = datetime.now(UTC)
        request = ListScheduleMatchingTimesRequest(
            namespace=self._client.namespace, schedule_id=schedule_id
        )
        request.end_time.FromDatetime(now + _HORIZON)
        last, count = now, 0
        while last < now + _YEAR and count < _MOST_FIRINGS:
            request.start_time.FromDatetime(last)
            service = self._client.workflow_service
            page = await service.list_schedule_matching_times(request, retry=True)
            moments = [stamp.ToDatetime(UTC) for stamp in page.start_time]
            if not moments or moments[-1] <= last:
                return
            for moment in moments:
                yield moment
            last, count = moments[-1], count + len(moments)
