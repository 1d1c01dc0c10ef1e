"""Every failure leaves the server in one shape, with only what a caller may be told."""

import json
from collections.abc import Mapping

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.status import Problem
from doggedly.store.database import OUTAGES, outage_error

log = structlog.get_logger()
_STATUS = {
    ErrorKind.FORBIDDEN: 403,
    ErrorKind.NOT_FOUND: 404,
    ErrorKind.CONFLICT: 409,
    ErrorKind.THROTTLED: 429,
    ErrorKind.INTERNAL: 500,
    ErrorKind.UNAVAILABLE: 503,
}


def explained(error: Exception) -> DoggedlyError:
    """Gives an error fit for a caller. An unexpected one could say anything, so it is logged."""
    if isinstance(error, DoggedlyError):
        return error
    if isinstance(error, OUTAGES):
        return outage_error(error)
    log.error("A request failed", exc_info=error)
    fix = "The server's log has the details. Please report it."
    return DoggedlyError(ErrorKind.INTERNAL, "Doggedly failed unexpectedly.", fix)


class Failure(BaseModel):
    error: Problem


def refusal(
    error: DoggedlyError, status: int | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    # ASCII, because a cause may quote text that UTF-8 cannot hold.
    body = json.dumps({"error": {"kind": error.kind, "cause": error.cause, "fix": error.fix}})
    return Response(body, status or _STATUS.get(error.kind, 400), headers, "application/json")


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        names = [part for part in fault["loc"][1:] if isinstance(part, str)] or fault["loc"][:1]
        reason = fault["msg"].removeprefix("Value error, ")
        cause = f"The request's {'.'.join(names)[:80]} is not valid: {reason}."
        fix = "A body is a JSON object, sent as application/json. See /docs."
        return refusal(DoggedlyError(ErrorKind.USAGE, cause, fix if names == ("body",) else ""))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        kind = ErrorKind.NOT_FOUND if error.status_code == 404 else ErrorKind.USAGE
        cause = f"{error.detail}: {request.method} {request.scope['path']:.100}."
        return refusal(DoggedlyError(kind, cause, "See /docs."), error.status_code, error.headers)
