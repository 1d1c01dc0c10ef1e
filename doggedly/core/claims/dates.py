"""Dates in the common formats of several languages."""

import re
from functools import lru_cache
from typing import NamedTuple

from doggedly.core.claims.languages import language_of
from doggedly.core.claims.numerals import han_value, plain
from doggedly.core.claims.units import unit_after, unit_before
from doggedly.core.claims.verbatim import without_addresses


class Date(NamedTuple):
    """`text[start:end]`. A part that is not given is None.

    With `ambiguous`, day and month may be the other way round, as in 03/04/2020. `years` is 10
    for a decade.
    """

    year: int | None
    month: int | None
    day: int | None
    start: int
    end: int
    ambiguous: bool = False
    years: int = 1

    def includes(self, other: "Date") -> bool:
        """Whether `other` says all that this date says: 2020 includes 3 May 2020."""
        if self.year and not (other.year and 0 <= other.year - self.year < self.years):
            return False
        readings = [(other.month, other.day)]
        if self.ambiguous or other.ambiguous:
            readings.append((other.day, other.month))
        return any(self.month in (None, m) and self.day in (None, d) for m, d in readings)


_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero janeiro gennaio januari stycznia января январе",
    "february feb februar février févr febrero fevereiro febbraio februari lutego февраля феврале",
    "march mar märz mrz mars marzo março maart marca марта марте",
    "april apr avril abril aprile kwietnia апреля апреле",
    "may mai mayo maio maggio mei maja мая мае",
    "june jun juni juin junio junho giugno czerwca июня июне",
    "july jul juli juillet julio julho luglio lipca июля июле",
    "august aug août agosto augustus sierpnia августа августе",
    "september sep sept septembre septiembre setembro settembre września сентября сентябре",
    "october oct oktober okt octobre octubre outubro ottobre października октября октябре",
    "november nov novembre noviembre novembro listopada ноября ноябре",
    "december dec dezember dez décembre diciembre dezembro dicembre grudnia декабря декабре",
)
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_VIETNAMESE_MONTHS = "giêng|hai|ba|tư|năm|sáu|bảy|tám|chín|mười|mười một|mười hai".split("|")  # noqa: SIM905
_HAN = "〇零一二三四五六七八九十"
_YEAR = r"(?P<y>[12]\d{3})(?![.,]?\d)"
_DAY = r"(?P<d>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th|er|º)?(?![.,:]\d{1,3}\b|[\d%])"
_MONTH = r"(?P<m>1[0-2]|0?[1-9])"
_NAME = rf"\b(?P<m>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})\b"
_THEN_YEAR = rf"(?:\.?\s?,?\s*(?:of |del? |-)?{_YEAR})"
_BEFORE = r"(?<![0-9a-z])(?<!\d[.,])"
_DASH = r"\s?(?:[-–—]|to|and|bis)\s?"
_FORMATS = (
    rf"{_BEFORE}(?P<y>[12]\d{{3}})[-/.]{_MONTH}[-/.]{_DAY}(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?",
    rf"{_BEFORE}(?P<a>[0-3]?\d)(?P<mark>[-/.]) ?(?P<b>[0-3]?\d)(?P=mark) ?{_YEAR}",
    rf"{_BEFORE}(?P<a>[0-3]?\d)(?P<mark>/)(?P<b>[0-3]?\d)/(?P<y>\d\d)(?![\d/])",
    rf"(?:(?P<y>[\d{_HAN}]{{4}}) ?[年년] ?)?(?P<m>[\d{_HAN}]{{1,2}}) ?[月월]"
    rf"(?: ?(?P<d>[\d{_HAN}]{{1,3}}) ?[日号號일])?",
    rf"(?P<y>[12]\d{{3}}|[{_HAN}]{{4}}) ?[年년](?P<decade>代)?",
    rf"(?:{_BEFORE}{_DAY} )?tháng (?P<m>1[0-2]|0?[1-9]|{'|'.join(_VIETNAMESE_MONTHS[::-1])})\b"
    rf"(?:(?:,? năm |[/-]|, ){_YEAR})?",
    rf"ngày {_DAY}[/-]{_MONTH}\b",
    rf"{_BEFORE}(?:(?P<first>[0-3]?\d)\.?{_DASH})?{_DAY}(?:\.? ?| of | de |-){_NAME}"
    rf"(?! [0-3]?\d, [12]\d{{3}}){_THEN_YEAR}?",
    rf"{_BEFORE}(?P<y>[12]\d{{3}}) {_NAME}\.? {_DAY}(?!,? [12]\d{{3}})",
    rf"{_NAME}\.? (?:the )?(?:(?P<first>[0-3]?\d){_DASH})?{_DAY}\b{_THEN_YEAR}?",
    rf"{_NAME}{_THEN_YEAR}",
    rf"{_BEFORE}{_MONTH}/{_YEAR}",
    rf"{_BEFORE}(?P<y>[12]\d{{3}})-(?P<m>0[1-9]|1[0-2])(?![\d-])",
    rf"\b(?:in|since|until|by|from|to|of|and|last|early|late|mid|im|seit|en)[ -]{_NAME}"
    r"(?! (?-i:[A-Z]))",
    rf"{_BEFORE}(?P<y>1\d\d0|20\d0)(?P<decade>'?s|er)\b",
    rf"{_BEFORE}(?P<y>1\d{{3}}|20\d\d)(?:[-–—/](?P<until>\d\d))?(?![.,]?\d|[a-z])",
)
_ENGLISH_MONTHS = frozenset(name for names in _MONTH_NAMES for name in names.split()[:2])


