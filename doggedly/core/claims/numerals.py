"""Numbers as they are written: in digits, in words or in ideographs, with their scale."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from doggedly.core.claims.languages import DECIMAL_COMMA
from doggedly.core.claims.number_words import cardinals, ordinals, scales
from doggedly.core.claims.units import unit_after, unit_before


class Numeral(NamedTuple):
    """`values` has the likeliest reading first. `step` is the worth of the last digit given.

    A `doubtful` numeral, such as "one" or "second", may be an ordinary word.
    """

    values: tuple[float, ...]
    start: int
    end: int
    step: float = 1
    scale: float = 1
    doubtful: bool = False


_PLAIN = str.maketrans("０１２３４５６７８９％．＄￥\xa0\u202f\u2009’‑", "0123456789%.$¥   '-")
_HAN_DIGITS = dict(
    zip("〇零一二两兩三四五六七八九", (0, 0, 1, 2, 2, 2, *range(3, 10)), strict=True)
)
_HAN_SCALES = {
    "十": 10,
    "百": 100,
    "千": 1e3,
    "万": 1e4,
    "萬": 1e4,
    "亿": 1e8,
    "億": 1e8,
    "兆": 1e12,
}
_HAN_SCALE = r"(?:[十万萬亿億]|百(?!分)|[千兆](?![瓦米克卡焦赫伏]|字节))"
_HAN = re.compile(
    rf"(?:\d[\d,]*(?:\.\d+)? ?[多余]?{_HAN_SCALE}|[{''.join(_HAN_DIGITS)}十])"
    rf"(?:[{''.join(_HAN_DIGITS)}]|{_HAN_SCALE}|(?<=[万萬亿億兆千])\d+)*"
    rf"(?:点[{''.join(_HAN_DIGITS)}]+{_HAN_SCALE}*)?"
)
_DIGITS = re.compile(
    r"(?<![\dA-Za-z])(?:[1-9]\d{0,2}(?:[ ']\d{3})+(?![\d-])(?:[.,]\d+)?|\d+(?:[.,·]\d+)*"
    r"|(?<![^\s=<(])\.\d+)|(?<=\b[A-Z]{3})\d+(?:[.,]\d+)*|(?<=\dx)\d+"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{2,3}(?=\1))*[.,]\d{3}")
_POWER = re.compile(r" ?[x×] ?10\^?\(?([-−]?\d{1,2})\)?(?!\d)|[eE]([-+]?\d{1,2})\b")
_NEXT_WORD = re.compile(r"[ -]?([^\W\d_]+)")
_LETTER_SCALES = {"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}
_WORD = re.compile(r"quatre-vingts?|[^\W\d_]+")
_JOINERS = ("and", "und", "et", "y")


def plain(text: str) -> str:
    """Rewrites text with ordinary digits and spaces, keeping its length."""
    return text.translate(_PLAIN)


def numerals_in(text: str, language: str) -> list[Numeral]:
    found: list[Numeral] = []
    for reader in (_in_ideographs, _in_digits, _in_words):
        for numeral in list(reader(text, language)):
            found.append(numeral)
            text = text[: numeral.start].ljust(numeral.end, "\0") + text[numeral.end :]
    return sorted(found, key=lambda numeral: numeral.start)


def han_value(written: str) -> float:
    """Reads a number of digits and ideographs in any mix, as in 3亿5000万 or 二〇二〇."""
    parts: list[tuple[float, bool]] = []
    for digits, scale in re.findall(rf"([\d.,点{''.join(_HAN_DIGITS)}]+)|(.)", written):
        if scale in _HAN_SCALES:
            parts.append((_HAN_SCALES[scale], True))
        elif digits:
            spelt = "".join(str(_HAN_DIGITS.get(sign, sign)) for sign in digits)
            parts.append((float(spelt.replace(",", "").replace("点", ".")), False))
    return _total(parts)


def _total(parts: list[tuple[float, bool]]) -> float:
    """Adds up a number's parts. A scale multiplies the smaller parts before it."""
    sums: list[float] = []
    for value, is_scale in parts:
        smaller: list[float] = []
        while is_scale and sums and (sums[-1] < value or len(sums) == 1 > len(smaller)):
            if sums[-1] >= value and value <= 1e3 and sums[-1] in _HAN_SCALES.values():
                break
            smaller.append(sums.pop())
        sums.append(value * (sum(smaller) or 1))
    return sum(sums)


def _in_ideographs(text: str, language: str) -> Iterator[Numeral]:
    for match in () if text.isascii() else _HAN.finditer(text):
        value, digits = han_value(match[0]), re.match(r"[\d,.]+", match[0])
        if digits:
            scale = value / (han_value(digits[0]) or 1)
            yield Numeral((value,), *match.span(), _step(digits[0]) * scale, scale)
        else:
            yield Numeral((value,), *match.span(), doubtful=len(match[0]) < 3)


