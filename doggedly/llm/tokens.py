"""Token counts without a tokenizer: hosted models do not publish theirs."""

import math
import re
import unicodedata

_WORD = re.compile(r" ?[A-Za-z]{2,}")


def most_tokens(text: str) -> int:
    """Bounds the tokens by the bytes, counting those that a tokenizer's normalising may add."""
    return max(len(text.encode()), len(unicodedata.normalize("NFKC", text).encode()))


def expected_tokens(text: str) -> int:
    """Estimates high, because some servers cut an overlong prompt without saying so."""
    rest = _WORD.sub("", text)
    in_words = len(text) - len(rest)
    digits_and_marks = len(rest.encode("ascii", "ignore"))
    other_bytes = len(rest.encode()) - digits_and_marks
    return math.ceil(in_words / 3 + digits_and_marks + other_bytes * 0.8)
