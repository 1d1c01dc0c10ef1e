"""Whether the evidence holds the numbers and dates of a text, or simple arithmetic gives them."""

import math
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

from doggedly.core.claims.dates import Date, dates_in
from doggedly.core.claims.languages import language_of
from doggedly.core.claims.number_words import SPELT_LANGUAGES
from doggedly.core.claims.quantities import Quantity, possible_quantities, quantities_in
from doggedly.core.claims.units import Unit, units_named
from doggedly.core.text.terms import terms

_ABOUT = "about|around|roughly|approximately|some|nearly|almost|~|etwa|rund|fast|knapp|khoảng|约|近"
_ABOVE = "over|more than|above|at least|über|mehr als|hơn|超过"
_BELOW = "under|less than|fewer than|below|unter|weniger als|dưới|不到"
_HEDGE = re.compile(
    rf"(?<![a-z])(?:(?P<about>{_ABOUT})|(?P<above>{_ABOVE})|(?P<below>{_BELOW})) ?\Z", re.IGNORECASE
)
_VAGUE = re.compile(r"\b(hundred|thousand|million|billion|trillion)s\b", re.IGNORECASE)
_SIZES = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_HEADER_SCALE = re.compile(
    r"(?:\bin |^|[($€£,|] ?)(thousand|million|billion)s?\b", re.IGNORECASE | re.MULTILINE
)
_IMPLIED = {"both": 2, "twice": 2, "pair": 2, "doubl": 2, "twin": 2, "tripl": 3, "singl": 1}
_CURRENCIES = {"USD", "EUR", "GBP", "JPY", "CNY", "INR", "CHF", "VND"}
_SAME_SIGN = {"JPY", "CNY"}
_LARGEST_SPELT = 20

# With more operands, nearly any figure is the result of something.
_MOST_OPERANDS = 12


def unknown_figures(text: str, pieces: list[str], *, inference: bool) -> list[str]:
    dates, quantities = dates_in(text), quantities_in(text)
    if not (dates or quantities or _VAGUE.search(text)):
        return []
    known = _Figures(pieces)
    complaints = [
        f'the date "{text[date.start : date.end]}" is not in the quotes'
        for date in dates
        if not known.has_date(date)
    ]
    for quantity in quantities:
        if not (known.has(quantity, text) or (inference and known.yields(quantity, text))):
            hint = " and does not follow from their numbers" if inference else known.hint(quantity)
            complaints.append(f'"{text[quantity.start : quantity.end]}" is not in the quotes{hint}')
    complaints += (
        f'"{vague[0]}" is not in the quotes'
        for vague in _VAGUE.finditer(text)
        if not known.has_size(vague[1].lower())
    )
    return complaints


