"""Gives structure to text that is laid out by indenting alone, as in man pages, RFCs and laws."""

import re
import textwrap
from itertools import takewhile

from lxml import etree
from lxml.html import HtmlElement

from doggedly.readers.html.tree import text_of
from doggedly.readers.html.visibility import STRUCK

_INDENT = "data-indent"
_MARGIN = re.compile(r"margin-left:\s*(\d{1,2})%")
_OPTION_AND_TEXT = re.compile(r"(--?\w\S*) {2,}(\S.*)", re.S)
_WORD = re.compile(r"""(?<!\S)[("'`]*[^\W\d_]+(?:[-'’][^\W\d_]+)*[)"'.,;:?]*(?!\S)""")
_COLUMNS = re.compile(r"\w {3,}\S")
_SHORTEST_TEXT = 1000
_LONGEST_TERM = 80


def structure_indents(root: HtmlElement) -> None:
    for block in _preformatted_text(root):
        _split(block)
    for paragraph in root.xpath("descendant::p[b][contains(@style, 'margin-left')]"):
        following = paragraph.getnext()
        if following is not None and _indent(following) > _indent(paragraph) >= 0:
            _hang(paragraph)


def _preformatted_text(root: HtmlElement) -> list[HtmlElement]:
    """The `pre` blocks of a page that is written in them, and holds more prose than code."""
    blocks = root.xpath(f"//pre[not(code or span[@class] or .//@{STRUCK} or ancestor::pre)]")
    text = " ".join(block.text_content() for block in blocks)
    if len(text) < _SHORTEST_TEXT or len(text) < 0.7 * root.xpath("string-length()"):
        return []
    has_sentences = len(re.findall(r"[a-z]\.\s", text)) > len(text) / 1000
    return list(blocks) if has_sentences and _is_prose(text) else []


def _split(block: HtmlElement) -> None:
    """Turns preformatted text into paragraphs and terms. Tables and code stay as they are."""
    for line_break in block.iter("br"):
        line_break.text = "\n"
    chunks = re.split(r"\n(?:[ \t]*\n)+", block.text_content().expandtabs().strip("\n"))
    block.clear(keep_tail=True)
    block.tag = "div"
    terms = []
    for chunk in filter(str.strip, chunks):
        indent = len(chunk) - len(chunk.lstrip(" "))
        term, text = _term_and_text(chunk)
        if term:
            terms.append(_add(block, "p", term, indent))
        is_prose = _is_prose(text) and not _COLUMNS.search(text)
        depth = indent + 1 if term else indent
        _add(block, "p" if is_prose else "pre", textwrap.dedent(text), depth)
    for each in terms:
        _hang(each)


def _term_and_text(chunk: str) -> tuple[str, str]:
    if option := _OPTION_AND_TEXT.fullmatch(chunk.lstrip()):
        return option[1], option[2]
    first, _, rest = chunk.partition("\n")
    hangs = len(rest) - len(rest.lstrip(" ")) > len(first) - len(first.lstrip(" ")) + 2
    is_name = first.lstrip().startswith("-") or len(first.split()) <= 3
    return (first, rest) if hangs and is_name and _is_prose(rest) else ("", chunk)


def _is_prose(text: str) -> bool:
    return len(_WORD.findall(text)) > 0.6 * len(text.split())


def _add(parent: HtmlElement, tag: str, text: str, indent: int) -> HtmlElement:
    element = etree.SubElement(parent, tag, {_INDENT: str(indent)})
    element.text = text
    return element


def _indent(element: HtmlElement) -> int:
    margin = _MARGIN.search(element.get("style", ""))
    stated = margin[1] if margin else element.get(_INDENT, "")
    return int(stated) if re.fullmatch("[0-9]{1,4}", stated) else -1


def _hang(term: HtmlElement) -> None:
    """Makes a short line the term of the deeper blocks that follow it."""
    if len(text_of(term)) > _LONGEST_TERM:
        return
    if len(term.xpath("ancestor::dd")) > 3:  # deeper headings could not be told apart
        return
    indent = _indent(term)
    deeper = list(takewhile(lambda each: _indent(each) > indent, term.itersiblings()))
    definitions = term.makeelement("dl")
    term.addprevious(definitions)
    term.tag = "dt"
    definitions.append(term)
    etree.SubElement(definitions, "dd").extend(deeper)
