"""Tells apart the things that are set above the line: exponents, cents, fractions and notes."""

import re

# How much of the text on either side the decision needs.
CONTEXT = 40

_CURRENCY = r"(?:[$€£¥₹₩₽₺]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|kr|zł)\b)"
_PRICE = re.compile(rf"{_CURRENCY}\s?\d+(?:[, .]\d{{3}})*[.,]?$")
_BEFORE_CURRENCY = re.compile(rf"\s?{_CURRENCY}(?!\s?\d)")
_DENOMINATOR = re.compile(r"\s?[/⁄∕]\s?(\d+)")
_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?$")
_SMALL_NUMBER = re.compile(r"\d\d?|256|[01]\.\d+")
_VARIABLE = re.compile(r"(?<![^\W\d_])(?<!['’.])[A-Za-zͰ-Ͽ]$|\b(?:sin|cos|tan|log|ln|mc|chi)$")
_UNIT = re.compile(
    r"(?<![^\W\d_])(?:[kcdmnµμu]m|[кс]?м|ft|in|mi|yd|sec|ms|met(?:er|re)s?|[a-zπ]r|[a-d][xyt])$"
)
_BRACKETED = re.compile(r"[(\[](?=.*[-−+*/×·^])(?!.*[^\W\d]{4})[^(\[]+[)\]]$|\(\w\)$|\)\)$")
_NOTE_MARKS = re.compile(r"\(?((?:\d{1,3}|[a-z])(?:\s?[-–,;]\s?(?:\d{1,3}|[a-z]))*,?)\)?")
_SIGNED = re.compile(r"[-+] ?(?:\d[\d.]*|[a-z])|\d?[-+]")
_ORDINAL = re.compile(r"st|nd|rd|th|[eè](?:r|re|me)?s?|re|de|ste|me|lle", re.I)
_ELEMENT = re.compile(r"[A-Z][a-z]?(?![a-z]| [a-z]+ [a-z]+ [a-z])")


def raised_text(before: str, raised: str, after: str = "") -> str:
    """Writes raised text so that it keeps its meaning on the line, given its neighbours.

    The result replaces `raised` alone: `^5` after "10", `.99` after "$49", `[3]` after "pounds".
    """
    mark = " ".join(raised.split())
    if not mark:
        return raised
    written = _written(before[-CONTEXT:], mark, after[:CONTEXT])
    return f"{written} " if raised[-1].isspace() else written


def _written(before: str, mark: str, after: str) -> str:
    follows_digit = before[-1:].isdigit()
    if cents := _cents(before, mark, after):
        return cents
    if _is_numerator(before, mark, after):
        return f" {mark}" if follows_digit else mark
    if mark in ("o", "0", "O") and re.match(r"[CF]\b", after):
        return "°"
    if _is_ordinal(before, mark, after) or mark[0] == "[":
        return mark
    power = re.sub("[−–‐‑]", "-", mark)
    if before and _SIGNED.fullmatch(power):
        return f"^{power.replace(' ', '')}"
    if _is_exponent(before, mark):
        return f"^{power}" if re.fullmatch(r"[\d.]+|\w", power) else f"^({power})"
    if mark.isdigit() and not before[-1:].strip() and _ELEMENT.match(after):
        return f"^{mark}"  # an isotope
    if notes := _NOTE_MARKS.fullmatch(mark):
        return f"[{notes[1]}] " if after[:1].isalnum() and after[0].isascii() else f"[{notes[1]}]"
    if mark == "TM":
        return "™"
    return f" {mark}" if before[-1:].isalnum() and (mark[0].isdigit() or " " in mark) else mark


def _cents(before: str, mark: str, after: str) -> str:
    if re.fullmatch(r"\d\d", mark) and re.search(r"\d€$", before):
        return mark  # the sign stands for the decimal point
    if not re.fullmatch(r"[.,]?\d\d", mark) or not re.search(r"\d[.,]?$", before):
        return ""
    if not (_PRICE.search(before) or _BEFORE_CURRENCY.match(after)):
        return ""
    if not (mark[0].isdigit() and before[-1].isdigit()):
        return mark
    return f",{mark}" if re.search(r"\.\d{3}$", before) else f".{mark}"


def _is_numerator(before: str, mark: str, after: str) -> bool:
    if before[-1:].isalpha() or re.search(r"(?<!\d)10$", before):
        return False
    if re.fullmatch(r"\d[/⁄]\d\d?", mark):
        return not before.endswith(")")
    below = _DENOMINATOR.match(after)
    return bool(below and mark.isdecimal() and len(mark) < 5 and int(mark) < int(below[1]))


def _is_ordinal(before: str, mark: str, after: str) -> bool:
    if mark in ("o", "a"):  # Spanish and Italian, but also a note on a figure
        return bool(re.search(r"\b(?:\d\d?\.?|[Nn])$", before) and re.match(r" \w", after))
    return bool(_ORDINAL.fullmatch(mark) and re.search(r"(?:\d|\b[IVX]+|\b[Ma-z])$", before))


def _is_exponent(before: str, mark: str) -> bool:
    """Whether a power may stand here. After a word, a year or an amount, it is a note's mark."""
    if re.search(r"\d, ?\d|[^\W\d]{4}|^\(\w\)$|^\w\)$", mark) or not any(map(str.isalnum, mark)):
        return False
    if number := _NUMBER.search(before):
        if number[0] in ("10", "2"):
            return True
        is_price = re.search(rf"{_CURRENCY}\s?$", before[: number.start()])
        return bool(_SMALL_NUMBER.fullmatch(number[0])) and not is_price and mark not in "1abcd"
    if mark in ("2", "3", "4") and _UNIT.search(before) and not before.endswith(" or"):
        return True
    return bool(_VARIABLE.search(before) or _BRACKETED.search(before))
