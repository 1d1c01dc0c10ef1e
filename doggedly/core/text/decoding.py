"""Bytes to text whatever their encoding and line endings, and text that is safe to store."""

import io
import re
import unicodedata
from typing import NamedTuple

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ud800-\udfff\ufeff\ufffe\uffff]")
_UNCLEAN = re.compile(f"{_INVISIBLE.pattern[:-1]}\r\x0b\x0c\u2028\u2029]")


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(data: bytes, charset: str | None = None) -> Decoded:
    """Reads bytes as text. `charset` is what a server declared. Binary data is a `UnicodeError`."""
    import chardet  # slow to load, and most commands read no file
    from w3lib.encoding import html_body_declared_encoding

    declared = _as_browsers_read(charset or html_body_declared_encoding(data))
    # A terminal's escapes, or the mark at the end of a DOS file, would make text look binary.
    sample = re.sub(_ESCAPE.pattern.encode(), b"", data.removesuffix(b"\x1a"))
    encoding = chardet.detect(
        sample,
        max_bytes=len(sample) + 1,  # the first accent may come at the very end
        # Only text that is plainly Unicode overrules a declaration, and damaged bytes do not.
        include_encodings=[declared, *_UNICODE] if declared else None,
        no_match_encoding=declared or "cp1252",
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        exclude_encodings=["utf-7"],  # ASCII, such as a key in base64, can pass for it
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise UnicodeError("it is not text")
    return Decoded(io.TextIOWrapper(io.BytesIO(data), encoding, "replace").read(), encoding)


def _as_browsers_read(charset: str | None) -> str | None:
    """Returns chardet's name for a label, such as cp1252 for ISO-8859-1, or None for junk."""
    from chardet.output_names import PREFERRED_SUPERSET
    from chardet.registry import CJK_SUPERSETS, lookup_encoding

    name = lookup_encoding(charset or "")
    return name and {**PREFERRED_SUPERSET, **CJK_SUPERSETS}.get(name, name)


def clean(text: str) -> str:
    """Gives every line the same ending, and removes what is invisible or cannot be stored."""
    # Most text needs none of the three, and one search is quicker than they are.
    if _UNCLEAN.search(text):
        text = _INVISIBLE.sub("", _ESCAPE.sub("", _LINE_END.sub("\n", text)))
    return unicodedata.normalize("NFC", text)


def clean_line(text: str) -> str:
    return " ".join(clean(text).split())


def storable(text: str) -> str:
    """Removes U+0000 and lone surrogates, which databases and UTF-8 refuse."""
    return _UNSTORABLE.sub("", text)
