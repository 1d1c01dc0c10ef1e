"""What simple arithmetic makes of the numbers in the evidence."""

from collections.abc import Iterator
from itertools import combinations

from doggedly.core.claims.quantities import Quantity
from doggedly.core.claims.units import Unit

# With more operands, nearly any figure is the result of something.
_MOST_OPERANDS = 12


def results_of(known: list[Quantity], wanted: Quantity, named: set[Unit]) -> Iterator[float]:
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


def _sums(values: list[float]) -> Iterator[float]:
    for a, b in combinations(values, 2):
        yield from (a + b, abs(a - b))
    yield from map(sum, combinations(values, 3))
    yield from (sum(values), sum(values) / len(values))


def _ratios(values: list[float], unit: str) -> Iterator[float]:
    for pair in combinations(filter(None, values), 2):
        for a, b in (pair, pair[::-1]):
            yield from (100 * a / b, 100 * abs(a - b) / b) if unit else (a / b,)
