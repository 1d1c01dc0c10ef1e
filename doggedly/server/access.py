"""Who may call: this machine's user without a token, or whoever has the token."""

import hmac
import time
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from doggedly.core.errors import DoggedlyError, ErrorKind

COOKIE = "doggedly_session"
SESSION_SECONDS = 30 * 86_400


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


class Access:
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
        """It outlives a restart and ends with the token, which it does not reveal."""
        return self._signed(str(int(time.time()) + SESSION_SECONDS))

    def _signed(self, until: str) -> str:
        return f"{until}.{hmac.new(self._token.encode(), until.encode(), 'sha256').hexdigest()}"


def token_needed() -> DoggedlyError:
    fix = "Sign in with the server's DOGGEDLY_TOKEN, or send it as `Authorization: Bearer TOKEN`."
    return DoggedlyError(ErrorKind.CREDENTIALS, "The token is missing or wrong.", fix)


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(errors="surrogatepass"), other.encode())


def _name_in(host: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(f"//{host}")
        if parts.netloc == host and parts.username is None:
            return parts.hostname or ""
    return ""
