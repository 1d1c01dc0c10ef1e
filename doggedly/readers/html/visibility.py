"""Removes what a person cannot see on a page, and marks what is crossed out or raised."""

import re
from collections.abc import Iterator

from lxml.html import HtmlElement

from doggedly.readers.html.cards import AMOUNT
from doggedly.readers.html.panels import Tabs, find_panels, find_tabs
from doggedly.readers.html.styles import HIDING, Styled, styled_elements
from doggedly.readers.html.tree import drop, is_beside_text, is_inside, letters, set_text, text_of

STRUCK = "data-struck-out"

_NEVER_SHOWN = (
    *("annotation", "annotation-xml", "audio", "canvas", "datalist", "head", "iframe", "noembed"),
    *("noframes", "noscript", "rp", "rt", "script", "style", "template", "textarea"),
    *("title", "video"),
)
_LONGEST_LABEL = 60
_SHORTEST_PAGE = 200


def reveal_fallbacks(root: HtmlElement) -> None:
    """Keeps what is written for browsers without scripts, if the page has little else."""
    for template in root.xpath("descendant::template[@shadowrootmode]"):
        template.tag = "div"
    fallbacks = [each for each in root.iterfind("body//noscript") if each.find(".//p") is not None]
    if fallbacks:
        outside = "not(ancestor::noscript | ancestor::script | ancestor::style)"
        shown = sum(len(text.strip()) for text in root.xpath(f"body//text()[{outside}]"))
        for fallback in fallbacks:
            if letters(fallback) > max(shown, _SHORTEST_PAGE):
                fallback.tag = "div"


def apply_styles(root: HtmlElement) -> Styled:
    """Marks what is crossed out or raised, and gives the effects on each styled element."""
    styled = dict(styled_elements(root))
    struck = [*root.iter("s", "del", "strike")]
    struck += [element for element, effects in styled.items() if "struck" in effects]
    for outer in struck:
        if outer.get(STRUCK) is None:
            for element in outer.iter():
                element.set(STRUCK, "")
    for element, effects in styled.items():
        if "raised" in effects and element.tag == "span" and not is_inside(element, "sup"):
            element.tag = "sup"
    return styled


def drop_hidden(root: HtmlElement, styled: Styled) -> Tabs:
    """Drops hidden text, but not the panels that one click shows. Gives the tabs of those."""
    for menu in list(root.iter("select")):
        options = [each for each in menu.iter("option") if each not in styled]
        shown = [each for each in options if re.search(AMOUNT, text_of(each))]
        if not shown and is_beside_text(menu):
            shown = [each for each in options if each.get("selected") is not None]
        set_text(menu, f" {'; '.join(map(text_of, shown))} ")
    drop(root, root.iter(*_NEVER_SHOWN))
    hidden = [element for element, effects in styled.items() if effects & HIDING]
    tabs = find_tabs(root, hidden)
    closed = [each for each in root.iter("dialog") if each.get("open") is None]
    drop(root, [*_hidden(root, styled, find_panels(root, hidden) | tabs.keys()), *closed])
    return {panel: tab for panel, tab in tabs.items() if is_inside(tab, "html")}


def _hidden(root: HtmlElement, styled: Styled, panels: set[HtmlElement]) -> Iterator[HtmlElement]:
    if not styled:
        return
    wrappers = _page_wrappers(root)
    for element, effects in styled.items():
        if element.tag in ("html", "body") or element.getparent() is None:
            continue
        if effects & HIDING:
            if element in wrappers or element in panels:
                for attribute in ("hidden", "style", "aria-hidden"):
                    element.attrib.pop(attribute, None)
            elif element.tag in ("td", "th") and "removed" not in effects:
                element.clear(keep_tail=True)  # it still takes up its column
            else:
                yield element
        elif "tiny" in effects and len(element) == 0:
            yield element
        elif "off screen" in effects and element not in wrappers:
            yield from _read_aloud(element)


def _page_wrappers(root: HtmlElement) -> set[HtmlElement]:
    """The wrappers of a whole page, which may be hidden until it has loaded."""
    headlines = root.findall(".//h1")
    if len(headlines) != 1:
        return set()
    most = 0.8 * root.xpath("string-length(normalize-space())")
    wrappers = headlines[0].xpath(
        "ancestor::*[string-length(normalize-space()) > $most]", most=most
    )
    return set(wrappers)


def _read_aloud(label: HtmlElement) -> Iterator[HtmlElement]:
    """Keeps a short label for screen readers, in place of what it spells out. Yields the rest."""
    text = text_of(label)
    if len(text) > _LONGEST_LABEL or label.tag == "a" or not text:
        yield label
        return
    twins = [
        each
        for each in (label.getnext(), label.getprevious())
        if each is not None and each.get("aria-hidden") == "true" and letters(each) <= len(text)
    ]
    if not twins and is_inside(label, "a", "button") and letters(label.getparent()) > len(text):
        yield label  # such as "opens in a new tab"
        return
    yield from twins[:1]
    label.text, label.tail = f" {label.text or ''}", f" {label.tail or ''}"
