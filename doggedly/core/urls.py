"""When two addresses name the same page, and which site a page belongs to."""

import ipaddress
import re
import string
from urllib.parse import quote, urlsplit

from doggedly.core.errors import DoggedlyError, ErrorKind

_DEFAULT_PORTS = {"http": 80, "https": 443}
_TRACKING = re.compile(
    r"utm_\w+|[gd]clid|[gw]braid|(fb|ms|tt|tw|y)cl(k?id)|mc_[ce]id|igshid|mkt_tok|srsltid"
    r"|_ga|_gl|_hsenc|_hsmi|ref_src",
    re.IGNORECASE,
)
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})?")
_DOMAIN = re.compile(r"([a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{1,62}|localhost")
# What is left of an address in which the login cannot be told from the rest.
HIDDEN = "://***"
_LOGIN = re.compile(r"\A(\s*[a-z][a-z0-9+.-]*://)[^/?#]*@", re.IGNORECASE)
_LOGIN_IN_TEXT = re.compile(
    r"(?<=://)[^\s/?#:]*:[^\s/?#]*@|(?:(?<=http://)|(?<=https://))[\w.~%+=-]+@", re.I
)
# People paste passwords that hold / ? or # unescaped, which end the login before its @.
_UNCLEAR_LOGIN = re.compile(
    r"""://[^\s/?#:\[]*:
    (?! \d+(?:/|\?\w+=)                          # not a port, before a path or a query
      | [^\s/?#]*@[\w-]+\.[\w.-]+(?::\d+)?/ )    # and not a whole login, before a host and a path
    [^\s/?#]*[/?#]\S{0,999}@\S*""",
    re.VERBOSE,
)


def canonical_url(url: str) -> str:
    """One spelling for the addresses of one page. Anything but a web address loses only its
    fragment."""
    address = url.partition("#")[0].strip()
    host = host_of(address)
    try:
        parts = urlsplit(address)
        port = parts.port
    except ValueError:
        return address
    if not host or parts.scheme not in _DEFAULT_PORTS:
        return address
    authority = f"[{host}]" if ":" in host else host
    if port not in (None, _DEFAULT_PORTS[parts.scheme]):
        authority += f":{port}"
    query = "&".join(
        pair
        for pair in _same_escapes(parts.query).split("&")
        if pair and not _TRACKING.fullmatch(pair.partition("=")[0])
    )
    page = f"{parts.scheme}://{authority}{_same_escapes(parts.path) or '/'}"
    return f"{page}?{query}" if query else page


def host_of(url: str) -> str:
    """Gives the host in lower-case ASCII, without a port. Empty for a file and for junk."""
    try:
        parts = urlsplit(url.strip())
        if parts.scheme == "file":
            return ""
        host = (parts.hostname or "").encode("idna").decode().rstrip(".")
    except ValueError:
        return ""
    return host if re.fullmatch(r"[\w.-]+", host) or _is_ip_address(host) else ""


def without_login(url: str) -> str:
    """The address without its user name and password, which are never sent."""
    return _LOGIN.sub(r"\1", _UNCLEAR_LOGIN.sub(HIDDEN, url))


def mask_passwords(text: str) -> str:
    """The text with stars for the login of each address in it. A user name may be a token."""
    return _LOGIN_IN_TEXT.sub("***@", _UNCLEAR_LOGIN.sub(HIDDEN, text))


def is_web_url(url: str) -> bool:
    return url.lower().startswith(("http://", "https://")) and bool(host_of(url))


def in_domain(url: str, domain: str) -> bool:
    """Whether the host is `domain` or one of its subdomains."""
    host, domain = host_of(url), host_of(f"//{domain}") or domain
    return bool(host) and (host == domain or host.endswith(f".{domain}"))


def covers(source: str, url: str) -> bool:
    """Whether `url` is that page, is in that site, or is that file or inside that folder."""
    if "://" not in source:
        return in_domain(url, source)
    page, wanted = (re.sub("^https:", "http:", canonical_url(each)) for each in (url, source))
    if source.startswith("file:"):
        return f"{page.partition('?')[0]}/".startswith(f"{wanted.rstrip('/')}/")
    return page.rstrip("/") == wanted.rstrip("/")


def parse_domain(text: str) -> str:
    """The domain that a user means by a domain, host or URL. `www.` stands for the whole site."""
    given = text.strip().removeprefix("*").removeprefix(".")
    if _is_ip_address(given):
        return given.lower()
    host = host_of(given if "://" in given else f"//{given}")
    if not (_DOMAIN.fullmatch(host) or _is_ip_address(host)):
        raise DoggedlyError(
            ErrorKind.USAGE, f"{text!r} is not a domain.", "Give one such as example.com."
        )
    return host.removeprefix("www.") if host.count(".") > 1 else host


def _is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _same_escapes(text: str) -> str:
    def respell(escape: re.Match[str]) -> str:
        code = escape[1] or "25"  # a bare % stands for itself
        character = chr(int(code, 16))
        return character if character in _UNRESERVED else f"%{code.upper()}"

    return _ESCAPE.sub(respell, quote(text, safe="%/:@!$&'()*+,;=?[]", errors="replace"))
