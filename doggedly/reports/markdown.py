"""Writes blocks as CommonMark. In other people's text, only what could be markup is escaped."""

import re

from doggedly.reports import blocks
from doggedly.reports.links import link_to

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


def write(content: list[blocks.Block]) -> str:
    return "\n\n".join(map(_block, content))


def _escape(line: str) -> str:
    """Escapes what could become markup. Inline code stays as it is."""
    written, end = "", 0
    for found in _CODE_OR_ADDRESS.finditer(line):
        written += _escape_prose(line[end : found.start()])
        # Backticks that touch would count as one longer delimiter.
        written += " " if written.endswith("`") else ""
        written += found["code"] or f"`{found[0]}`"
        end = found.end()
    return written + _escape_prose(line[end:])


def _escape_start(line: str) -> str:
    """Keeps a paragraph from opening a heading, list, quote, rule or link definition."""
    opener = _BLOCK_OPENER.match(line)
    return f"{opener[0]}\\{line[opener.end() :]}" if opener else line


def _block(block: blocks.Block) -> str:
    match block:
        case blocks.Heading(level, text):
            # Hashes at the end would be read as closing the heading.
            return re.sub(r" (#+)$", r" \\\1", f"{'#' * level} {_escape(text)}")
        case blocks.Paragraph(parts):
            line = " ".join(map(_inline, parts))
            return line if not isinstance(parts[0], str) else _escape_start(line)
        case blocks.Code(text, language):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}{language}\n{text}\n{fence}"
        case blocks.Grid(rows):
            header, *body = ([_cell(cell) for cell in row] for row in rows)
            lines = (header, ["---"] * len(header), *body)
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        case blocks.Quote(content) | blocks.Callout(content):
            return "\n".join(f"> {line}" if line else ">" for line in write(content).split("\n"))
        case blocks.ItemList(items, numbered):
            return blocks.write_list([write(item) for item in items], numbered=numbered)


def _cell(cell: blocks.Paragraph) -> str:
    return " ".join(map(_inline, cell.parts)).replace("|", "\\|")


def _inline(part: blocks.Inline) -> str:
    match part:
        case str():
            return _escape(part)
        case blocks.Mark(text, strong):
            return f"**{text}**" if strong else text
        case blocks.Remark(text):
            return _escape(text)
        case blocks.Citation():
            return part.text
        case blocks.Address(url) if link := link_to(url):
            return f"<{link}>"
        case blocks.Address(url):
            return f"`{url.replace('`', '%60')}`"


def _escape_prose(text: str) -> str:
    text = _MARKUP.sub(lambda found: "".join(f"\\{mark}" for mark in found[0]), text)
    # Not every renderer knows the backslash escapes for these two.
    return _TAG.sub("&lt;", _ENTITY.sub("&amp;", text))
