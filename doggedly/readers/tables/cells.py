"""What a cell holds, as far as its spelling tells."""

import re

# The filled cells of a row by their column, in order. Blank ones cost nothing.
Row = dict[int, str]

NOT_CALCULATED = "[formula with no saved result]"
CURRENCY = r"(?:[A-Z]{0,3}[$¢-¥₠-₿]|USD|EUR|GBP|CHF)"
_FIGURE = re.compile(
    rf"(?:[-−–+±~≈<>≤≥( ]|{CURRENCY}){{0,5}}[.,]?\d[\d.,'’ ]{{0,30}}(?:[eE][-+]?\d{{1,3}})?"
    rf"(?:[%‰)*x× ]|{CURRENCY}){{0,4}}"
)
_YEAR = re.compile(r"(?:1[89]|20)\d\d(?: ?(?:\*+|[(\[]\w[)\]]))?")
_NO_VALUE = re.compile(rf"(?:[-−–—.…%() ]|{CURRENCY})*|n[/.]?[am]\.?|nan|null", re.IGNORECASE)
# In brackets and with a word, as in "(Millions)" and "(unaudited)", or else in English.
_UNITS = re.compile(
    r"\((?=.*[^\W\d]{3}|.*000).*\)|(?:\S+ ){0,3}in (?:thousands|[mb]illions)\b.*", re.IGNORECASE
)
_LONGEST_UNITS = 150


def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text))


def is_year(text: str) -> bool:
    return bool(_YEAR.fullmatch(text))


def is_amount(text: str) -> bool:
    """Whether a cell holds a figure that is not a year, and so cannot name a column."""
    return is_figure(text) and not is_year(text)


def has_value(text: str) -> bool:
    """Whether a cell holds more than a dash, "n/a" or a sign that belongs to its neighbour."""
    return not _NO_VALUE.fullmatch(text) and text != NOT_CALCULATED


def is_units(text: str) -> bool:
    return len(text) <= _LONGEST_UNITS and bool(_UNITS.fullmatch(text))


def repeat_allowance(cells: int, characters: int) -> int:
    """Gives the characters that repeating merged cells may add to a table of this size."""
    return 200 * cells + 10 * characters


def only_text(row: Row) -> str:
    """Gives the text of a row that holds just one, in however many cells, or else ""."""
    texts = set(row.values())
    return texts.pop() if len(texts) == 1 else ""


def is_subheading(row: Row) -> bool:
    return len(row) == 1 and 0 in row
