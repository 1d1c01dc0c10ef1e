"""What must stand in the evidence as it is written: addresses and quotations."""

import re
import unicodedata

_URL = re.compile(
    r"(?:\b[a-z][a-z0-9+]*://|\bwww\.)[^\s<>\"'`)\]\u3000-\u303f\uff00-\uffef]+",
    re.IGNORECASE | re.ASCII,
)
# Without a scheme, only a path or a common ending tells an address from a name such as os.path.
_BARE_ADDRESS = re.compile(
    r"(?<![\w.-])(?:[\w.+-]+@(?:[a-z0-9-]+\.)+[a-z]{2,}|(?:[a-z0-9-]+\.)+"
    r"(?:[a-z]{2,}/[\w/.%?=&#-]+|(?:com|org|net|gov|edu|io|ai|co|info|dev|app)\b))",
    re.IGNORECASE | re.ASCII,
)
_QUOTATION = re.compile(r'"([^"]*)"|[“„]([^“”„]*)[”“]|[«»]([^«»]*)[«»]|[「『]([^」』]*)[」』]')
_OMISSION = re.compile(r"\[[^\]]*\]|…|\.{3}")
# Anything shorter is a term or a title, not somebody's words. An ideograph takes three bytes.
_SHORTEST_QUOTATION_BYTES = 20


def unknown_addresses(text: str, known: str) -> list[str]:
    known = known.casefold()
    urls = {url.rstrip(".,;:/") for url in _URL.findall(known)}
    missing = [url for url in _URL.findall(text) if url.casefold().rstrip(".,;:/") not in urls]
    for address in _BARE_ADDRESS.findall(_URL.sub(" ", text)):
        whole = rf"(?<![\w-]){re.escape(address.casefold().rstrip('./?'))}(?![\w-])"
        if not re.search(whole, known, re.ASCII):
            missing.append(address)
    return [f"the address {address.rstrip('.,;:')} is not in the quotes" for address in missing]


def unknown_quotations(text: str, known: str) -> list[str]:
    return [
        f'the quotation "{words}" is not in the quotes word for word'
        for words in map("".join, _QUOTATION.findall(text))
        if len(words.encode(errors="replace")) >= _SHORTEST_QUOTATION_BYTES
        and not all(_letters(part) in _letters(known) for part in _OMISSION.split(words))
    ]


def without_addresses(text: str) -> str:
    """Blanks out the addresses, so that positions stay."""
    for pattern in (_URL, _BARE_ADDRESS):
        text = pattern.sub(lambda address: " " * len(address[0]), text)
    return text


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())
