"""Rules that hold a sentence against the quotes it cites."""

import re
import unicodedata
from collections.abc import Iterable

_URL = re.compile(r"(?:\b[a-z][a-z0-9+]*://|\bwww\.)[^\s<>\"'`)\]]+", re.IGNORECASE)
# Without a scheme, only a path or a common ending tells an address from a name such as os.path.
_BARE_ADDRESS = re.compile(
    r"(?<![\w.-])(?:[a-z0-9-]+\.)+(?:[a-z]{2,}/[\w/.%?=&#-]+|(?:com|org|net|gov|edu|io|ai|co|info|dev|app)\b)",
    re.ASCII,
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NUMBER_WORD = re.compile(r"\b(?:hundred|thousand|million|billion|trillion)(?=s?\b)")
_QUOTATION = re.compile(r'["“„«]([^"“”„«»]{20,})["”“»]')


def unsupported(text: str, evidence: Iterable[str]) -> list[str]:
    """The URLs, numbers and quotations in `text` that the evidence does not contain."""
    text, known = _plain(text), _plain(" \n ".join(evidence))
    urls = {url.rstrip(".,;:/") for url in _URL.findall(known)}
    numbers = {_value(number) for number in _NUMBER.findall(known)}
    return [
        *(url for url in _URL.findall(text) if url.rstrip(".,;:/") not in urls),
        *(name for name in _BARE_ADDRESS.findall(_URL.sub(" ", text)) if not _names(known, name)),
        *(number for number in _NUMBER.findall(text) if _value(number) not in numbers),
        *(word for word in _NUMBER_WORD.findall(text) if word not in known),
        *(words for words in _QUOTATION.findall(text) if words.strip(" .,") not in known),
    ]


def _names(text: str, address: str) -> bool:
    whole = rf"(?<![\w-]){re.escape(address.rstrip('./?'))}(?![\w-])"
    return bool(re.search(whole, text, re.ASCII))


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _value(number: str) -> str:
    return re.sub(r",(?=\d{3}(?!\d))", "", number).replace(",", ".")
