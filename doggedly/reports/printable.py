"""Keeps other people's text from driving the reader's terminal."""

import json
import re

# Controls and separators but for tab and newline, overrides of direction, and lone surrogates.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")


def printable(text: str) -> str:
    return _CONTROL.sub("", _LINE_BREAK.sub("\n", _COLOUR.sub("", text)))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def printable_json(data: object) -> str:
    """Writes JSON in which whatever a terminal would obey is an escape."""
    document = json.dumps(data, indent=2, ensure_ascii=False)
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", document)
