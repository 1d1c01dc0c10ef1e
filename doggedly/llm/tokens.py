"""Token counts without a tokenizer: hosted models do not publish theirs."""

import math
import re
import unicodedata

_PROSE = re.compile(rb"[A-Za-z ]+")


def most_tokens(text: str) -> int:
    """A token covers at least one byte. Some tokenizers normalise first, which can add bytes."""
    return max(len(text.encode()), len(unicodedata.normalize("NFKC", text).encode()))


def expected_tokens(text: str) -> int:
    """On the high side, because some servers cut an overlong prompt without saying so."""
    ascii_bytes = text.encode("ascii", "ignore")
    digits_and_marks = len(_PROSE.sub(b"", ascii_bytes))
    letters = len(ascii_bytes) - digits_and_marks
    other_bytes = len(text.encode()) - len(ascii_bytes)
    return math.ceil(letters / 3 + digits_and_marks + other_bytes * 0.8)
