"""Parses HTML into a tree of bounded depth, and answers small questions about its elements."""

import re
from collections import Counter
from collections.abc import Iterable
from html import escape

from lxml import etree, html
from lxml.html import HtmlElement

from doggedly.core.text.decoding import clean
from doggedly.readers.blocks import unwrap

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCKS = frozenset(
    """
    address article aside blockquote body caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p
    pre section summary table tbody td tfoot th thead tr ul
    """.split()  # noqa: SIM905
)

# A heading that is one level below the heading before it, as a term is.
LABEL = "section-label"
# Marks an element whose headings end with it. Its value is "nested" if they are also below the
# heading before it, whatever their tags say.
SCOPE = "data-heading-scope"

_CHARACTER_REFERENCE = re.compile(r"&#(?:[xX]([0-9a-fA-F]{1,6})|(\d{1,7}));?")
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.I)
_HEAD_ONLY = ("base", "link", "meta", "noscript", "script", "style", "template", "title")
_WORD_OF_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_DEEPEST = 150
_DEEPEST_OF_A_KIND = 60


def parse(text: str) -> HtmlElement:
    """Parses a page or a fragment. As in a browser, whatever strays from the body is put in it."""
    root = _parsed(_EARLY_END.sub("", _CHARACTER_REFERENCE.sub(_storable_reference, text)))
    if root.xpath(f"boolean({'/*' * _DEEPEST})"):
        parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, target=_Flattener())
        flat = etree.fromstring(text.encode(), parser)
        root = _parsed(_CHARACTER_REFERENCE.sub(_storable_reference, flat))
    if root.find("body") is None:
        etree.SubElement(root, "body")
    body = root.find("body")
    if strays := [each for each in root.iterfind("head/*") if each.tag not in _HEAD_ONLY]:
        strays[-1].tail, body.text = (strays[-1].tail or "") + (body.text or ""), None
        body[:0] = strays
    return root


def text_of(element: HtmlElement) -> str:
    return unwrap(element.text_content())


def letters(element: HtmlElement) -> int:
    return len("".join(element.text_content().split()))


def link_share(element: HtmlElement) -> float:
    linked = sum(letters(link) for link in element.iter("a") if link.get("href"))
    return linked / max(letters(element), 1)


def names(element: HtmlElement) -> set[str]:
    """The words in an element's class and id: `postBody top-ad` has post, body, top and ad."""
    named = f"{element.get('class', '')} {element.get('id', '')}"
    return {word.lower() for word in _WORD_OF_NAME.findall(named)}


def with_value(root: HtmlElement, attribute: str, part: str = "") -> list[HtmlElement]:
    """The elements that have an attribute with some text in it."""
    values = root.xpath(f"descendant::*/@{attribute}[contains(., $part)]", part=part)
    return [each.getparent() for each in values]


def with_role(root: HtmlElement, role: str) -> list[HtmlElement]:
    return [each for each in with_value(root, "role", role) if each.get("role") == role]


def is_inside(element: HtmlElement, *tags: str) -> bool:
    return next(element.iterancestors(*tags), None) is not None


def text_before(element: HtmlElement) -> str:
    previous = element.getprevious()
    return (element.getparent().text if previous is None else previous.tail) or ""


def is_beside_text(element: HtmlElement) -> bool:
    """Whether words come directly before or after an element."""
    return bool(text_before(element).strip() or (element.tail or "").strip())


def set_text(element: HtmlElement, text: str, tag: str = "span") -> None:
    del element[:]
    element.tag, element.text = tag, text


def drop(root: HtmlElement, elements: Iterable[HtmlElement]) -> None:
    """Removes elements from under `root` in one pass, and keeps the text that follows each."""
    for element in list(elements):
        if element is not root:
            element.tag = "dropped"
    etree.strip_elements(root, "dropped", with_tail=False)


def _parsed(text: str) -> HtmlElement:
    parser = html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    # By default each element's class is chosen in Python, which only forms have use for.
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
    root = etree.fromstring(text.encode(), parser)
    return html.Element("html") if root is None else root


def _storable_reference(reference: re.Match[str]) -> str:
    """Drops a reference to a control character, which lxml parses but refuses to be handed."""
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    if code < 32 and code not in (9, 10):
        return " " if code in (11, 12, 13) else ""
    return "" if 0xD800 <= code <= 0xDFFF or code in (0xFFFE, 0xFFFF) else reference[0]


class _Flattener:
    """Writes HTML again without its deepest wrappers, at which lxml would silently stop reading."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._kept: list[bool] = []
        self._open: Counter[str] = Counter()

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        is_code = tag in ("script", "style")
        is_needed = self._open[tag] < _DEEPEST_OF_A_KIND or {"style", "hidden"} & {*attributes}
        self._kept.append(is_code or bool(is_needed and self._open.total() < _DEEPEST))
        if self._kept[-1]:
            self._open[tag] += 1
            written = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
            self._parts.append(f"<{tag}{written}>")
        elif tag in BLOCKS or tag == "br":
            self._parts.append("<hr>")

    def end(self, tag: str) -> None:
        if self._kept.pop():
            self._open -= Counter([tag])
            self._parts.append("" if tag in ("br", "body", "html") else f"</{tag}>")
        elif tag in BLOCKS:
            self._parts.append("<hr>")

    def data(self, text: str) -> None:
        is_code = self._open["script"] or self._open["style"]
        self._parts.append(text if is_code else escape(clean(text)))

    def close(self) -> str:
        return "".join(self._parts)
