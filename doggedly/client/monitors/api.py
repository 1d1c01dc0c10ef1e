"""`Client.monitors`: questions that are checked again on a schedule."""

import secrets
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from doggedly.client import intake
from doggedly.client.caller_limits import CallerLimits
from doggedly.client.gateway import TemporalGateway
from doggedly.client.monitors import cadence
from doggedly.client.monitors.check_waiting import await_check
from doggedly.client.monitors.config import (
    GoalLike,
    changed_goal,
    new_goal,
    parse_clear,
    with_goal,
    with_options,
)
from doggedly.client.monitors.schedules import MonitorSchedule
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.options import (
    DEFAULT_MONTHLY_BUDGET,
    Monitor,
    parse_options,
    require_name,
)
from doggedly.core.monitors.records import Check, MonitorConfig
from doggedly.core.report import Report
from doggedly.core.status import Problem
from doggedly.monitors import monitors
from doggedly.monitors.notices import load_deliveries, pending_deliveries
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.store.runs import runs
from doggedly.store.runs.reports import load_report

_NEXT_TIMES = 3
_PAGE = 20
_RECENT_DELIVERIES = 10
_LAST_NUMBER = 2**31 - 1


class Monitors:
    """Adds, changes and reads monitors. `options` are the fields of `MonitorOptions`."""

    def __init__(
        self, settings: Settings, database: Database, gateway: TemporalGateway, limits: CallerLimits
    ) -> None:
        self._settings, self._database, self._gateway = settings, database, gateway
        self._limits = limits

    async def add(self, name: str, goal: GoalLike, **options: object) -> Monitor:
        """Stores and schedules a monitor. Its first check, scheduled or by `run`, is a baseline."""
        require_name(name)
        wanted = parse_options(options)
        self._limits.admit_options(wanted)
        checked = new_goal(self._settings, self._limits, goal)
        defaults = MonitorConfig(
            name=name,
            key=secrets.token_hex(8),
            goal=checked,
            binding=intake.binding_for(self._settings, checked),
            monthly_budget=self._limits.lowered(DEFAULT_MONTHLY_BUDGET),
        )
        if any(each.name == name for each in await self._database.query(monitors.all_configs)):
            raise monitors.name_in_use(name)
        config, secret = await with_options(self._settings, defaults, wanted)
        cadence.spec_for(wanted, config.time_zone, None)
        await intake.index_files(self._database, config.goal.sources, None)
        schedule = await self._schedule(name, adopt_settings=True)
        # Made anew, because an interval counts from now and reading files takes time.
        spec = cadence.spec_for(wanted, config.time_zone, None)
        policy = await schedule.policy_for(spec)
        await self._database.transact(monitors.add_monitor, config)
        try:
            await schedule.create(spec, policy)
        except BaseException:
            await self._database.transact(monitors.remove_monitor, name)
            raise
        added = await self._view(config)
        return added.model_copy(update={"new_baseline": True, "webhook_secret": secret})

    async def edit(
        self,
        name: str,
        goal: GoalLike | None = None,
        *,
        clear: Collection[str] = (),
        **options: object,
    ) -> Monitor:
        """Changes only what is given. `clear` names targets, the digest, or options of the goal."""
        wanted, cleared = parse_options(options), parse_clear(clear)
        old = await self._load(name)
        self._limits.admit_options(wanted)
        changed = changed_goal(self._settings, self._limits, old.goal, goal or {}, cleared)
        config, secret = await with_options(
            self._settings, with_goal(self._settings, old, changed), wanted, cleared
        )
        if changed.sources != old.goal.sources:
            await intake.index_files(self._database, changed.sources, None)
        schedule = await self._schedule(name, adopt_settings=True)
        if wanted.every or wanted.cron or wanted.time_zone:
            described = await schedule.describe()
            current = described.schedule.spec if described else None
            zone = wanted.time_zone or (current and current.time_zone_name) or config.time_zone
            spec = cadence.spec_for(wanted, zone, current)
            policy = await schedule.policy_for(spec)
            await (schedule.update if described else schedule.create)(spec, policy)
        new_baseline = await self._database.transact(monitors.edit_monitor, config)
        edited = await self._view(config)
        return edited.model_copy(update={"new_baseline": new_baseline, "webhook_secret": secret})

    async def get(self, name: str) -> Monitor:
        """Returns a monitor, with its next times, its spend and its latest check."""
        return await self._view(await self._load(name))

    async def checks(self, name: str, limit: int = _PAGE, before: int | None = None) -> list[Check]:
        """Lists checks, the newest first. `before` is a check's number. It needs no stack."""
        if not all(1 <= n <= _LAST_NUMBER for n in (limit, 1 if before is None else before)):
            raise DoggedlyError(ErrorKind.USAGE, "A limit and a check's number start at 1.")
        key = (await self._load(name)).key
        return await self._database.query(monitors.load_checks, key, limit, before)

    async def check(self, name: str, number: int) -> Check:
        """Returns one check, by its number."""
        key = (await self._load(name)).key
        if 1 <= number <= _LAST_NUMBER and (
            check := await self._database.query(monitors.load_check, key, number)
        ):
            return check
        cause = f"The monitor {name!r} has no check {number}."
        fix = f"See its checks with `doggedly monitor show {name}`."
        raise DoggedlyError(ErrorKind.NOT_FOUND, cause, fix)

    async def report(self, name: str) -> Report:
        """Returns the current full report."""
        key = (await self._load(name)).key
        checks = await self._database.query(monitors.load_checks, key, _PAGE)
        while checks:
            for check in checks:
                if check.report_id and (
                    report := await self._database.query(load_report, check.report_id, None)
                ):
                    return report
            checks = await self._database.query(monitors.load_checks, key, _PAGE, checks[-1].number)
        cause = f"The monitor {name!r} has no report yet."
        fix = f"Take its baseline with `doggedly monitor run {name}`."
        raise DoggedlyError(ErrorKind.NOT_FOUND, cause, fix)

    async def run(self, name: str) -> Check:
        """Checks now, or after the check under way, and waits. A failed check is returned too."""
        config = await self._load(name)
        return await await_check(self._gateway, self._database, config, await self._trigger(config))

    async def trigger(self, name: str) -> int:
        """Asks for a check without waiting. Returns the number that the check will have."""
        return await self._trigger(await self._load(name))

    async def pause(self, name: str) -> Monitor:
        """Stops the scheduled checks. A check under way goes on."""
        config = await self._load(name)
        await (await self._schedule(name)).set_paused(True)
        return await self._view(config)

    async def resume(self, name: str, *, move: bool = False) -> Monitor:
        """Restarts the scheduled checks. `move` gives it the providers and prices set now."""
        config = await self._load(name)
        if move:
            binding = intake.binding_for(self._settings, config.goal)
            await self._database.transact(monitors.bind_monitor, name, binding)
        await (await self._schedule(name, adopt_settings=True)).set_paused(False)
        return await self._view(config)

    async def remove(self, name: str) -> None:
        """Deletes a monitor, its check under way and its unsent notices. Its reports stay."""
        config = await self._load(name)
        await (await self._schedule(name)).delete()
        if (check := await self._latest(config)) and check.state == "running":
            await self._gateway.terminate(check.id)
            problem = Problem(kind=ErrorKind.NOT_FOUND, cause="Its monitor was removed.", fix="")
            await self._database.transact(runs.abandon_run, check.id, problem)
        # A digest's delivery would sleep on, and keep the embedded stack up, for as long as a week.
        for pending in await self._database.query(pending_deliveries, config.key):
            await self._gateway.terminate(pending.workflow_id)
        await self._database.transact(monitors.remove_monitor, name)

    async def list(self, limit: int | None = None, *, after: str = "") -> Sequence[Monitor]:
        """Lists monitors by name. Starts the embedded stack, if there are any, for their times."""
        configs = await self._database.query(monitors.all_configs)
        later = sorted((each for each in configs if each.name > after), key=lambda each: each.name)
        return [await self._view(config) for config in later[:limit]]

    async def _trigger(self, config: MonitorConfig) -> int:
        if not self._settings.embedded:
            # A shared worker reads no local files.
            await intake.index_files(self._database, config.goal.sources, None)
        schedule = await self._schedule(config.name, adopt_settings=True)
        latest = await self._latest(config)
        await schedule.trigger()
        return latest.number + 1 if latest else 1

    async def _load(self, name: str) -> MonitorConfig:
        require_name(name)
        return await self._database.query(monitors.load_config, name)

    async def _latest(self, config: MonitorConfig) -> Check | None:
        return next(iter(await self._database.query(monitors.load_checks, config.key, 1)), None)

    async def _schedule(self, name: str, *, adopt_settings: bool = False) -> MonitorSchedule:
        return MonitorSchedule(await self._gateway.connect(adopt_settings=adopt_settings), name)

    async def _view(self, config: MonitorConfig) -> Monitor:
        schedule, query = await self._schedule(config.name), self._database.query
        described = await schedule.describe()
        spec = described.schedule.spec if described else None
        paused = bool(described and described.schedule.state.paused)
        times = described.info.next_action_times if described and not paused else ()
        most, each = 0.0, config.goal.budget
        if spec and each:
            count = await schedule.most_per_month(
                spec, config.time_zone, config.monthly_budget / each
            )
            most = min(config.monthly_budget, round(count * each, 9))
        return Monitor(
            name=config.name,
            goal=config.goal,
            cadence=cadence.in_words(spec) if spec else None,
            time_zone=(spec.time_zone_name or "UTC") if spec else config.time_zone,
            paused=paused,
            next_times=tuple(times[:_NEXT_TIMES]),
            monthly_budget_usd=config.monthly_budget,
            most_per_month_usd=most,
            spent_this_month_usd=await query(monitors.spent_this_month, config, datetime.now(UTC)),
            threshold=config.threshold,
            digest=config.digest,
            targets=tuple(map(str, config.targets)),
            latest_check=await self._latest(config),
            deliveries=tuple(await query(load_deliveries, config.key, _RECENT_DELIVERIES)),
        )
