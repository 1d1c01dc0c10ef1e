"""Bytes to text that is the same whatever its encoding and line endings, and safe to store."""

import re
import unicodedata
from contextlib import suppress

from charset_normalizer import from_bytes

# Left to choose among a hundred code pages, the detector takes Latin-1 for a rare neighbour.
_COMMON_ENCODINGS = """
    utf_8 utf_16 utf_16_le utf_16_be utf_32 cp1252 cp1250 iso8859_2 iso8859_15 cp1251 koi8_r cp1253
    cp1254 cp1255 cp1256 cp874 gb18030 big5 cp932 euc_jp cp949
    """.split()  # noqa: SIM905
# Browsers read these labels as their supersets, and pages rely on it.
_SUPERSETS = {
    "iso-8859-1": "cp1252",
    "latin1": "cp1252",
    "latin-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc-kr": "cp949",
}
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_DECLARATION = re.compile(
    rb"""<(?:meta|\?xml)[^>]{0,200}(?:charset|encoding)=["']?([\w-]+)""", re.I
)
_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ud800-\udfff\ufeff\ufffe\uffff]")
_UNCLEAN = re.compile(f"{_INVISIBLE.pattern[:-1]}\r\x0b\x0c\u2028\u2029]")


def decode(data: bytes, charset: str | None = None) -> str:
    """Empty for binary data. `charset` is what the server declared."""
    readings = (_read_as(data, encoding) for encoding in _claimed_encodings(data, charset))
    text = next(filter(None, readings), None) or _detected(data)
    start = _COLOUR.sub("", text[:4000])
    return "" if len(_CONTROL.findall(start)) > 3 + len(start) / 20 else clean(text)


def clean(text: str) -> str:
    # Most text needs none of the three, and one search is quicker than they are.
    if _UNCLEAN.search(text):
        text = _INVISIBLE.sub("", _COLOUR.sub("", _LINE_END.sub("\n", text)))
    return unicodedata.normalize("NFC", text)


def _claimed_encodings(data: bytes, charset: str | None) -> list[str]:
    """UTF-8 comes first: it is rarely valid by chance, while declarations are often wrong."""
    if data.startswith(_WIDE_MARKS) or data.count(0) > len(data) / 5:
        return []  # UTF-16 or UTF-32, which may well be valid UTF-8 too
    in_page = _DECLARATION.search(data, 0, 8192)
    labels = ["utf-8", charset, in_page[1].decode().lower() if in_page else None]
    return [_SUPERSETS.get(label, label) for label in labels if label]


def _read_as(data: bytes, encoding: str) -> str | None:
    """A few damaged characters do not rule an encoding out."""
    try:
        with suppress(UnicodeDecodeError):
            return data.decode(encoding, "surrogatepass")
        text = data.decode(encoding, "replace")
    except (LookupError, ValueError):
        return None
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return text if text.count("\ufffd") <= beyond_ascii / 4 else None


def _detected(data: bytes) -> str:
    guesses = from_bytes(data, cp_isolation=_COMMON_ENCODINGS)
    best = guesses.best()
    if best is None:
        return ""
    # The library settles a tie by name; Western European is by far the likeliest.
    tied = (guess for guess in guesses if not best < guess)
    return str(next((guess for guess in tied if "cp1252" in guess.could_be_from_charset), best))
