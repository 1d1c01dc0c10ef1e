"""The dates and domains that a run is held to."""

import calendar
import re
from contextlib import suppress
from datetime import date
from email.utils import parsedate_to_datetime

from pydantic import Field

from doggedly.core.urls import covers, in_domain, is_web_url
from doggedly.core.value import Value

UNDATED = "Sources that state no date were kept, though they may lie outside the dates asked for."

_ISO_DATE = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?(?!\d)")
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")


class Scope(Value):
    """Both dates are inclusive. A domain covers its subdomains, and exclusion wins.

    `banned_sources` are those that the run's collection has banned for good.
    """

    since: date | None = None
    until: date | None = None
    include_domains: tuple[str, ...] = ()
    exclude_domains: tuple[str, ...] = ()
    # Not in its repr, by which the ledger knows a search that it has paid for.
    banned_sources: tuple[str, ...] = Field(default=(), repr=False)

    @property
    def has_dates(self) -> bool:
        return bool(self.since or self.until)

    def objection(self, url: str, published: str | None = None) -> str | None:
        """Why a document is out of scope. One with no date passes, and a file has no domain."""
        if any(in_domain(url, domain) for domain in self.exclude_domains):
            return "It leads to a banned site."
        if any(covers(source, url) for source in self.banned_sources):
            return "It is banned from this collection. `doggedly memory unban` lifts that."
        included = any(in_domain(url, domain) for domain in self.include_domains)
        if self.include_domains and is_web_url(url) and not included:
            return "It leads outside the included domains."
        if days := days_of(published):
            if self.since and days[1] < self.since:
                return f"It is dated {published}, before {self.since}."
            if self.until and days[0] > self.until:
                return f"It is dated {published}, after {self.until}."
        return None


def days_of(published: str | None) -> tuple[date, date] | None:
    """The first and last day that a date can mean: "2023" means a whole year."""
    text = (published or "").strip()
    if found := _ISO_DATE.match(text):
        with suppress(ValueError):
            return period(*(int(part) for part in found.groups() if part))
    with suppress(ValueError, OverflowError):
        day = parsedate_to_datetime(text).date()
        return day, day
    return period(int(year[0])) if (year := _YEAR.search(text)) else None


def period(year: int, month: int | None = None, day: int | None = None) -> tuple[date, date]:
    if month is None:
        return date(year, 1, 1), date(year, 12, 31)
    if day is None:
        return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])
    return date(year, month, day), date(year, month, day)
