"""What every request passes before a route sees it, and what every response is given."""

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.server.access import Access, token_needed
from doggedly.server.errors import refusal
from doggedly.server.explaining import explained

API = "/api/v1"
LARGEST_BODY = 1_000_000

_OPEN_TO_ALL = {f"{API}/health", f"{API}/ready", f"{API}/session"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        has_started = False

        async def send_guarded(message: Message) -> None:
            nonlocal has_started
            if message["type"] == "http.response.start":
                has_started, headers = True, MutableHeaders(scope=message)
                headers.update(_HEADERS)
                is_data = scope["path"].startswith(API)
                headers["Cache-Control"] = "no-store" if is_data else "no-cache"
            await send(message)

        try:
            request = Request(scope, receive)
            if refused := self._refusal_of(request):
                return await refused(scope, receive, send_guarded)
            if (body := await _body_of(request)) is None:
                return await _too_large()(scope, receive, send_guarded)
            return await self._app(scope, _replaying(body, receive), send_guarded)
        except ClientDisconnect:
            return None
        except Exception as error:
            if has_started:
                raise
            return await refusal(explained(error))(scope, receive, send_guarded)

    def _refusal_of(self, request: Request) -> Response | None:
        self._access.require_own_site(request)
        path = request.scope["path"]
        if path.startswith(API) and path not in _OPEN_TO_ALL and not self._access.admits(request):
            return refusal(token_needed(), 401, {"WWW-Authenticate": "Bearer"})
        if "\0" in path or b"%00" in request.scope["query_string"]:
            raise DoggedlyError(ErrorKind.USAGE, "The address holds a NUL character.")
        return None


async def _body_of(request: Request) -> bytes | None:
    """None, as soon as it is known to be too large."""
    if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            return None
    return bytes(body)


def _too_large() -> Response:
    cause = f"The request is over {LARGEST_BODY:,} bytes."
    fix = "Name large documents as sources, and keep them out of the question."
    return refusal(DoggedlyError(ErrorKind.TOO_LARGE, cause, fix), 413)


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
