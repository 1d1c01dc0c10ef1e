"""Reads a target from what a user typed."""

import base64
import re
import secrets
from contextlib import suppress
from pathlib import Path
from typing import get_args
from urllib.parse import urlsplit

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.records import Target, TargetKind
from doggedly.core.urls import is_web_url

_SECRET_PREFIX = "whsec_"
_MAILBOX = re.compile(
    r"[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@[\w-]+(\.[\w-]+)*", re.ASCII
)


def parse_target(kind: TargetKind, address: str, secret: str = "") -> Target:
    """Checks and builds a target. No error repeats a webhook's address or its secret."""
    address = address.strip()
    if secret and kind != "webhook":
        raise _usage("Only a webhook is signed with a secret.", "Leave the secret out.")
    match kind:
        case "webhook" | "slack":
            _require_web_address(address)
            signing_key(secret)
        case "email":
            address = address.removeprefix("mailto:")
            if not is_mailbox(address):
                fix = "Give one address in ASCII, such as you@example.com."
                raise _usage(f"{address!r} is not an e-mail address.", fix)
        case "markdown" | "atom":
            address = _absolute(address, "folder" if kind == "markdown" else "file")
        case _:
            fix = f"Use one of: {', '.join(get_args(TargetKind))}."
            raise _usage(f"There is no kind of target {kind!r}.", fix)
    return Target(kind=kind, address=address, secret=secret)


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signing_key(secret: str) -> bytes:
    """Decodes the base64 key after `whsec_`. Any other text is the key itself."""
    with suppress(ValueError):
        if not secret.startswith(_SECRET_PREFIX):
            return secret.encode()
        encoded = secret.removeprefix(_SECRET_PREFIX).rstrip("=")
        if key := base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True):
            return key
    raise _usage(
        "The webhook's secret is not valid.", "Give whsec_ and base64, or other UTF-8 text."
    )


def is_mailbox(address: str) -> bool:
    return bool(_MAILBOX.fullmatch(address))


def _require_web_address(address: str) -> None:
    with suppress(ValueError):
        whole = address.isprintable() and " " not in address
        if whole and is_web_url(address) and urlsplit(address).port != 0:
            return
    fix = "Give all of it, without spaces, such as https://example.com/hook."
    raise _usage("The webhook's address is not a web address.", fix)


def _absolute(path: str, noun: str) -> str:
    """The worker runs in another folder than the command."""
    with suppress(RuntimeError):  # ~ with an unknown user
        if path and path.isprintable() and "://" not in path:
            return str(Path(path).expanduser().absolute())
    raise _usage(f"That is not the path of a {noun}.", f"Name a {noun} on this machine.")


def _usage(cause: str, fix: str) -> DoggedlyError:
    return DoggedlyError(ErrorKind.USAGE, cause, fix)
