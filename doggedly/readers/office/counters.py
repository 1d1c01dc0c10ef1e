"""Writes the number of a list item, clause or note."""

_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)
_LARGEST_SPELT = 3999


def counter(number: int, first: str) -> str:
    """Writes a number in the series that begins with `first`: 1, 01, a, A, i or I."""
    if first not in ("a", "A", "i", "I") or not 0 < number <= _LARGEST_SPELT:
        return f"{number:02}" if first == "01" else str(number)
    text = ""
    if first in "aA":
        rounds, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) * (rounds + 1)
    else:
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if first.isupper() else text
