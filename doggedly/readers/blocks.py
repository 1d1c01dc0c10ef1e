"""The blocks that `Document.text` is made of."""

import re

_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_WRAP_WITHOUT_SPACE = re.compile(rf"\n(?<=[{_UNSPACED}]\n)[ \t]*(?=[{_UNSPACED}])")
_BLOCK_MARKER = re.compile(r"#{1,6} |```[^`]*$|~~~[^~]*$")

_LONGEST_STRUCK = 200


def unwrap(text: str) -> str:
    """Joins wrapped lines, with a space unless their script has none."""
    return " ".join((text if text.isascii() else _WRAP_WITHOUT_SPACE.sub("", text)).split())


def paragraph(text: str) -> str:
    line = unwrap(text)
    return f"\\{line}" if _BLOCK_MARKER.match(line) else line


def heading(text: str, level: int) -> str:
    return f"{'#' * min(level, 6)} {unwrap(text)}"


def code_block(code: str) -> str:
    lines = "\n".join(line.rstrip() for line in code.split("\n")).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", lines))])
    return f"{fence}\n{lines}\n{fence}" if lines else ""


def struck(text: str) -> str:
    """Marks crossed-out words. Long passages are cut, so that no quote begins inside the mark."""
    words = unwrap(text).replace("[", "(").replace("]", ")")
    shown = words if len(words) <= _LONGEST_STRUCK else f"{words[:_LONGEST_STRUCK]}…"
    return f"[struck out: {shown}]" if shown else ""


def first_heading(text: str) -> str:
    """Finds the heading that names the document, which must be near the top."""
    for block in text.split("\n\n", 5)[:5]:
        if block.startswith("```"):
            break
        if found := re.match("#{1,6} (.+)", block):
            return found[1]
    return ""
