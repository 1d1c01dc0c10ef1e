"""Dates of publication, from a field of metadata or from a dateline."""

import re
from datetime import date

from doggedly.core.claims.dates import Date, dates_in

LONGEST_DATELINE = 160

_ISO = re.compile(
    r"\s*([12]\d{3})(?:[-/](\d\d?)(?:[-/](\d\d?))?|(\d\d)(\d\d))?(?:T|\s*$|\s+\d\d?:)"
)
_PUBLISHED = re.compile(
    r"(?:publi|veröffentl|pubblic|gepubl|opubl|опубл|posted|written|created|erstellt|geschrieben)"
    r"|^\W*(?:released?(?: date| on)?|issued|dated?|datum|fecha|data|stand|on|am|vom|le|el|em)\W*$"
    r"|^\W*(?:by|von|par|por) |发布|發布|公開|投稿",
    re.I,
)
_CHANGED = re.compile(
    r"updat|modifi|edited|revis|review|a[ck]tuali|atuali|à jour|geändert|更新", re.I
)
_SEPARATORS = re.compile(r"[|·•–—/]| - ")
_TIME = re.compile(r"\d\d?[:.h]\d\d(?::\d\d)?(?: ?[ap]\.?m\.?| Uhr)?(?: [A-Z]{2,4}\b)?", re.I)
# A weekday, a place or a name.
_NAME_AND_COMMA = re.compile(r"\W*(?:[\w.-]+ ){0,2}[\w.-]+,(?: (?:den|le|the))?\W*")
_AFTER_A_DATE = re.compile(r"\W*(?:(?:at|um|à)\W*)?(?:$|(?:by|von|par|por) )", re.I)


def stated_date(text: str, language: str = "") -> str | None:
    """Reads a field that holds a date, and gives it in ISO form, as exactly as it is known."""
    if found := _ISO.match(text):
        return _written(*(int(part) for part in found.groups() if part))
    dated = (each for each in dates_in(text[:LONGEST_DATELINE]) if each.year and each.years == 1)
    first = max(dated, key=lambda each: bool(each.day), default=None)
    return first and _iso(first, language)


def dateline(line: str, language: str = "", *, is_marked: bool = False) -> str | None:
    """Reads a line such as "Published 3 March 2024", but no sentence, deadline or copyright.

    `is_marked` says that the markup calls it a date or a byline, so a name may stand before it.
    """
    if len(line) > LONGEST_DATELINE or not re.search(r"\d{4}|\d\d?/\d\d", line):
        return None
    if re.search("©|copyright", line, re.I):
        return None
    for found in (each for each in dates_in(line) if each.year and each.month):
        label = _TIME.sub("", _SEPARATORS.split(line[: found.start])[-1])
        rest = _TIME.sub("", _SEPARATORS.split(line[found.end :])[0])
        if _CHANGED.search(label):
            continue
        if _TIME.sub("", line).endswith(".") and len(label.split()) + len(rest.split()) > 3:
            return None
        is_labelled = _PUBLISHED.search(label) or (is_marked and ":" not in label)
        is_bare = not re.search(r"\w", label) or _NAME_AND_COMMA.fullmatch(label)
        if is_labelled or (is_bare and _AFTER_A_DATE.match(rest)):
            return _iso(found, language)
        break
    return None


def _iso(found: Date, language: str) -> str | None:
    assert found.year
    # Only English puts the month first, and not everywhere.
    if found.ambiguous and found.day != found.month and language[:2].lower() in ("", "en"):
        return str(found.year)
    return _written(*filter(None, (found.year, found.month, found.month and found.day)))


def _written(*parts: int) -> str | None:
    try:
        day = date(*(*parts, 1, 1)[:3])
    except ValueError:
        return None
    if parts == (1970, 1, 1):  # what a program writes when it knows none
        return None
    return "-".join(day.isoformat().split("-")[: len(parts)])
