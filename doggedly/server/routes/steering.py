"""Steering a run. Each route returns the status once the run has heard."""

from fastapi import APIRouter

from doggedly.client import Status
from doggedly.core.goal import Dollars, Texts
from doggedly.core.run.controls import PlanItem
from doggedly.server.routes.shared import Api, Body

router = APIRouter(prefix="/runs/{id}", tags=["Steering"])


class Direction(Body):
    """`ban` takes domains, and `sources` files, folders and URLs."""

    text: str = ""
    ban: Texts = ()
    sources: Texts = ()


class NewBudget(Body):
    usd: Dollars


class NewPlan(Body):
    plan: list[PlanItem | str]


@router.post("/pause")
async def pause_run(client: Api, id: str) -> Status:
    """Once the status says paused, no new paid call starts."""
    return await client.pause(id)


@router.post("/resume")
async def resume_run(client: Api, id: str, move: bool = False) -> Status:
    """Also approves a plan that waits for review. `move` takes up the server's providers."""
    return await client.resume(id, move=move)


@router.post("/redirect")
async def redirect_run(client: Api, id: str, body: Direction) -> Status:
    """Replans, and keeps the facts."""
    return await client.redirect(id, body.text, ban=body.ban, sources=body.sources)


@router.put("/plan")
async def set_plan(client: Api, id: str, body: NewPlan) -> Status:
    """Replaces the sub-questions, and approves them."""
    return await client.set_plan(id, body.model_dump()["plan"])


@router.put("/budget")
async def set_budget(client: Api, id: str, body: NewBudget) -> Status:
    """Changes the cap. A run that ended at its cap goes on."""
    return await client.set_budget(id, body.usd)


@router.post("/finish")
async def finish_run(client: Api, id: str) -> Status:
    """Has the report written now, from what has been gathered."""
    return await client.finish(id)


@router.post("/cancel")
async def cancel_run(client: Api, id: str) -> Status:
    """Pays for nothing more. What was gathered is kept in a report made of quotes."""
    return await client.cancel(id)
