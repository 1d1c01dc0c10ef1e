"""Reads a whole LaTeX source: its body, and the title, authors and date that it states."""

import re
from collections.abc import Iterator

from doggedly.core.evidence import Document
from doggedly.readers import blocks
from doggedly.readers.embedded import with_top_level
from doggedly.readers.latex.commands import WRAPPERS
from doggedly.readers.latex.macros import VERBATIM, argument, expanded
from doggedly.readers.latex.nodes import Node, literal, parse, split
from doggedly.readers.latex.typeset import Typesetter
from doggedly.readers.links import web_links
from doggedly.readers.metadata.authors import fields, one_author
from doggedly.readers.metadata.dates import stated_date
from doggedly.readers.office import flow
from doggedly.readers.source import unreadable

_CODE = re.compile(
    rf"\\begin\{{((?:{'|'.join(VERBATIM)})\*?)\}}(?:[\[{{].*)?(?s:(.*?))(?:\\end\{{\1\}}|\Z)"
)
_QUANTITY = re.compile(
    r"\\(?:SI|qty|si|unit|num)(range)?(?:\[[^\[\]]*\])?"
    r"(?(1)\{([^{}]*)\})(?:\{([^{}]*)\})?\{([^{}]*)\}"
)
_PREFIX = re.compile(r"\\(pico|nano|micro|milli|centi|kilo|mega|giga|tera)\s*\\")
_TRIMMED_RULE = re.compile(r"\\cmidrule(?:\[\w*\])?(?:\([^()]{0,40}\))?")
_SKIP = re.compile(
    r"\\(?:[vh]skip|kern|tabcolsep|itemsep|looseness)\s*=?\s*-?[\d.]+ ?(?:[a-z]{2}\b)?"
)
_FRAME_TITLE = re.compile(r"(\\begin\{frame\}(?:\[[^\[\]]*\])?)[ \t]*(?=\{)")
_OVERLAY = re.compile(r"(\\(?:item|only|uncover|visible|onslide|alert))<[^<>\n]*>")
_STATED = re.compile(r"\\(title|author|date)\*?\s*(?:\[[^\[\]]*\]\s*)?(?=\{)")
_COMMA = Node("text", ",")


def read_paper(source: str) -> Document:
    try:
        return _read(_simplified(expanded(source)))
    except RecursionError:
        raise unreadable("It is LaTeX whose groups are nested too deeply.") from None


def _simplified(source: str) -> str:
    """Rewrites the commands whose arguments follow rules of their own, which the parser lacks."""
    source = _CODE.sub(r"\\begin{verbatim}\2\\end{verbatim}", source)
    source = _SKIP.sub("", _TRIMMED_RULE.sub(r"\\cline", source))
    source = _FRAME_TITLE.sub(r"\1\\frametitle", _OVERLAY.sub(r"\1 ", source))
    return _QUANTITY.sub(_quantity, source)


def _quantity(found: re.Match[str]) -> str:
    """Spells out an amount written for the package siunitx, such as 25 microgram."""
    unit = re.sub(r"\\(?=[A-Za-z])(?!mu\b)", " ", _PREFIX.sub(r" \1", found[4]))
    words = (found[2] and f"{found[2]} to", found[3], unit)
    return f"{{{' '.join(filter(None, words))}}}"


def _read(source: str) -> Document:
    preamble, begin, body = source.partition("\\begin{document}")
    if not begin:  # a chapter that another file includes
        preamble, body = "", preamble
    head, end, tail = body.rpartition("\\end{document}")
    # Of the preamble only these are parsed: the rest is a program, with braces of its own.
    stated = (f"\\{e[1]}{{{argument(preamble, e.end())[0]}}}" for e in _STATED.finditer(preamble))
    typesetter = Typesetter()
    text = flow.write(typesetter.blocks(parse("".join(stated) + (head or tail))))
    title, date = (
        Typesetter().line([node for each in typesetter.stated[name][-1:] for node in each])
        for name in ("title", "date")
    )
    text = with_top_level(text, 2 if title else 1)
    text += "\n\n[The file may be cut short here.]" if begin and not end else ""
    return Document(
        text=f"{blocks.heading(title, 1)}\n\n{text}" if title else text,
        title=title or blocks.first_heading(text),
        **fields(one_author(name) for e in typesetter.stated["author"] for name in _names(e)),
        published=stated_date(date),
        links=web_links(typesetter.links),
    )


def _names(authors: list[Node]) -> Iterator[str]:
    """Finds the names in an author block, where the lines after the names are affiliations."""
    for _, block in split(list(_flattened(authors)), "and", "And", "AND"):
        for _, nodes in split(block, "\\"):
            line = Typesetter().line([_COMMA if _is_between_names(e) else e for e in nodes])
            names = map(str.strip, re.split(r",|\band\b|&", re.sub(r"\[\d+\]|[*†‡]", "", line)))
            yield from (name for name in names if name and not re.search(r"[@\\\d]", name))
            if line and not literal(nodes).endswith((",", " and")):
                break


def _flattened(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        if node.kind in ("group", "environment") or node.is_command(*WRAPPERS):
            yield from _flattened(node.children or node.last)
        else:
            yield node


def _is_between_names(node: Node) -> bool:
    return node.kind == "formula" or node.is_command("quad", "qquad", "textsuperscript")
