"""The one error type: a kind for programs, a cause and a fix for people."""

from enum import StrEnum


class ErrorKind(StrEnum):
    USAGE = "usage"  # bad input or settings
    NOT_FOUND = "not_found"  # no such run or report
    CONFLICT = "conflict"  # an idempotency key came with another request
    FORBIDDEN = "forbidden"  # more than this caller may ask for
    CREDENTIALS = "credentials"  # a missing, wrong, revoked or exhausted key
    UNKNOWN_MODEL = "unknown_model"  # the provider does not serve that model
    SETTINGS = "settings"  # the worker's settings are not those that the run is bound to
    THROTTLED = "throttled"  # come back later, perhaps after `retry_after`
    UNAVAILABLE = "unavailable"  # an outage or timeout, worth another attempt
    TOO_LARGE = "too_large"  # only a smaller request can succeed
    REJECTED = "rejected"  # this request will never succeed
    UNREADABLE = "unreadable"  # an answer came, but holds nothing usable
    DECLINED = "declined"  # the model refused
    BUDGET = "budget"  # the call does not fit under the run's cap
    TOKENS = "tokens"  # the call does not fit under the run's token limit
    PAUSED = "paused"  # the run is paused
    INTERNAL = "internal"  # a fault of Doggedly's own


NEEDS_THE_USER = (
    ErrorKind.CREDENTIALS,
    ErrorKind.UNKNOWN_MODEL,
    ErrorKind.USAGE,
    ErrorKind.SETTINGS,
)


class DoggedlyError(Exception):
    """A failure that can be explained in one line.

    `maybe_billed` marks a paid call whose outcome is unknown, such as a timeout. The ledger keeps
    such a call counted at its reservation.
    """

    def __init__(
        self,
        kind: ErrorKind,
        cause: str,
        fix: str = "",
        *,
        retry_after: float | None = None,
        maybe_billed: bool = False,
    ) -> None:
        super().__init__(kind, cause, fix)
        self.kind = kind
        self.cause = cause
        self.fix = fix
        self.retry_after = retry_after
        self.maybe_billed = maybe_billed

    def __str__(self) -> str:
        return f"{self.cause} {self.fix}".strip()

    def as_gap(self) -> str:
        """Words it for a report, which is passed on and so omits the addresses of the settings."""
        return self.cause if self.kind is ErrorKind.SETTINGS else str(self)
