"""Monitors and their timelines."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict

from doggedly.client import Check, Monitor, MonitorOptions, Report
from doggedly.server.routes.shared import Api, GivenGoal, Limit, Page, page_of

router = APIRouter(prefix="/monitors", tags=["Monitors"])

# FastAPI warns of a body whose model is built late.
_BUILT_AT_ONCE = ConfigDict(defer_build=False)


class NewMonitor(MonitorOptions):
    """Give `every` or `cron`. The goal's `budget` is for one check."""

    model_config = _BUILT_AT_ONCE

    name: str
    goal: GivenGoal


class MonitorChanges(MonitorOptions):
    """`goal` holds only the changes. `clear` names targets, the digest, or options of the goal."""

    model_config = _BUILT_AT_ONCE

    goal: dict[str, Any] | None = None
    clear: tuple[str, ...] = ()


class Triggered(BaseModel):
    number: int


def _options_in(body: MonitorOptions) -> dict[str, Any]:
    return body.model_dump(include=set(MonitorOptions.model_fields), exclude_none=True)


@router.post("", status_code=201)
async def add_monitor(client: Api, body: NewMonitor) -> Monitor:
    """Checks nothing yet. The first check is the baseline."""
    return await client.monitors.add(body.name, body.goal, **_options_in(body))


@router.get("")
async def list_monitors(client: Api, limit: Limit = 25, cursor: str = "") -> Page[Monitor]:
    """By name."""
    found = await client.monitors.list(limit + 1, after=cursor)
    return page_of(found, limit, lambda monitor: monitor.name)


@router.get("/{name}")
async def get_monitor(client: Api, name: str) -> Monitor:
    """Its configuration, next times, latest check and deliveries."""
    return await client.monitors.get(name)


@router.patch("/{name}")
async def edit_monitor(client: Api, name: str, body: MonitorChanges) -> Monitor:
    """Changes only what is given."""
    return await client.monitors.edit(name, body.goal, clear=body.clear, **_options_in(body))


@router.delete("/{name}", status_code=204)
async def remove_monitor(client: Api, name: str) -> None:
    """The reports of its checks stay, at /runs/{id}/report. They are not listed under /runs."""
    await client.monitors.remove(name)


@router.post("/{name}/pause")
async def pause_monitor(client: Api, name: str) -> Monitor:
    """A check under way goes on."""
    return await client.monitors.pause(name)


@router.post("/{name}/resume")
async def resume_monitor(client: Api, name: str, move: bool = False) -> Monitor:
    """Checks again from its next time on. `move` takes up the server's providers."""
    return await client.monitors.resume(name, move=move)


@router.post("/{name}/checks", status_code=202)
async def trigger_check(client: Api, name: str) -> Triggered:
    """Checks now, without waiting. Returns the number that the check will have."""
    return Triggered(number=await client.monitors.trigger(name))


@router.get("/{name}/checks")
async def list_checks(
    client: Api, name: str, limit: Limit = 25, cursor: Annotated[int | None, Query(ge=1)] = None
) -> Page[Check]:
    """The timeline, the newest first."""
    found = await client.monitors.checks(name, limit + 1, cursor)
    return page_of(found, limit, lambda check: check.number)


@router.get("/{name}/checks/{number}")
async def get_check(client: Api, name: str, number: int) -> Check:
    """What one check found."""
    return await client.monitors.check(name, number)


@router.get("/{name}/report")
async def get_monitor_report(client: Api, name: str) -> Report:
    """The current full report."""
    return await client.monitors.report(name)