@lru_cache(maxsize=4096)
def dates_in(text: str) -> tuple[Date, ...]:
    """Lists the dates in order. A number from 1000 to 2099 without a unit is taken for a year."""
    language = language_of(text)
    rest = plain(without_addresses(text))
    found: list[Date] = []
    for pattern in _FORMATS:
        for match in re.finditer(pattern, rest, re.IGNORECASE):
            if dates := _read(match, language):
                found += dates
                rest = rest[: match.start()] + "\0" * len(match[0]) + rest[match.end() :]
    return tuple(sorted(found, key=lambda date: date.start))


def _read(match: re.Match[str], language: str) -> list[Date]:
    parts = {name: value for name, value in match.groupdict().items() if value}
    year, month, day = (_number(parts.get(name, "")) for name in "ymd")
    if "a" in parts:
        return _numeric(match, language)
    if _is_something_else(match, parts, language) or (month or 0) > 12 or (day or 0) > 31:
        return []
    date = Date(year, month, day, *match.span())
    if "first" in parts:
        return [date._replace(day=int(parts["first"])), date]
    if year and "decade" in parts:
        return [date._replace(years=10 if year % 100 else 100)]
    if year and "until" in parts:
        return [date, date._replace(year=year + (int(parts["until"]) - year) % 100)]
    return [date._replace(start=match.start("m")) if set(parts) == {"m"} else date]


def _is_something_else(match: re.Match[str], parts: dict[str, str], language: str) -> bool:
    if name := parts.get("m"):
        if match[0][4:5] == "-" and set(parts) == {"y", "m"} and name.isdigit():
            # 2010-11 is a season.
            return int(name) == (int(parts["y"]) + 1) % 100
        if language != "en" or name.lower() not in _MONTHS or ("y" in parts and "d" in parts):
            return name == "may" and "y" not in parts
        return name.lower() not in {*_ENGLISH_MONTHS, "sept"} or (
            name.islower() and "y" not in parts
        )
    if not match[0].isdigit():
        return False
    unit, _ = unit_after(match.string, match.end())
    scaled = re.match(r" ?(?:[mb]illi|thousand|[万亿億])", match.string[match.end() :][:9])
    return bool(scaled or unit_before(match.string, match.start())[0] or (unit and unit[0] != "s"))


def _numeric(match: re.Match[str], language: str) -> list[Date]:
    day, month, year = int(match["a"]), int(match["b"]), int(match["y"])
    if year < 100:
        year += 2000 if year < 50 else 1900
    if month > 12:
        day, month = month, day
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return []
    ambiguous = day <= 12 and match["mark"] != "." and language in ("en", "")
    return [Date(year, month, day, *match.span(), ambiguous=ambiguous)]


def _number(part: str) -> int | None:
    part = part.lower()
    if part in _VIETNAMESE_MONTHS:
        return _VIETNAMESE_MONTHS.index(part) + 1
    return _MONTHS.get(part) or round(han_value(part)) or None
