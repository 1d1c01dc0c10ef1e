"""Parses HTML, reduces it to the elements that shape its text, and writes it as `Document.text`."""

import re
from itertools import count

from lxml import etree, html
from lxml.html import HtmlElement

from doggedly.core.text.decoding import clean
from doggedly.readers import blocks
from doggedly.readers.blocks import unwrap
from doggedly.readers.html.tables import holds_data, write_table

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_CHARACTER_REFERENCE = re.compile(r"&#(?:[xX]([0-9a-fA-F]{1,6})|(\d{1,7}));?")
_EXPONENT = re.compile(r"[-−–+]?[\d.]+|[a-z]")

_UNSEEN = frozenset(
    {"annotation", "button", "head", "nav", "noscript", "script", "select", "style", "svg"}
    | {"template"}
)
_BLOCKS = frozenset(
    """
    address article aside blockquote caption center dd details div dt fieldset figcaption figure
    footer form header hr main ol p section summary table td th tr ul
    """.split()  # noqa: SIM905
)
_SHAPING = _BLOCKS | {*HEADINGS, "br", "dl", "li", "pre"}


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


def html_to_text(markup: str) -> str:
    """Writes all of some HTML, with no search for its main text."""
    root = parse(markup)
    simplify(root)
    return render(root)


def render(root: HtmlElement) -> str:
    writer = _Writer()
    writer.write_inside(root)
    return "\n\n".join(writer.blocks)


class _Writer:
    def __init__(self) -> None:
        self.blocks: list[str] = []
        self._inline: list[str] = []
        self._bullet = ""
        self._level = 1
        self._definitions = 0
        self._heading = ""  # the one that the next block belongs under
        self._last_heading = ""

    def write_inside(self, element: HtmlElement) -> None:
        self._end_paragraph()
        self._write_children(element)
        self._end_paragraph()

    def _write_children(self, element: HtmlElement) -> None:
        self._inline.append(element.text or "")
        for child in element:
            if isinstance(child.tag, str) and child.tag not in _UNSEEN:
                self._write(child)
            self._inline.append(child.tail or "")

    def _write(self, element: HtmlElement) -> None:
        tag = element.tag
        if tag not in _SHAPING:
            self._write_children(element)
        elif tag in HEADINGS:
            self._start_section(_flat(element), int(tag[1]))
        elif tag == "pre":
            self._end_paragraph()
            self._add(blocks.code_block(element.text_content()))
        elif tag == "br":
            self._break_line(element.tail or "")
        elif tag == "li":
            self._write_item(element, "- ")
        elif tag == "ol":
            self._write_numbered(element)
        elif tag == "dl":
            self._write_definitions(element)
        elif tag == "table" and holds_data(element):
            self._end_paragraph()
            self._add(write_table(element, _flat))
        else:
            self.write_inside(element)

    def _break_line(self, following: str) -> None:
        if following.lstrip()[:1].islower():  # the sentence goes on
            self._inline.append("\n")
        else:
            self._end_paragraph()

    def _write_numbered(self, items: HtmlElement) -> None:
        """Writes a list with its numbers, by which other text may refer to its items."""
        start = items.get("start", "")
        numbers = count(int(start) if re.fullmatch("[0-9]{1,3}", start) else 1)
        self._inline.append(items.text or "")
        for item in items:
            if item.tag == "li":
                self._write_item(item, f"{next(numbers)}. ")
            elif item.tag not in _UNSEEN:
                self._write(item)
            self._inline.append(item.tail or "")

    def _write_item(self, item: HtmlElement, bullet: str) -> None:
        self._end_paragraph()
        self._bullet = bullet
        self.write_inside(item)
        self._bullet = ""

    def _write_definitions(self, definitions: HtmlElement) -> None:
        self._end_paragraph()
        outer = self._heading, self._level
        terms: list[HtmlElement] = []
        for child in definitions.xpath("*[not(self::div)] | div[dt]/* | div[not(dt)]"):
            if child.tag == "dt":
                terms.append(child)
                continue
            self._write_terms(terms, outer[1] + 1)
            terms = []
            self._definitions += 1
            self._write(child)
            self._definitions -= 1
        self._write_terms(terms, outer[1] + 1)
        self._heading, self._level = outer

    def _write_terms(self, terms: list[HtmlElement], level: int) -> None:
        """Writes a definition list. A note's number, or a label like "Returns", is no heading."""
        name = "; ".join(filter(None, map(_term, terms)))
        is_label = self._definitions and not any(term.get("id") for term in terms)
        if is_label or not any(map(str.isalpha, name)):
            self._add(blocks.paragraph(name))
        else:
            self._start_section(name, level)

    def _start_section(self, name: str, level: int) -> None:
        self._end_paragraph()
        if name:
            self._heading = self._last_heading = blocks.heading(name, level)
            self._level = level
            self.blocks.append(self._heading)

    def _end_paragraph(self) -> None:
        inline = "".join(self._inline)
        self._inline.clear()
        if inline.strip() and (text := blocks.paragraph(inline)):
            self._add(self._bullet + text)
            self._bullet = ""

    def _add(self, block: str) -> None:
        if not block:
            return
        if self._heading and self._heading != self._last_heading:
            # Text that resumes after a definition is not about its term.
            self.blocks.append(self._heading)
            self._last_heading = self._heading
        self.blocks.append(block)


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


def _term(term: HtmlElement) -> str:
    """Names a member with its owner, which an anchor such as `asyncio.Task.cancel` gives."""
    text = _flat(term)
    if member := re.fullmatch(r"(?:\w+\.)+(\w+)\.(\w+)", term.get("id", "")):
        return re.sub(rf"(?<![\w.]){member[2]}(?![\w.])", f"{member[1]}.{member[2]}", text, count=1)
    return text


def _flat(element: HtmlElement) -> str:
    """Everything inside on one line, with its blocks kept apart."""
    for inner in list(element.iterdescendants("br", "li", "pre", *_BLOCKS, *_UNSEEN)):
        if inner.tag in _UNSEEN:
            inner.drop_tree()
        else:
            inner.text, inner.tail = f" {inner.text or ''}", f" {inner.tail or ''}"
    return text_of(element)
