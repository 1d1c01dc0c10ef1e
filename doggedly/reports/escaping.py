"""Puts other people's text into Markdown as text, escaping only what could become markup."""

import re

# Addresses become code too, because many renderers turn a bare one into a link.
_CODE_OR_ADDRESS = re.compile(
    r"""(?P<code>(?<!`)(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`))
      | (?:(?:https?|ftp)://|(?<![a-z0-9])www\.)[^\s`<>]*[^\s`<>.,;:!?'"”’)\]]
      | (?<![\w.+-])[\w.+-]++@[\w-]+(?:\.[\w-]+)+""",
    re.VERBOSE | re.IGNORECASE,
)
_MARKUP = re.compile(
    r"""`
      | \\(?=[!-/:-@\[-`{-~]|$)   # a backslash that would escape what follows
      | (?<=\])\( | (?<=!)\[      # links and images
      | \*++(?!\s)                # emphasis can open only before a non-space
      | (?<![^\W_])(?<!_)_++(?!\s)  # and with underscores, not inside a word
      | ~{2,} | (?<=\S)~ | ^~(?!\d)  # strikethrough, but not "~5 km"
    """,
    re.VERBOSE,
)
_ENTITY = re.compile(r"&(?=#?\w+;)")
_TAG = re.compile(r"<(?=[A-Za-z/!?]|[^\s<>]*@)")
_BLOCK_OPENER = re.compile(r"(?:\d{1,9}(?=[.)](?: |$))|(?=[>\[]|#+(?: |$)|[-+*_](?:[-*_ ]|$)))")


def escape(line: str) -> str:
    """Inline code stays as it is."""
    written, end = "", 0
    for found in _CODE_OR_ADDRESS.finditer(line):
        written += _escape_prose(line[end : found.start()])
        # Backticks that touch would count as one longer delimiter.
        written += " " if written.endswith("`") else ""
        written += found["code"] or f"`{found[0]}`"
        end = found.end()
    return written + _escape_prose(line[end:])


def escape_start(line: str) -> str:
    """Keeps a paragraph from opening a heading, list, quote, rule or link definition."""
    opener = _BLOCK_OPENER.match(line)
    return f"{opener[0]}\\{line[opener.end() :]}" if opener else line


def _escape_prose(text: str) -> str:
    text = _MARKUP.sub(lambda found: "".join(f"\\{mark}" for mark in found[0]), text)
    # Not every renderer knows the backslash escapes for these two.
    return _TAG.sub("&lt;", _ENTITY.sub("&amp;", text))
