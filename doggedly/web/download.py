"""One GET with its redirects: bytes, or a failure in a few words."""

import asyncio
import re
import ssl
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from weakref import WeakValueDictionary

import httpx
from lxml import etree

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.urls import is_web_url
from doggedly.web.addresses import AddressPolicy, GuardedTransport
from doggedly.web.body import ACCEPT_ENCODING, read_body
from doggedly.web.protocol import failure_kind, retry_after, user_agent

MAX_REDIRECTS = 10
REQUESTS_PER_HOST = 6

_ACCEPT = "text/html,application/xhtml+xml,application/pdf;q=0.9,*/*;q=0.8"
_BAD_REDIRECT = "The page redirects to something that is not a web address."
_CONDITIONS = {"If-None-Match", "If-Modified-Since"}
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


# Sees each address before it is requested. Raises to prevent that, or gives headers to send there.
Prepare = Callable[[httpx.URL], Awaitable[Mapping[str, str]]]

# A longer wait means that the page is there to be read, and reloads or logs out later.
LONGEST_WAIT_SECONDS = 10

_SEARCHED_BYTES = 65536
_INSTRUCTION = re.compile(r"\s*(\d{1,9})[\d.]*[\s;,]+(?:url\s*=\s*)?(.*)", re.I | re.S)


class PageGoneError(DoggedlyError):
    """The site works, and says that the page does not exist."""


@dataclass(frozen=True)
class Download:
    """`not_modified` answers a conditional request, and comes without data."""

    url: str
    headers: httpx.Headers
    data: bytes
    not_modified: bool = False

    @property
    def content_type(self) -> str:
        return str(self.headers.get("Content-Type", ""))

    @property
    def is_html(self) -> bool:
        if self.content_type:
            return "html" in self.content_type.lower()
        return self.data[:1000].lstrip().startswith(b"<")


class Downloader:
    """Downloads through the address guard. The caller sets one deadline for all that it does."""

    def __init__(self, policy: AddressPolicy) -> None:
        # No client on top: it would carry one run's cookies into the next.
        self._transport = GuardedTransport(policy)
        self._slots: WeakValueDictionary[bytes, asyncio.Semaphore] = WeakValueDictionary()

    async def get(self, url: str, prepare: Prepare | None = None) -> Download:
        target = _web_address(httpx.URL(), url.strip(), "This is not a valid web address.")
        cookies = httpx.Cookies()  # publishers set one and redirect to see whether it comes back
        for _ in range(MAX_REDIRECTS + 1):
            headers = await prepare(target) if prepare else {}
            try:
                outcome = await self._request(target, headers, cookies)
            except (httpx.TransportError, ssl.SSLError) as error:
                raise _connection_failure(error) from error
            if isinstance(outcome, Download):
                return outcome
            target = outcome
        raise DoggedlyError(ErrorKind.REJECTED, "The page redirects without end.")

    async def close(self) -> None:
        await self._transport.aclose()

    async def _request(
        self, url: httpx.URL, extra: Mapping[str, str], cookies: httpx.Cookies
    ) -> Download | httpx.URL:
        headers = {
            "User-Agent": user_agent(),
            "Accept": _ACCEPT,
            "Accept-Encoding": ACCEPT_ENCODING,
            **extra,
        }
        request = httpx.Request("GET", url, headers=headers, cookies=cookies)
        async with (
            self._slots.setdefault(url.raw_host, asyncio.Semaphore(REQUESTS_PER_HOST)),
            aclosing(await self._transport.handle_async_request(request)) as response,
        ):
            response.request = request
            _keep_cookies(response, cookies)
            if response.has_redirect_location:
                return _web_address(url, response.headers["Location"], _BAD_REDIRECT)
            if response.status_code == 304 and _CONDITIONS & extra.keys():
                return Download(str(url), response.headers, b"", not_modified=True)
            if not response.is_success:
                raise _refusal(response)
            page = Download(str(url), response.headers, await read_body(response))
        if page.is_html and (reference := await asyncio.to_thread(_refresh_target, page.data)):
            target = _web_address(url, reference, _BAD_REDIRECT)
            if target != url:
                return target
        return page


def _refresh_target(html: bytes) -> str | None:
    """Finds a `<meta>` redirect. One in `noscript` mostly only asks for scripts, and is ignored."""
    start = html[:_SEARCHED_BYTES]
    if b"refresh" not in start.lower():
        return None
    root = etree.fromstring(start, etree.HTMLParser(encoding="utf-8"))
    for meta in [] if root is None else root.xpath("//meta[not(ancestor::noscript)]"):
        if meta.get("http-equiv", "").strip().lower() == "refresh":
            found = _INSTRUCTION.match(meta.get("content", ""))
            if found and int(found[1]) <= LONGEST_WAIT_SECONDS:
                return found[2].strip().strip("'\"")
    return None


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
    failure = PageGoneError if status in (404, 410) else DoggedlyError
    return failure(kind, f"{cause} (HTTP {status}).", retry_after=wait)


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