class _Figures:
    def __init__(self, pieces: list[str]) -> None:
        self._pieces, self._text = pieces, "\n".join(pieces)
        self._languages = {language_of(piece) for piece in pieces}
        self._dates = [date for piece in pieces for date in dates_in(piece)]
        self._found = [(each, piece) for piece in pieces for each in possible_quantities(piece)]
        self._scales = {1.0, *(_SIZES[word.lower()] for word in _HEADER_SCALE.findall(self._text))}

    @cached_property
    def _units(self) -> set[Unit]:
        """The units that are named apart from any number."""
        rest = self._text
        for each, piece in self._found:
            if each.unit:
                rest = rest.replace(piece[each.start : each.end], " ")
        return units_named(rest)

    def has_date(self, date: Date) -> bool:
        if any(date.includes(known) for known in self._dates):
            return True
        if not date.month:
            # "2000 people" looks like a year.
            return any(date.year == each.value / each.factor for each, _ in self._found)
        # An article says "on 3 May", and its dateline gives the year.
        year, day = date._replace(month=None, day=None), date._replace(year=None)
        return any(year.includes(known) for known in self._dates) and any(
            day.includes(known) for known in self._dates if not known.year
        )

    def has(self, own: Quantity, text: str) -> bool:
        hedge = _hedge(own, text)
        for known, piece in self._found:
            # A bound of a bound says nothing: "over 200" is not what "over 240" says.
            leeway = "" if _hedge(known, piece) else hedge
            if any(_rounds_to(value, own, leeway) for value in self._as(known, own, text, piece)):
                return True
        if any(_rounds_to(cell.value, own, hedge) for cell in self._scaled_cells(own.unit)):
            return True
        written = own.value / own.factor
        if own.unit in ("", "s") and written in range(_LARGEST_SPELT + 1):
            implied = any(_IMPLIED.get(term) == written for term in terms(self._text))
            return implied or not self._languages <= SPELT_LANGUAGES
        years = {date.year or 0.0 for date in self._dates if not date.month}
        return own.unit in ("", "s") and written in years

    def yields(self, own: Quantity, text: str) -> bool:
        """Whether it is a simple calculation on the evidence, or a count of its pieces."""
        if not own.unit and text[own.start].isalpha() and own.value <= len(self._pieces):
            return True
        hedge = _hedge(own, text)
        operands = [each for each, _ in self._found if not each.doubtful]
        years = {date.year for date in self._dates if date.year}
        spans = (abs(a - b) for a, b in combinations(years, 2))
        if own.unit in ("", "s") and any(math.isclose(own.value / own.factor, n) for n in spans):
            return True
        readings = (operands, self._scaled_cells(own.unit))
        results = (result for each in readings for result in _results_of(each, own, self._units))
        return any(_rounds_to(result, own, hedge, calculated=True) for result in results)

    def has_size(self, word: str) -> bool:
        return (
            word in self._text.lower()
            or not self._languages <= {"en", ""}
            or any(1 <= each.value / each.factor / _SIZES[word] < 1000 for each, _ in self._found)
        )

    def hint(self, own: Quantity) -> str:
        alike = (
            f'"{piece[each.start : each.end]}"'
            for each, piece in self._found
            if not each.doubtful
            and (each.unit == own.unit != "" or each.value / each.factor == own.value / own.factor)
        )
        listed = ", ".join(list(dict.fromkeys(alike))[:3])
        return listed and f", which have {listed}"

    def _scaled_cells(self, currency: str) -> list[Quantity]:
        """Reads the cells of rows as money, at the scale that a caption such as "(Millions)" gives.

        Accounts put the currency's sign on only a few rows, so any will do if none is named.
        """
        units = {each.unit for each, _ in self._found} | {base for base, _ in self._units}
        if currency not in (units & _CURRENCIES or _CURRENCIES):
            return []
        return [
            each._replace(value=each.value * scale, unit=currency, factor=scale)
            for scale in sorted(self._scales - {1})
            for each, piece in self._found
            if piece.startswith("|") and each.unit in ("", currency) and each.factor == 1
        ]

    def _as(self, known: Quantity, own: Quantity, text: str, piece: str) -> Iterator[float]:
        """What a known quantity can mean in the unit of the text's own."""
        for value in (known.value, *known.other_values):
            if known.unit == own.unit or {known.unit, own.unit} == _SAME_SIGN:
                yield value
                if not own.unit:
                    yield from (value * scale for scale in self._scales)
            elif not own.unit:
                if not self._counts_something_else(own, text):
                    yield value / known.factor
            elif not known.unit and self._may_be_in(own, known, piece):
                factors = {factor for base, factor in self._units if base == own.unit}
                if own.unit == "s" or not factors or language_of(piece) not in ("en", ""):
                    factors = {own.factor}
                yield from (value * scale * factor for scale in self._scales for factor in factors)

    def _may_be_in(self, own: Quantity, known: Quantity, piece: str) -> bool:
        """Whether a bare number may take this unit from a header, or from an unlisted word."""
        return (
            own.unit == "s"
            or language_of(piece) not in ("en", "")
            or bool(re.match(r" ?(?:pounds?|degrees?|°)", piece[known.end :][:9]))
            or any(base == own.unit for base, _ in self._units)
        )

    def _counts_something_else(self, own: Quantity, text: str) -> bool:
        """Whether the number counts another thing, as "240 turbines" beside "240 megawatts"."""
        noun = re.match(r" (?!pounds|degrees)([a-z]+s|people)\b", text[own.end :])
        if not noun or language_of(text) != "en" or not self._languages <= {"en", ""}:
            return False
        return not set(terms(noun[1])) <= set(terms(self._text))


def _results_of(known: list[Quantity], wanted: Quantity, named: set[Unit]) -> Iterator[float]:
    """Sums, means, differences, ratios and percentages that come out in the wanted unit.

    `named` are the units that the evidence names anywhere, as in the header of a table.
    """
    groups: dict[str, list[float]] = {}
    for quantity in known:
        groups.setdefault(quantity.unit, []).append(quantity.value)
    for unit, group in groups.items():
        values = group[:_MOST_OPERANDS]
        if unit == wanted.unit or (unit, wanted.unit) == ("%", "points"):
            yield from _sums(values)
            for share in groups.get("%", ())[:_MOST_OPERANDS] if unit != "%" else ():
                yield from (value * share / 100 for value in values)
        elif not unit and (wanted.unit, wanted.factor) in named:
            yield from (result * wanted.factor for result in _sums(values))
        if wanted.unit in ("", "%"):
            yield from _ratios(values, wanted.unit)
    if wanted.unit == "%":
        yield from (100 - share for share in groups.get("%", ()))


def _hedge(quantity: Quantity, text: str) -> str:
    match = _HEDGE.search(text, max(quantity.start - 15, 0), quantity.start)
    return (match.lastgroup or "") if match else ""


def _rounds_to(known: float, own: Quantity, hedge: str, *, calculated: bool = False) -> bool:
    # A loss is as often "fell 3%" as "-3%", so only a minus that the evidence lacks counts.
    if own.value >= 0:
        known = abs(known)
    if any(math.isclose(known, value) for value in (own.value, *own.other_values)):
        return True
    error, size = known - own.value, abs(own.value)
    if abs(error) <= own.step / 2 * (1 + 1e-9) and (calculated or hedge or size >= 10 * own.step):
        return True
    if not hedge or not 0 < size < math.inf:
        return False
    digits = f"{size / own.factor:.0f}"
    step = max(own.step, own.factor * 10.0 ** (len(digits) - len(digits.rstrip("0") or "0")))
    step = step if size >= own.factor else own.step
    if hedge == "about":
        return abs(error) <= min(step / 2, size / 10)
    return 0 < (error if hedge == "above" else -error) < min(step, size / 2)


def _sums(values: list[float]) -> Iterator[float]:
    for a, b in combinations(values, 2):
        yield from (a + b, abs(a - b))
    yield from map(sum, combinations(values, 3))
    yield from (sum(values), sum(values) / len(values))


def _ratios(values: list[float], unit: str) -> Iterator[float]:
    for pair in combinations(filter(None, values), 2):
        for a, b in (pair, pair[::-1]):
            yield from (100 * a / b, 100 * abs(a - b) / b) if unit else (a / b,)
