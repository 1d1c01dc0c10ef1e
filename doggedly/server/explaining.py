"""What a caller may be told of any failure."""

import structlog

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.store.database import OUTAGES, outage_error

log = structlog.get_logger()


def explained(error: Exception) -> DoggedlyError:
    """An unexpected error's own words could hold anything, so they go only to the log."""
    if isinstance(error, DoggedlyError):
        return error
    if isinstance(error, OUTAGES):
        return outage_error(error)
    log.error("A request failed", exc_info=error)
    fix = "The server's log has the details. Please report it."
    return DoggedlyError(ErrorKind.INTERNAL, "Doggedly failed unexpectedly.", fix)
