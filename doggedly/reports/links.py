"""Addresses that are safe to link to, and links that open a page at the quoted words."""

import re
from urllib.parse import quote, unquote

from doggedly.core.report import ReportFact
from doggedly.core.text.sentences import STRUCK
from doggedly.core.tool_urls import without_arguments
from doggedly.core.urls import is_web_url
from doggedly.reports.printable import one_line

_WORDS_AT_EACH_END = 4
# What a snapshot has and its page does not: fences, list and heading marks, and table bars.
_BETWEEN_BLOCKS = re.compile(r"^\s*(?:```.*|~~~.*|[-*#]+ |\d+\. |[-|: ]+$)|\||\n", re.MULTILINE)


def link_to(url: str) -> str | None:
    """Makes a link of a web address. No other address is ever live."""
    return quote(url, safe="%/:?#@!$&'()*+,;=[]") if is_web_url(url) else None


def readable(url: str) -> str:
    return one_line(url if is_web_url(url) else unquote(without_arguments(url)))


def link_to_quote(url: str, fact: ReportFact) -> str | None:
    if (page := link_to(url)) is None:
        return None
    if fact.page:
        return f"{page.partition('#')[0]}#page={fact.page}"
    # Each end of a text fragment must lie within one block of the page.
    pieces = _BETWEEN_BLOCKS.split(STRUCK.sub("\n", fact.quote))
    blocks = [words for piece in pieces if (words := one_line(piece.replace("`", "")).split())]
    if not blocks:
        return page
    if len(blocks) == 1 and len(blocks[0]) <= 2 * _WORDS_AT_EACH_END:
        ends = [blocks[0]]
    else:
        ends = [blocks[0][:_WORDS_AT_EACH_END], blocks[-1][-_WORDS_AT_EACH_END:]]
    text = ",".join(quote(" ".join(words), safe="").replace("-", "%2D") for words in ends)
    return f"{page}{'' if '#' in page else '#'}:~:text={text}"
