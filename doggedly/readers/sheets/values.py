"""Writes a cell's value as its number format shows it."""

import re
from functools import lru_cache

from xlfmt import format_value
from xlrd.formatting import std_format_strings

# These follow the reader's locale, so they are written in the one order that is not ambiguous.
_DATE, _TIME = "yyyy-mm-dd", "h:mm:ss"
_BY_LOCALE = (
    dict.fromkeys([14, *range(27, 32), 36, *range(50, 59), *range(71, 75), 81], _DATE)
    | dict.fromkeys([*range(32, 36), 75, 76], _TIME)
    | {22: f"{_DATE} h:mm"}
    | {5: "#,##0", 6: "#,##0", 7: "#,##0.00", 8: "#,##0.00", 42: "#,##0", 44: "#,##0.00"}
)
_LITERAL = r'"[^"]*"|[\\_*].|\[[^\]]*\]'
_LONGEST_CODE = 255


def built_in_format(number: int) -> str:
    """Gives the code of a format that a file names only by its number."""
    return str(_BY_LOCALE.get(number) or std_format_strings.get(number, "General"))


def shown_text(text: str, code: str) -> str:
    return str(format_value(text, _usable(code))) if "@" in code or code.count(";") > 2 else text


@lru_cache(maxsize=65536)
def shown_number(number: float, code: str, from_1904: bool) -> str:
    """Writes a number, date or time. One that its format cannot show is written plainly."""
    plain = f"{number:.15g}".upper()
    code = _usable(code)
    if code in ("General", "@") and (number.is_integer() or len(plain) <= 11):
        return plain
    try:
        text = str(format_value(number, code, date1904=from_1904)).strip()
    except (ArithmeticError, ValueError):
        return plain
    if text.startswith("###"):
        return plain
    # A loss that is told only by its colour must not read as a gain.
    is_unsigned = number < 0 and re.search("[1-9]", text) and not re.search("[-−–(<▲△▼↓]", text)
    has_own_words = re.search(r';[^;]*"[^"]*[^\W\d]{2}', code) and "[" not in code
    return f"-{text}" if is_unsigned and not has_own_words else text


@lru_cache(maxsize=1024)
def _usable(code: str) -> str:
    """Rewrites the parts of a format code that xlfmt misreads."""
    if len(code) > _LONGEST_CODE or code.lower() in ("", "general"):
        return "General"
    code = re.sub(r"\[\$-[^\]]*\]", "", code)  # a locale, which it takes for a dollar sign
    code = re.sub(rf"{_LITERAL}|\b([A-Z]{{3}})\b", _quoted_currency, code)
    symbols = re.sub(f"{_LITERAL}|general|am/pm", "", code, flags=re.I).lower()
    if not re.search("[ymd]", symbols):
        return code
    if re.search("[geb]", symbols):  # years of an era
        return _DATE
    return re.sub(rf"{_LITERAL}|\.0|(\.)", lambda found: r"\." if found[1] else found[0], code)


def _quoted_currency(found: re.Match[str]) -> str:
    return f'"{found[1]}"' if found[1] and len(set(found[1])) > 1 else found[0]
