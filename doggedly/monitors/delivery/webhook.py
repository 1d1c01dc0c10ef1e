"""Posts JSON to an address that is itself a secret, and signs it as Standard Webhooks says."""

import base64
import hmac
import ssl
import time
from urllib.parse import quote

import httpx

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.records import Target
from doggedly.core.urls import host_of
from doggedly.monitors.delivery.targets import signing_key
from doggedly.settings import Settings
from doggedly.web.addresses import AddressPolicy, GuardedTransport
from doggedly.web.protocol import failure_kind, retry_after, user_agent


def signed_headers(notice_id: str, body: bytes, secret: str) -> dict[str, str]:
    """Signs with the attempt's time, so that a late retry passes the receiver's replay check."""
    message_id, now = quote(notice_id, safe="/:@+="), str(int(time.time()))
    headers = {"webhook-id": message_id, "webhook-timestamp": now}
    if secret:
        digest = hmac.digest(signing_key(secret), f"{message_id}.{now}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(digest).decode()}"
    return headers


async def post(
    transport: GuardedTransport, target: Target, body: bytes, headers: dict[str, str]
) -> None:
    url = _url(target)
    headers = {"Content-Type": "application/json", "User-Agent": user_agent(), **headers}
    if url.userinfo:
        login = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
        headers["Authorization"] = f"Basic {login}"
    try:
        # No httpx client, which would log the whole address.
        request = httpx.Request("POST", url, headers=headers, content=body)
        response = await transport.handle_async_request(request)
        # The reply's body stays unread: it may be endless, or repeat the address.
        await response.aclose()
    except (httpx.TransportError, OSError) as error:
        raise _unreachable(target, error) from None
    if not response.is_success:
        raise _refusal(target, response)


async def require_allowed(settings: Settings, target: Target) -> None:
    _url(target)
    try:
        await AddressPolicy(settings.doggedly_allow_hosts).permitted(host_of(target.address), 0)
    except DoggedlyError as error:
        # A name that does not resolve now may do so by the first notice.
        if error.kind != ErrorKind.UNAVAILABLE:
            raise DoggedlyError(ErrorKind.USAGE, error.cause, error.fix) from None


def _url(target: Target) -> httpx.URL:
    try:
        return httpx.URL(target.address)
    except (httpx.InvalidURL, ValueError):
        cause = f"The {target} has an address that is not valid."
    raise DoggedlyError(ErrorKind.USAGE, cause, "Copy it again.")


def _unreachable(target: Target, error: BaseException) -> DoggedlyError:
    link: BaseException | None = error
    while link and not isinstance(link, ssl.SSLCertVerificationError):
        link = link.__cause__ or link.__context__
    if link:
        cause = f"The {target} has a certificate that is not trusted."
        return DoggedlyError(ErrorKind.REJECTED, cause, "Renew it, or set SSL_CERT_FILE.")
    cause = f"The {target} could not be reached ({type(error).__name__})."
    return DoggedlyError(ErrorKind.UNAVAILABLE, cause, "Check that the receiver is running.")


def _refusal(target: Target, response: httpx.Response) -> DoggedlyError:
    kind, status = failure_kind(response), response.status_code
    if 300 <= status < 400:
        fix = "Redirects are not followed; give the final address."
    elif kind == ErrorKind.REJECTED:
        fix = "Check its address and secret."
    else:
        fix = ""
    cause = f"The {target} answered HTTP {status}."
    return DoggedlyError(kind, cause, fix, retry_after=retry_after(response))
