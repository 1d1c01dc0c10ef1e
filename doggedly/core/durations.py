"""Lengths of time as users write them, such as 90s, 1.5h or 2w."""

import re

_SECONDS_PER_UNIT = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}


def parse_duration(text: str, *, units: str = "smhdw", bare_unit: str = "") -> float | None:
    """The seconds that the text stands for, or None if it is no duration in one of `units`.

    A number without a unit is in `bare_unit`, if there is one.
    """
    match = re.fullmatch(rf"(\d+(?:\.\d+)?)\s*([{units}]?)", text.strip())
    if match and (unit := match[2] or bare_unit):
        return float(match[1]) * _SECONDS_PER_UNIT[unit]
    return None


def duration_in_words(seconds: int) -> str:
    """Writes the seconds in the largest unit that divides them."""
    unit = next(unit for unit, size in _SECONDS_PER_UNIT.items() if seconds % size == 0)
    return f"{seconds // _SECONDS_PER_UNIT[unit]}{unit}"
