"""`Client.monitors`: questions that are checked again on a schedule."""

import secrets
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from doggedly.client import intake
from doggedly.client.confinement import Confinement
from doggedly.client.link import Link
from doggedly.client.monitors import cadence, config
from doggedly.client.monitors.check_waiting import await_check
from doggedly.client.monitors.config import GoalLike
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
    """`options` are the fields of `MonitorOptions`."""

    def __init__(
        self, settings: Settings, database: Database, link: Link, confinement: Confinement
    ) -> None:
        self._settings, self._database, self._link = settings, database, link
        self._confinement = confinement

    async def add(self, name: str, goal: GoalLike, **options: object) -> Monitor:
        """Checks nothing yet. The first check, scheduled or by `run`, is the baseline."""
        require_name(name)
        wanted = parse_options(options)
        self._confinement.admit_options(wanted)
        checked = config.new_goal(self._settings, self._confinement, goal)
        bare = MonitorConfig(
            name=name,
            key=secrets.token_hex(8),
            goal=checked,
            binding=intake.binding_for(self._settings, checked),
            monthly_budget=self._confinement.lowered(DEFAULT_MONTHLY_BUDGET),
        )
        if any(each.name == name for each in await self._database.query(monitors.all_configs)):
            raise monitors.name_in_use(name)
        terms, secret = await config.with_options(self._settings, bare, wanted)
        cadence.spec_for(wanted, terms.time_zone, None)
        await intake.index_files(self._database, terms.goal.sources, None)
        schedule = await self._schedule(name, adopt_settings=True)
        # Made anew, because an interval counts from now and reading files takes time.
        spec = cadence.spec_for(wanted, terms.time_zone, None)
        policy = await schedule.policy_for(spec)
        await self._database.transact(monitors.add_monitor, terms)
        try:
            await schedule.create(spec, policy)
        except BaseException:
            await self._database.transact(monitors.remove_monitor, name)
            raise
        added = await self._view(terms)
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
        wanted, cleared = parse_options(options), config.parse_clear(clear)
        old = await self._terms(name)
        self._confinement.admit_options(wanted)
        changed = config.changed_goal(
            self._settings, self._confinement, old.goal, goal or {}, cleared
        )
        terms, secret = await config.with_options(
            self._settings, config.with_goal(self._settings, old, changed), wanted, cleared
        )
        if changed.sources != old.goal.sources:
            await intake.index_files(self._database, changed.sources, None)
        schedule = await self._schedule(name, adopt_settings=True)
        if wanted.every or wanted.cron or wanted.time_zone:
            described = await schedule.describe()
            current = described.schedule.spec if described else None
            zone = wanted.time_zone or (current and current.time_zone_name) or terms.time_zone
            spec = cadence.spec_for(wanted, zone, current)
            policy = await schedule.policy_for(spec)
            await (schedule.update if described else schedule.create)(spec, policy)
        anew = await self._database.transact(monitors.edit_monitor, terms)
        edited = await self._view(terms)
        return edited.model_copy(update={"new_baseline": anew, "webhook_secret": secret})

    async def get(self, name: str) -> Monitor:
        return await self._view(await self._terms(name))

    async def checks(self, name: str, limit: int = _PAGE, before: int | None = None) -> list[Check]:
        """The newest first. `before` is a check's number. It needs no stack."""
        if not all(1 <= n <= _LAST_NUMBER for n in (limit, 1 if before is None else before)):
            raise DoggedlyError(ErrorKind.USAGE, "A limit and a check's number start at 1.")
        key = (await self._terms(name)).key
        return await self._database.query(monitors.load_checks, key, limit, before)

    async def check(self, name: str, number: int) -> Check:
        key = (await self._terms(name)).key
        if 1 <= number <= _LAST_NUMBER and (
            check := await self._database.query(monitors.load_check, key, number)
        ):
            return check
        cause = f"The monitor {name!r} has no check {number}."
        fix = f"See its checks with `doggedly monitor show {name}`."
        raise DoggedlyError(ErrorKind.NOT_FOUND, cause, fix)

    async def report(self, name: str) -> Report:
        """The current full report."""
        key = (await self._terms(name)).key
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
        terms = await self._terms(name)
        return await await_check(self._link, self._database, terms, await self._trigger(terms))

    async def trigger(self, name: str) -> int:
        """Like `run`, without waiting. Returns the number that the check will have."""
        return await self._trigger(await self._terms(name))

    async def pause(self, name: str) -> Monitor:
        """A check under way goes on."""
        terms = await self._terms(name)
        await (await self._schedule(name)).set_paused(True)
        return await self._view(terms)

    async def resume(self, name: str, *, move: bool = False) -> Monitor:
        """`move` gives it the providers and price file that are set now, in place of its own."""
        terms = await self._terms(name)
        if move:
            binding = intake.binding_for(self._settings, terms.goal)
            await self._database.transact(monitors.bind_monitor, name, binding)
        await (await self._schedule(name, adopt_settings=True)).set_paused(False)
        return await self._view(terms)

    async def remove(self, name: str) -> None:
        """Ends a check under way, and what is unsent. Its checks' reports stay, under their ids."""
        terms = await self._terms(name)
        await (await self._schedule(name)).delete()
        if (check := await self._latest(terms)) and check.state == "running":
            await self._link.terminate(check.id)
            problem = Problem(kind=ErrorKind.NOT_FOUND, cause="Its monitor was removed.", fix="")
            await self._database.transact(runs.abandon_run, check.id, problem)
        # A digest's delivery would sleep on, and keep the embedded stack up, for as long as a week.
        for pending in await self._database.query(pending_deliveries, terms.key):
            await self._link.terminate(pending.workflow_id)
        await self._database.transact(monitors.remove_monitor, name)

    async def list(self, limit: int | None = None, *, after: str = "") -> Sequence[Monitor]:
        """By name. Starts the embedded stack if there is a monitor, to ask for its times."""
        every = sorted(
            await self._database.query(monitors.all_configs), key=lambda terms: terms.name
        )
        return [await self._view(terms) for terms in [t for t in every if t.name > after][:limit]]

    async def _trigger(self, terms: MonitorConfig) -> int:
        if not self._settings.embedded:
            # A shared worker reads no local files.
            await intake.index_files(self._database, terms.goal.sources, None)
        schedule = await self._schedule(terms.name, adopt_settings=True)
        latest = await self._latest(terms)
        await schedule.trigger()
        return latest.number + 1 if latest else 1

    async def _terms(self, name: str) -> MonitorConfig:
        require_name(name)
        return await self._database.query(monitors.load_config, name)

    async def _latest(self, terms: MonitorConfig) -> Check | None:
        return next(iter(await self._database.query(monitors.load_checks, terms.key, 1)), None)

    async def _schedule(self, name: str, *, adopt_settings: bool = False) -> MonitorSchedule:
        return MonitorSchedule(await self._link.reach(adopt_settings=adopt_settings), name)

    async def _view(self, terms: MonitorConfig) -> Monitor:
        schedule, ask = await self._schedule(terms.name), self._database.query
        described = await schedule.describe()
        spec = described.schedule.spec if described else None
        paused = bool(described and described.schedule.state.paused)
        times = described.info.next_action_times if described and not paused else ()
        most, each = 0.0, terms.goal.budget
        if spec and each:
            count = await schedule.most_per_month(
                spec, terms.time_zone, terms.monthly_budget / each
            )
            most = min(terms.monthly_budget, round(count * each, 9))
        return Monitor(
            name=terms.name,
            goal=terms.goal,
            cadence=cadence.in_words(spec) if spec else None,
            time_zone=(spec.time_zone_name or "UTC") if spec else terms.time_zone,
            paused=paused,
            next_times=tuple(times[:_NEXT_TIMES]),
            monthly_budget_usd=terms.monthly_budget,
            most_per_month_usd=most,
            spent_this_month_usd=await ask(monitors.spent_this_month, terms, datetime.now(UTC)),
            threshold=terms.threshold,
            digest=terms.digest,
            targets=tuple(map(str, terms.targets)),
            latest_check=await self._latest(terms),
            deliveries=tuple(await ask(load_deliveries, terms.key, _RECENT_DELIVERIES)),
        )
