"""Reads a column of numbers as people write them: "1,234.50", "$29", "12%", "(370)", "1.234,5"."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from doggedly.readers.tables.cells import CURRENCY

_MONEY = rf"{CURRENCY}|kr\.?|zł|Kč|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN"
_NUMBER = re.compile(
    rf"""(?P<lead>(?:[-−–+( ]|{_MONEY}){{0,5}})
    (?P<digits>[.,]?\d(?:[\d.,'’ ]{{0,40}}\d)?)\.?(?P<power>[eE][-+]?\d{{1,2}})?
    [ ]?(?P<scale>[kKmMB]|bn|mn)?
    (?P<tail>(?:[-−%) ]|{_MONEY}){{0,4}})""",
    re.VERBOSE,
)
_UNIT = re.compile(f"%|{_MONEY}")
# By whether the decimal mark is a comma. India groups in twos before the last three.
_DIGITS = {
    False: re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,'’ ]\d{2,3})*[,'’ ]\d{3})(?:\.\d+)?"),
    True: re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,\d+)?"),
}
_PLAIN = re.compile(r"-?\d+(?:\.\d+)?")
_SCALES = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9}
# It has a leading zero, or more digits than a float keeps.
_CODE = re.compile(r"0\d+|\d{16,}")


class Number(NamedTuple):
    value: float
    unit: str


def is_code(text: str) -> bool:
    """Whether digits are a name, such as a postcode, and would lose something as a number."""
    return bool(_CODE.fullmatch(text))


def number_in(text: str, *, decimal_comma: bool) -> Number | None:
    if not decimal_comma and _PLAIN.fullmatch(text):
        return Number(float(text), "")
    found = _NUMBER.fullmatch(text)
    if not found or not _DIGITS[decimal_comma].fullmatch(found["digits"]):
        return None
    marks = found["lead"] + found["tail"]
    unit = "".join(_UNIT.findall(marks))
    # Without a currency, "5 m" may be metres.
    if marks.count("(") != marks.count(")") or (found["scale"] and unit in ("", "%")):
        return None
    whole, _, fraction = found["digits"].partition("," if decimal_comma else ".")
    value = Decimal(f"{''.join(filter(str.isdecimal, whole))}.{fraction}0{found['power'] or ''}")
    value = value.scaleb(_SCALES.get((found["scale"] or "").lower(), 0))
    return Number(float(-value if re.search("[-−–(]", marks) else value), unit)


def comma_votes(texts: Iterable[str]) -> int:
    """Counts the texts that need a decimal comma, less those that need a decimal point."""
    votes = 0
    for text in texts:
        if ("," in text or "." in text) and (found := _NUMBER.fullmatch(text)):
            with_point, with_comma = (_DIGITS[e].fullmatch(found["digits"]) for e in (False, True))
            if bool(with_point) != bool(with_comma):
                votes += 1 if with_comma else -1
    return votes
