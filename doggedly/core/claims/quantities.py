"""The numbers of a text, with their scale and unit."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from doggedly.core.claims.dates import dates_in
from doggedly.core.claims.languages import language_of
from doggedly.core.claims.number_words import cardinals
from doggedly.core.claims.numerals import Numeral, numerals_in, plain
from doggedly.core.claims.units import Unit, unit_after, unit_before
from doggedly.core.claims.verbatim import without_addresses

_RANGE = re.compile(r" ?(?:[-–—~至到]|to|and|or|bis|und|à|đến) ?")
_IN_A_NAME = re.compile(r"[A-Za-z](?:-|-?\d+/)?\Z")
_FRACTION = re.compile(
    r"\b(?:(?P<above>a|one|two|three|four)[ -](?P<below>third|quarter|fifth|tenth)s?"
    r"(?= of\b|[.,;]|\Z)|half(?! an? ))\b",
    re.IGNORECASE,
)
_DENOMINATORS = {"third": 3, "quarter": 4, "fifth": 5, "tenth": 10}


class Quantity(NamedTuple):
    """`text[start:end]`, in its base unit: "1.2 GW" is 1.2e9 "W", and a bare number has unit "".

    `step` is the worth of the last digit given, and `factor` that of the unit as written.
    `other_values` are further readings, as of "1.200" in an unknown language. A `doubtful`
    quantity, such as "one" or "half", may be an ordinary word.
    """

    value: float
    unit: str
    start: int
    end: int
    step: float = 1
    factor: float = 1
    other_values: tuple[float, ...] = ()
    doubtful: bool = False

    def agrees_with(self, other: "Quantity") -> bool:
        """Whether unit and value are the same, once the more exact of the two is rounded."""
        within = max(self.step, other.step) / 2
        return self.unit == other.unit and math.isclose(self.value, other.value, abs_tol=within)


def quantities_in(text: str) -> tuple[Quantity, ...]:
    """Lists quantities in order, without dates, addresses and the digits of names like COVID-19."""
    return tuple(found for found in possible_quantities(text) if not found.doubtful)


@lru_cache(maxsize=4096)
def possible_quantities(text: str) -> tuple[Quantity, ...]:
    """Lists the doubtful quantities too, which can support a number but need no support."""
    language, rest = language_of(text), plain(without_addresses(text))
    for date in dates_in(text):
        rest = rest[: date.start].ljust(date.end, "\0") + rest[date.end :]
    found = [_fraction(match) for match in _FRACTION.finditer(rest)]
    rest = _FRACTION.sub(lambda match: "\0" * len(match[0]), rest)
    following: tuple[Numeral, Unit | None, int] | None = None
    for numeral in reversed(numerals_in(rest, language)):
        unit, start = unit_before(rest, numeral.start)
        after, end = unit_after(rest, numeral.end)
        unit, end = (unit, numeral.end) if unit else (after, end)
        named = rest[start].isdigit() and not unit and _IN_A_NAME.search(rest[:start][-9:])
        named = named or (not unit and re.match(r"[A-Z]\d", rest[end : end + 2]))
        if following and not (after or named) and _RANGE.fullmatch(rest, numeral.end, following[2]):
            numeral, unit = _in_range(numeral, following[0]), unit or following[1]
        following = numeral, unit, start
        quantity = _quantity(numeral, unit, start, end)
        found.append(quantity._replace(doubtful=True) if named else quantity)
    return tuple(sorted(found, key=lambda quantity: quantity.start))


def _in_range(low: Numeral, high: Numeral) -> Numeral:
    """Gives both ends of a range its scale, as in "3 to 5 million"."""
    if low.scale != 1 or low.values[0] * high.scale >= high.values[0]:
        return low
    scaled = tuple(value * high.scale for value in low.values)
    return low._replace(values=scaled, step=low.step * high.scale)


def _quantity(numeral: Numeral, unit: Unit | None, start: int, end: int) -> Quantity:
    base, factor = unit or ("", 1)
    value, *others = (value * factor for value in numeral.values)
    doubtful = numeral.doubtful and (base in ("", "s") or numeral.values[0] <= 2)
    return Quantity(value, base, start, end, numeral.step * factor, factor, tuple(others), doubtful)


def _fraction(match: re.Match[str]) -> Quantity:
    above = cardinals("en").get((match["above"] or "").lower(), 1)
    below = _DENOMINATORS.get((match["below"] or "").lower(), 2)
    return Quantity(100 * above / below, "%", *match.span(), step=5, doubtful=not match["below"])
