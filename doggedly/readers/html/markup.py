"""Reduces HTML to what a person sees of it, and writes all of that as `Document.text`."""

import re
from collections.abc import Iterator
from urllib.parse import urldefrag, urljoin

from lxml.html import HtmlElement

from doggedly.core.evidence import Link
from doggedly.core.text.decoding import clean, clean_line
from doggedly.core.urls import is_web_url, without_login
from doggedly.readers.html.formulas import write_formulas
from doggedly.readers.html.outline import mark_outline
from doggedly.readers.html.pictures import describe_pictures
from doggedly.readers.html.tree import HEADINGS, drop, is_inside, names, parse, text_of
from doggedly.readers.html.visibility import apply_styles, drop_hidden, reveal_fallbacks
from doggedly.readers.html.writer import render

__all__ = ["html_to_text", "links_in", "parse", "render", "simplify", "text_of"]

_PERMALINK_SIGNS = ("¶", "§", "#", "🔗", "\uf0c1", "↩", "↩︎", "↑", "^")
_LINE_NUMBERS = re.compile(r"line-?n(?:o|um)|gutter|(?<![\w-])lnt?(?![\w-])")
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
    write_formulas(root)
    styled = apply_styles(root)
    describe_pictures(root)
    drop_hidden(root, styled)
    drop(root, [*_permalinks(root), *_line_numbers(root)])
    for code in list(root.iter("code")):
        if "\n  " in code.text_content().strip() and not is_inside(code, "p", "li", "td", "pre"):
            code.tag = "pre"
    _part_neighbours(root)
    mark_outline(root)


def links_in(region: HtmlElement, url: str) -> tuple[Link, ...]:
    """Lists the web pages that a region links to, each once. `url` is the region's own address."""
    links: dict[str, Link] = {}
    seen = {""}
    for anchor in region.iter("a"):
        address = anchor.get("href", "").strip().partition("#")[0]
        if address in seen or len(address) > _LONGEST_URL or not (text := text_of(anchor)):
            continue
        seen.add(address)
        try:
            target = without_login(urljoin(url, clean_line(address)))
            if is_web_url(target) and target != urldefrag(url).url:
                links.setdefault(target, Link(url=target, text=clean(text)[:_LONGEST_LINK_TEXT]))
        except ValueError:
            continue
    return tuple(links.values())


def _permalinks(root: HtmlElement) -> Iterator[HtmlElement]:
    for link in root.xpath("//a[contains(@href, '#')][string-length(normalize-space()) < 3]"):
        if clean(text_of(link)) in _PERMALINK_SIGNS:
            yield link
    for heading in root.iter(*HEADINGS):
        # A wiki's link to edit the section.
        yield from (each for each in heading.iterchildren("span") if "editsection" in names(each))


def _line_numbers(root: HtmlElement) -> Iterator[HtmlElement]:
    for name in root.xpath("//pre//@class | //td[.//pre]/@class | //code/*/*/@class"):
        if _LINE_NUMBERS.search(name) and re.fullmatch(r"[\d ]+", text_of(name.getparent())):
            yield name.getparent()


def _part_neighbours(root: HtmlElement) -> None:
    """Parts words that only a style sheet keeps apart, as in "<b>Pro</b><span>$29</span>"."""
    for element in root.iter("span", "a", "small", "label", "time", "button"):
        previous = element.getprevious()
        if element.get("class") is None and element.tag == "span":
            continue
        text = element.text or ""
        if text.isdigit() and len(text) == 2 and names(element) & _CENTS:
            element.tag = "sup"
        elif previous is not None and _would_run_together(previous, element):
            previous.tail = " "


def _would_run_together(first: HtmlElement, second: HtmlElement) -> bool:
    if first.tail or first.tag in ("sup", "sub") or is_inside(second, "pre", "code"):
        return False
    ending = first.text_content()[-2:] if len(first) else (first.text or "")[-2:]
    if not ending[-1:].isalnum():
        return False
    start: str = second.text_content()[:1]
    if first.tag == second.tag == "a":
        return start.isalnum() and bool(first.get("href") != second.get("href"))
    is_word = len(ending) == 2 and ending.isalpha() and ending.islower()
    is_currency = start in ("$", "€", "£")
    return is_currency or (is_word and (start.isupper() or start.isdigit()))
