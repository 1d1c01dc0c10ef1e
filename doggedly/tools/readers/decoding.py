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
_DECLARATION = re.compile(
    rb"""<(?:meta|\?xml)[^>]{0,200}(?:charset|encoding)=["']?([\w-]+)""", re.I
)
_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ud800-\udfff\ufeff\ufffe\uffff]")


def decode(data: bytes, charset: str | None = None) -> str:
    """Empty for binary data. `charset` is what the server declared."""
    text = _as_utf8(data) or _as_declared(data, charset)
    if text is None:
        guess = from_bytes(data, cp_isolation=_COMMON_ENCODINGS).best()
        text = str(guess) if guess else ""
    start = text[:4000]
    return "" if len(_CONTROL.findall(start)) > 3 + len(start) / 20 else clean(text)


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", _LINE_END.sub("\n", text)))


def _as_utf8(data: bytes) -> str | None:
    """Valid UTF-8 outranks any declaration, and a few damaged characters do not disqualify it."""
    if data.count(0) > len(data) / 5:  # UTF-16 of English text is valid UTF-8 too
        return None
    with suppress(UnicodeDecodeError):
        return data.decode(errors="surrogatepass")
    text = data.decode(errors="replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return text if text.count("\ufffd") <= beyond_ascii / 4 else None


def _as_declared(data: bytes, charset: str | None) -> str | None:
    if data.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")):
        return None
    in_page = _DECLARATION.search(data, 0, 8192)
    for label in filter(None, (charset, in_page and in_page[1].decode().lower())):
        with suppress(ValueError, LookupError):
            return data.decode(_SUPERSETS.get(label, label))
    return None
