"""What every request passes before a route sees it, and what every response is given."""

import hmac
import time
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.server.errors import explained, refusal

COOKIE = "doggedly_session"
SESSION_SECONDS = 30 * 86_400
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


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


class Access:
    """Who may call: this machine's user without a token, or whoever has the token."""

    def __init__(self, token: str) -> None:
        self._token = token

    def require_own_site(self, request: HTTPConnection) -> None:
        """Keeps out other sites' pages, also those that point a name of theirs at this machine."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._token and not is_loopback(_name_in(host)):
            fix = "Open it as localhost, or set DOGGEDLY_TOKEN to serve other names."
            raise DoggedlyError(ErrorKind.FORBIDDEN, f"This server is not {host!r:.80}.", fix)
        is_foreign = origin is not None and origin.partition("://")[2].lower() != host.lower()
        # A browser sends no Origin for an image or a script. A link to a page is welcome.
        is_embedded = (
            request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
            and request.headers.get("sec-fetch-dest") != "document"
        )
        if is_foreign or is_embedded:
            cause = "A page from another site may not call this server."
            raise DoggedlyError(ErrorKind.FORBIDDEN, cause, "A proxy must pass Host on unchanged.")

    def admits(self, request: HTTPConnection) -> bool:
        if not self._token:
            return True
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.is_token(given.strip())
        cookie = request.cookies.get(COOKIE, "")
        until = cookie.partition(".")[0]
        return _same(cookie, self._signed(until)) and int(until) > time.time()

    def is_token(self, given: str) -> bool:
        return _same(given, self._token)

    def new_session(self) -> str:
        """Makes a cookie that outlives a restart, ends with the token and does not reveal it."""
        return self._signed(str(int(time.time()) + SESSION_SECONDS))

    def _signed(self, until: str) -> str:
        return f"{until}.{hmac.new(self._token.encode(), until.encode(), 'sha256').hexdigest()}"


def token_needed() -> DoggedlyError:
    fix = "Sign in with the server's DOGGEDLY_TOKEN, or send it as `Authorization: Bearer TOKEN`."
    return DoggedlyError(ErrorKind.CREDENTIALS, "The token is missing or wrong.", fix)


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


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(errors="surrogatepass"), other.encode())


def _name_in(host: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(f"//{host}")
        if parts.netloc == host and parts.username is None:
            return parts.hostname or ""
    return ""
