"""The server itself: whether it is up, what it offers, what it has spent, and signing in."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from doggedly.client import Choices, DailySpend, DoggedlyError, ErrorKind
from doggedly.server.errors import refusal
from doggedly.server.gate import COOKIE, SESSION_SECONDS, token_needed
from doggedly.server.routes.shared import Api, Body
from doggedly.store.database import OUTAGES

router = APIRouter(tags=["Server"])


class Health(BaseModel):
    ok: bool = True


class Spending(BaseModel):
    items: list[DailySpend]


class SignIn(Body):
    token: str


@router.get("/health")
async def health() -> Health:
    """The process answers. It needs no token."""
    return Health()


@router.get("/ready")
async def ready(client: Api) -> Health:
    """503 unless the database and Temporal answer. It needs no token, so it names no address."""
    try:
        await client.require_ready()
    except (DoggedlyError, *OUTAGES) as error:
        part = "Temporal" if isinstance(error, DoggedlyError) else "The database"
        cause, fix = f"{part} does not answer.", "Run `doggedly doctor`."
        raise DoggedlyError(ErrorKind.UNAVAILABLE, cause, fix) from error
    return Health()


@router.get("/choices")
async def get_choices(client: Api) -> Choices:
    """The defaults and limits of a new run or monitor."""
    return client.choices()


@router.get("/spend")
async def get_spend(client: Api, days: Annotated[int, Query()] = 30) -> Spending:
    """Of all runs and checks, by day and payee."""
    return Spending(items=await client.spend(days))


@router.post("/session", status_code=204)
async def sign_in(request: Request, body: SignIn) -> Response:
    """Gives a browser a cookie in place of the token."""
    access = request.app.state.access
    if not access.is_token(body.token.strip()):
        return refusal(token_needed(), 401)
    response = Response(status_code=204)
    is_https = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        COOKIE,
        access.new_session(),
        max_age=SESSION_SECONDS,
        secure=is_https,
        httponly=True,
        samesite="strict",
    )
    return response


@router.delete("/session", status_code=204)
async def sign_out(response: Response) -> None:
    """Takes the cookie back."""
    response.delete_cookie(COOKIE)
