"""One GET with its redirects: bytes, or a failure in a few words."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from weakref import WeakValueDictionary

import httpx

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.urls import is_web_url
from doggedly.tools.web.addresses import AddressPolicy, GuardedTransport
from doggedly.tools.web.body import ACCEPT_ENCODING, read_body
from doggedly.tools.web.protocol import failure_kind, retry_after, user_agent

MAX_REDIRECTS = 10
REQUESTS_PER_HOST = 6

_ACCEPT = "text/html,application/xhtml+xml,application/pdf;q=0.9,*/*;q=0.8"
_STATUS_CAUSES = {
    401: "The page needs a login",
    402: "The page is behind a paywall",
    403: "The site refused access",
    404: "The page was not found",
    410: "The page has been removed",
    451: "The page is blocked for legal reasons",
}
_KIND_CAUSES = {
    ErrorKind.THROTTLED: "The site is limiting requests",
    ErrorKind.UNAVAILABLE: "The site failed",
    ErrorKind.REJECTED: "The site rejected the request",
}


@dataclass(frozen=True)
class Download:
    url: str
    content_type: str
    data: bytes


class Downloader:
    """Has no deadline of its own: the caller sets one for all that it does."""

    def __init__(self, policy: AddressPolicy) -> None:
        # No client on top: it would carry one run's cookies into the next.
        self._transport = GuardedTransport(policy)
        self._slots: WeakValueDictionary[bytes, asyncio.Semaphore] = WeakValueDictionary()

    async def get(
        self, url: str, check: Callable[[httpx.URL], Awaitable[None]] | None = None
    ) -> Download:
        """`check` sees each address before it is requested, and raises to prevent that."""
        target = _web_address(httpx.URL(), url.strip(), "This is not a valid web address.")
        cookies = httpx.Cookies()  # publishers set one and redirect to see whether it comes back
        for _ in range(MAX_REDIRECTS + 1):
            if check:
                await check(target)
            try:
                outcome = await self._request(target, cookies)
            except (httpx.TransportError, ssl.SSLError) as error:
                raise _connection_failure(error) from error
            if isinstance(outcome, Download):
                return outcome
            target = outcome
        raise DoggedlyError(ErrorKind.REJECTED, "The page redirects without end.")

    async def close(self) -> None:
        await self._transport.aclose()

    async def _request(self, url: httpx.URL, cookies: httpx.Cookies) -> Download | httpx.URL:
        headers = {
            "User-Agent": user_agent(),
            "Accept": _ACCEPT,
            "Accept-Encoding": ACCEPT_ENCODING,
        }
        request = httpx.Request("GET", url, headers=headers, cookies=cookies)
        async with (
            self._slots.setdefault(url.raw_host, asyncio.Semaphore(REQUESTS_PER_HOST)),
            aclosing(await self._transport.handle_async_request(request)) as response,
        ):
            response.request = request
            if response.has_redirect_location:
                _keep_cookies(response, cookies)
                cause = "The page redirects to something that is not a web address."
                return _web_address(url, response.headers["Location"], cause)
            if not response.is_success:
                raise _refusal(response)
            content_type = response.headers.get("Content-Type", "")
            return Download(str(url), content_type, await read_body(response))


def _web_address(base: httpx.URL, reference: str, cause: str) -> httpx.URL:
    """Without fragment and password, neither of which is sent or belongs in a citation."""
    try:
        url = base.join(reference).copy_with(fragment=None, userinfo=b"")
        if is_web_url(str(url)) and url.host and (url.port is None or 0 < url.port < 65536):
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    raise DoggedlyError(ErrorKind.REJECTED, cause, "Only http and https addresses are fetched.")


def _keep_cookies(response: httpx.Response, cookies: httpx.Cookies) -> None:
    # httpx raises when it has to send one that is not ASCII.
    if all(value.isascii() for value in response.headers.get_list("Set-Cookie")):
        cookies.extract_cookies(response)


def _refusal(response: httpx.Response) -> DoggedlyError:
    status, kind = response.status_code, failure_kind(response)
    cause = _STATUS_CAUSES.get(status, _KIND_CAUSES[kind])
    wait = retry_after(response) if kind is ErrorKind.THROTTLED else None
    return DoggedlyError(kind, f"{cause} (HTTP {status}).", retry_after=wait)


def _connection_failure(error: BaseException) -> DoggedlyError:
    origin: BaseException | None = error
    while origin:
        if isinstance(origin, ssl.SSLCertVerificationError):
            return DoggedlyError(
                ErrorKind.REJECTED,
                "The site's TLS certificate is not trusted.",
                "For a private authority, set SSL_CERT_FILE.",
            )
        origin = origin.__cause__ or origin.__context__
    if isinstance(error, (httpx.ConnectError, httpx.ConnectTimeout)):
        return DoggedlyError(ErrorKind.UNAVAILABLE, "The site could not be reached.")
    return DoggedlyError(ErrorKind.UNAVAILABLE, "The site broke off its reply.")
