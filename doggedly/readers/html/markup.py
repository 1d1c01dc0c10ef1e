"""Reduces HTML to what a person sees of it, and writes all of that as `Document.text`."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import quote, unquote_to_bytes, urldefrag, urljoin, urlsplit

from lxml.html import HtmlElement

from doggedly.core.evidence import Link
from doggedly.core.text.decoding import clean, clean_line
from doggedly.core.urls import is_web_url, without_login
from doggedly.readers.html.formulas import write_formulas
from doggedly.readers.html.indents import structure_indents
from doggedly.readers.html.inline import is_named_line
from doggedly.readers.html.outline import mark_outline
from doggedly.readers.html.pictures import describe_pictures
from doggedly.readers.html.tables import complete_tables
from doggedly.readers.html.tree import (
    HEADINGS,
    drop,
    is_inside,
    names,
    parse,
    set_text,
    text_before,
    text_of,
)
from doggedly.readers.html.visibility import STRUCK, apply_styles, drop_hidden, reveal_fallbacks
from doggedly.readers.html.writer import render

__all__ = ["html_to_text", "links_in", "parse", "render", "simplify"]

_PERMALINK_SIGNS = ("¶", "§", "#", "🔗", "\uf0c1", "↩", "↩︎", "↑", "^")
_LINE_NUMBERS = re.compile(r"line-?n(?:o|um)|gutter|select(?:-|: ?)none|(?<![\w-])lnt?(?![\w-])")
_CENTS = {"cents", "cent", "fraction", "decimals", "sup", "superscript"}
_LONGEST_URL = 2000
_LONGEST_LINK_TEXT = 200


def html_to_text(markup: str) -> str:
    """Writes all of some HTML, with no search for its main text."""
    root = parse(markup)
    simplify(root)
    drop(root, root.iter("nav"))
    return render(root)


def simplify(root: HtmlElement) -> None:
    """Drops what is not shown, and puts words in place of formulas and icons."""
    reveal_fallbacks(root)
    styled = apply_styles(root)
    write_formulas(root, styled)
    describe_pictures(root)
    tabs = drop_hidden(root, styled)
    drop(root, [*_permalinks(root), *_line_numbers(root)])
    for code in list(root.iter("code")):
        if not is_inside(code, "p", "pre"):
            is_indented = "\n  " in code.text_content().strip() and not is_inside(code, "li", "td")
            if code.find(".//pre") is not None:
                code.tag = "div"
            elif is_indented or code.find("div") is not None:
                code.tag = "pre"
    structure_indents(root)
    complete_tables(root)
    _join_tokens(root)
    _part_neighbours(root)
    _bracket_note_marks(root)
    for quotation in root.iter("q"):
        quotation.text, quotation.tail = f"“{quotation.text or ''}", f"”{quotation.tail or ''}"
    mark_outline(root, tabs)


def links_in(region: HtmlElement, url: str) -> tuple[Link, ...]:
    """Lists the pages that a region links to, each once. `url` is the region's own address.

    Only a file can link to a file.
    """
    links: dict[str, Link] = {}
    seen = {""}
    for anchor in region.iter("a"):
        address = anchor.get("href", "").strip().partition("#")[0]
        if address in seen or len(address) > _LONGEST_URL or not (text := text_of(anchor)):
            continue
        seen.add(address)
        try:
            target = without_login(urljoin(url, clean_line(address)))
            is_file = url.startswith("file:") and target.startswith("file:///")
            if is_file:  # spelt as the library spells a file's address
                target = f"file://{quote(unquote_to_bytes(urlsplit(target).path))}"
            if (is_file or is_web_url(target)) and target != urldefrag(url).url:
                links.setdefault(target, Link(url=target, text=clean(text)[:_LONGEST_LINK_TEXT]))
        except ValueError:
            continue
    return tuple(links.values())


def _permalinks(root: HtmlElement) -> Iterator[HtmlElement]:
    for link in root.xpath("descendant::a[string-length(normalize-space()) < 3]"):
        if "#" in link.get("href", "") and clean(text_of(link)) in _PERMALINK_SIGNS:
            yield link
    for heading in root.iter(*HEADINGS):
        # A wiki's link to edit the section.
        yield from (each for each in heading.iterchildren("span") if "editsection" in names(each))


def _line_numbers(root: HtmlElement) -> Iterator[HtmlElement]:
    for block in [*root.iter("pre"), *root.xpath("descendant::code[*/*]")]:
        cell = [each for each in islice(block.iterancestors(), 2) if each.tag == "td"]
        for element in (*cell, *block.iter("span", "div", "a")):
            if (element.text or "").strip()[:1] not in "0123456789":
                continue
            stated = f"{element.get('class', '')} {element.get('style', '')}"
            if _LINE_NUMBERS.search(stated) and re.fullmatch(r"[\d ]+", text_of(element)):
                yield element


def _join_tokens(root: HtmlElement) -> None:
    """Unwraps the spans that only colour code. They are most of the elements in a manual."""
    for block in list(root.iter("pre", "code")):
        if len(block) and all(map(_is_token, block.iterdescendants())):
            set_text(block, block.text_content(), block.tag)


def _is_token(element: HtmlElement) -> bool:
    return element.tag == "span" and element.get(STRUCK) is None and not is_named_line(element)


def _bracket_note_marks(root: HtmlElement) -> None:
    """Writes a raised digit that ends a cell's figure as a note's mark, if a note starts so."""
    marks = [each for each in root.iter("sup") if re.fullmatch(r"\d", each.text or "")]
    noted = {each.text for each in marks if not text_before(each).strip()}
    for mark in marks:
        is_figure = re.search(r"\d$(?<!\b10)(?<!\b2)", text_before(mark)[-9:])
        if is_figure and mark.text in noted and not mark.tail and is_inside(mark, "td"):
            mark.text = f"[{mark.text}]"


def _part_neighbours(root: HtmlElement) -> None:
    """Parts words that only a style sheet keeps apart, as in "<b>Pro</b><span>$29</span>"."""
    for element in root.iter("span", "a", "small", "label", "time", "button"):
        if element.tag == "span" and element.get("class") is None:
            continue
        previous, text = element.getprevious(), element.text or ""
        if text.isdigit() and len(text) == 2 and names(element) & _CENTS:
            element.tag = "sup"
        elif previous is not None and _would_run_together(previous, element):
            previous.tail = " "


def _would_run_together(first: HtmlElement, second: HtmlElement) -> bool:
    if first.tail or first.tag in ("sup", "sub"):
        return False
    ending = first.text_content()[-2:] if len(first) else (first.text or "")[-2:]
    if not ending[-1:].isalnum() or is_inside(second, "pre", "code"):
        return False
    following = second.text_content()
    start: str = following[:1]
    if re.match(r"(?:per|an?|each) \w", following) and first.get("class") != second.get("class"):
        return ending[-1].isdigit() or following.startswith("per")
    if first.tag == second.tag == "a":
        return start.isalnum() and bool(first.get("href") != second.get("href"))
    is_word = len(ending) == 2 and ending.isalpha() and ending.islower()
    is_currency = start in ("$", "€", "£")
    return is_currency or (is_word and (start.isupper() or start.isdigit()))
