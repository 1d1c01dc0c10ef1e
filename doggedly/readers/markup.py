"""Parses HTML, and reduces it to the elements that shape its text."""

import re

from lxml import etree, html
from lxml.html import HtmlElement

from doggedly.core.text.decoding import clean
from doggedly.readers.blocks import unwrap

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_CHARACTER_REFERENCE = re.compile(r"&#(?:[xX]([0-9a-fA-F]{1,6})|(\d{1,7}));?")
_EXPONENT = re.compile(r"[-−–+]?[\d.]+|[a-z]")


def parse(text: str) -> HtmlElement:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    # By default each element's class is chosen in Python, which only forms have use for.
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
    storable = _CHARACTER_REFERENCE.sub(_storable_reference, text)
    root = etree.fromstring(storable.encode(), parser)
    return html.Element("html") if root is None else root


def text_of(element: HtmlElement) -> str:
    return unwrap(element.text_content())


def link_share(element: HtmlElement) -> float:
    linked = sum(_letters(link) for link in element.iter("a") if link.get("href"))
    return linked / max(_letters(element), 1)


def simplify(root: HtmlElement) -> None:
    """Turns inline code, exponents and note marks into plain text, and drops permalink signs."""
    for link in root.xpath(".//a[starts-with(@href, '#')]"):
        if clean(text_of(link)) in ("¶", "§", "#", "🔗", "\uf0c1"):
            link.drop_tree()
    for block in list(root.iter("pre")):
        for line_break in block.iter("br"):
            line_break.tail = f"\n{line_break.tail or ''}"
        for line in block.iter("div"):
            if line.find(".//div") is None and not line.text_content().endswith("\n"):
                line.tail = line.tail or "\n"
        _set_text(block, block.text_content())
    for raised in list(root.iter("sup")):
        mark = text_of(raised)
        if mark.isdigit() and raised.xpath("boolean(.//a | parent::a)"):
            _set_text(raised, f"[{mark}]")
        elif _EXPONENT.fullmatch(mark):
            _set_text(raised, f"^{mark}")
    for code in list(root.iter("code")):
        _mark_code(code)


def _mark_code(code: HtmlElement) -> None:
    text = code.text_content()
    code.tag = "span"
    if "\n  " in text.strip() and next(code.iterancestors("p", "li", "td"), None) is None:
        code.tag = "pre"
        _set_text(code, text)
    elif text.strip() and next(code.iterancestors("dt", "code", *HEADINGS), None) is None:
        quoted = f"`` {text.strip()} ``" if "`" in text else f"`{text.strip()}`"
        _set_text(code, text.replace(text.strip(), quoted))


def _set_text(element: HtmlElement, text: str) -> None:
    del element[:]
    element.text = text


def _letters(element: HtmlElement) -> int:
    return len("".join(element.text_content().split()))


def _storable_reference(reference: re.Match[str]) -> str:
    """Drops a reference to a control character, which lxml parses but refuses to be handed."""
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    if code < 32 and code not in (9, 10):
        return " " if code in (11, 12, 13) else ""
    return "" if 0xD800 <= code <= 0xDFFF or code in (0xFFFE, 0xFFFF) else reference[0]