def _in_digits(text: str, language: str) -> Iterator[Numeral]:
    done = 0
    for match in _DIGITS.finditer(text):
        start, end = match.span()
        if start < done:
            continue
        readings = _readings(match[0], language)
        if not readings:
            # A version, or a list without spaces.
            for part in re.finditer(r"\d+", match[0]):
                yield Numeral((float(part[0]),), start + part.start(), start + part.end())
            continue
        scale, done = _scale_after(text, start, end, language)
        values = [float(reading) * scale for reading in readings]
        if re.match(r"[mMB]\b", text[done : done + 2]):
            values.append(values[0] * _LETTER_SCALES[text[done].lower()])
        if re.search(r"(?:^|[^\w\s%°)\0]|[^\d\s%\0] )[-−]\Z", text[max(start - 3, 0) : start]):
            values, start = [-value for value in values], start - 1
        yield Numeral(tuple(values), start, done, _step(readings[0]) * scale, scale)


def _readings(digits: str, language: str) -> list[str]:
    digits = re.sub("[ ']", "", digits).replace("·", ".")
    marks = re.findall("[.,]", digits)
    whole, decimal = re.sub("[.,]", "", digits), re.sub("[.,](?=.*[.,])", "", digits)
    decimal = decimal.replace(",", ".")
    if not _GROUPED.fullmatch(digits):
        return [decimal] if marks.count("".join(marks[-1:])) < 2 else []
    if len(marks) > 1:
        return [whole if marks[0] == marks[-1] else decimal]
    if language in DECIMAL_COMMA:
        return [whole] if marks == ["."] else [decimal, whole]
    if marks == [","]:
        return [whole, decimal] if language == "other" else [whole]
    return [decimal, whole] if language in ("", "other") else [decimal]


def _step(digits: str) -> float:
    return 10.0 ** -len(digits.partition(".")[2])


def _scale_after(text: str, start: int, end: int, language: str) -> tuple[float, int]:
    if power := _POWER.match(text, end):
        return 10.0 ** int((power[1] or power[2]).replace("−", "-")), power.end()
    scale = 1.0
    while (word := _NEXT_WORD.match(text, end)) and scale < 1e15:
        name = word[1].lower()
        if name in scales(language) or (name.endswith("llions") and name[:-1] in scales(language)):
            scale *= scales(language).get(name) or scales(language)[name[:-1]]
        elif name in _LETTER_SCALES and (word[0] == "k" or unit_before(text, start)[0]):
            scale *= _LETTER_SCALES[name]
        else:
            break
        end = word.end()
        if text[end : end + 1] == "." and name in ("mio", "mrd", "tsd", "bio", "тыс"):
            end += 1
    return scale, end


def _in_words(text: str, language: str) -> Iterator[Numeral]:
    run: list[re.Match[str]] = []
    parts: list[tuple[float, bool]] = []
    for word in _WORD.finditer(text):
        own = _parts(word[0].lower(), language)
        if run and own and _continues(text[run[-1].end() : word.start()], parts, own[0], language):
            run.append(word)
            parts += own
        elif own:
            yield from _spelt(run, parts, language)
            run, parts = [word], own
    yield from _spelt(run, parts, language)


def _parts(word: str, language: str) -> list[tuple[float, bool]]:
    """Splits a number that is written as one word, as in German and Spanish."""
    if word in ordinals(language):
        return [(ordinals(language)[word], False)]
    pieces = _pieces(language).findall(word) if language in ("de", "es") else [word]
    small, large = cardinals(language), scales(language)
    if "".join(pieces) != word:
        return []
    return [
        (small[piece], False) if piece in small else (large[piece], True)
        for piece in pieces
        if piece in small or piece in large
    ]


@cache
def _pieces(language: str) -> re.Pattern[str]:
    words = sorted([*cardinals(language), *scales(language), "und"], key=len, reverse=True)
    return re.compile("|".join(words))


def _continues(
    gap: str, parts: list[tuple[float, bool]], part: tuple[float, bool], language: str
) -> bool:
    (last, after_scale), (value, is_scale) = parts[-1], part
    if gap not in (" ", "-"):
        joined = gap.strip() in _JOINERS and not is_scale
        return joined and (after_scale or (language in ("fr", "es") and last >= 20 > 10 > value))
    tens = last % 10 == 0 and last >= (20 if language in ("en", "") else 10)
    return is_scale or after_scale or (tens and value < (20 if language == "fr" else 10))


def _spelt(
    run: list[re.Match[str]], parts: list[tuple[float, bool]], language: str
) -> Iterator[Numeral]:
    if not run:
        return
    text, start, end = run[0].string, run[0].start(), run[-1].end()
    value, before = _total(parts), text[max(start - 7, 0) : start].lower()
    word = run[0][0].lower()
    if before.endswith("half a "):
        value /= 2
    if half := re.match(r" and a half( [mb]illion)?", text[end : end + 20]):
        value, end = (value + 0.5) * scales("en").get((half[1] or "").strip(), 1), end + half.end()
    doubtful = len(parts) == 1 and (
        language == "vi"
        or word in ("first", "second", "zero", "null", "beide", "beiden")
        or (word in ordinals(language) and language != "en")
        or (parts[0][1] and not before.endswith((" a ", "one ")) and before != "a ")
        or (value == 1 and (word != "one" or not unit_after(text, end)[0]))
    )
    scale = parts[-1][0] if parts[-1][1] else 1
    yield Numeral((value,), start, end, scale, scale, doubtful)
