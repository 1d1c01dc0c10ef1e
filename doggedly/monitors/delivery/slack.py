"""A notice as the one `text` field that Slack and its imitators all understand."""

import json
import re
from html import escape

from doggedly.core.monitors.records import Notice
from doggedly.reports import blocks
from doggedly.reports.changes import outline_notice
from doggedly.reports.links import link_to

# Slack splits or cuts a longer message.
_LONGEST_MESSAGE = 4000
_LONGEST_PIECE = 500
# A zero-width space here breaks mentions, channels, Markdown links, addresses and bare domains.
_LIVE = re.compile(r"(?<=[@#])(?=\w)|(?<=\])(?=[(\[:])|(?<=:)(?=//)|(?<=\w\.)(?=[^\W\d_]{2})")


def payload(notice: Notice) -> bytes:
    footer = f"Notice {escape(notice.id, quote=False)}"
    lines = [line for block in outline_notice(notice) for line in _lines(block)]
    if _length([*lines, footer]) > _LONGEST_MESSAGE:
        # The last line says where the full report is.
        ending = ["… The rest does not fit here.", lines.pop(), footer]
        room, kept = _LONGEST_MESSAGE - _length(ending), []
        for line in lines:
            if (room := room - _length([line])) < 0:
                break
            kept.append(line)
        lines = [*kept, *ending]
    else:
        lines.append(footer)
    message = {"text": "\n".join(lines), "unfurl_links": False, "unfurl_media": False}
    return json.dumps(message).encode()


def _length(lines: list[str]) -> int:
    return sum(len(line.encode("utf-16-le")) // 2 + 1 for line in lines)


def _lines(block: blocks.Block) -> list[str]:
    match block:
        case blocks.Heading(level, text):
            return [*([""] if level > 1 else []), f"*{_inert(text)}*"]
        case blocks.Paragraph(parts):
            return [" ".join(map(_inline, parts))]
        case blocks.Code(text):
            return _inert(text).split("\n")
        case blocks.Quote(inner):
            return [f"> {line}" for each in inner for line in _lines(each)]
        case blocks.ItemList(items):
            return [f"• {line}" for item in items for each in item for line in _lines(each)]
    raise TypeError(f"A notice holds no {type(block).__name__}.")


def _inline(part: blocks.Inline) -> str:
    match part:
        case str():
            return _inert(part)
        case blocks.Address(url):
            link = link_to(url)
            fits = link and len(link) <= _LONGEST_PIECE
            return f"<{escape(link, quote=False)}>" if link and fits else _inert(url)
    return part.text


def _inert(text: str) -> str:
    clipped = text if len(text) <= _LONGEST_PIECE else f"{text[:_LONGEST_PIECE]}…"
    return escape(_LIVE.sub("\u200b", clipped), quote=False)
