"""How Doggedly names itself to a server, and what a server's refusal means."""

import math
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from importlib.metadata import version

import httpx

from doggedly.core.errors import ErrorKind

ROBOT_NAME = "Doggedly"


@cache
def user_agent() -> str:
    return f"{ROBOT_NAME}/{version('doggedly')} (automated research agent)"


def failure_kind(response: httpx.Response) -> ErrorKind:
    """Classifies a reply that is not a success."""
    status = response.status_code
    if status == 429 or (status == 503 and retry_after(response) is not None):
        return ErrorKind.THROTTLED
    if status == 408 or 500 <= status < 600:
        return ErrorKind.UNAVAILABLE
    return ErrorKind.REJECTED


def retry_after(response: httpx.Response) -> float | None:
    """Reads Retry-After, which holds seconds or a date, as seconds from now."""
    header = response.headers.get("Retry-After", "")
    try:
        seconds = float(header)
    except ValueError:
        try:
            moment = parsedate_to_datetime(header)
        except (ValueError, OverflowError):
            return None
        seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return max(seconds, 0.0) if math.isfinite(seconds) else None
