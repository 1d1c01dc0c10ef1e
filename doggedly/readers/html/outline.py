"""Finds the headings that a page shows without heading tags, and how far each heading reaches."""

import re
from collections import Counter
from itertools import islice

from lxml.html import HtmlElement

from doggedly.readers.html.cards import AMOUNT, mark_cards
from doggedly.readers.html.tree import (
    BLOCKS,
    HEADINGS,
    LABEL,
    SCOPE,
    drop,
    is_beside_text,
    is_inside,
    letters,
    names,
    text_of,
    with_role,
)

_ASIDES = frozenset({"aside", "blockquote", "dd", "details", "fieldset", "figure", "li"})
_BOX_NAMES = {"admonition", "alert", "callout", "caution", "important", "note", "sidebar", "tip"}
_BOX_NAMES |= {"warning", "box", "infobox"}
_RUNNING_TEXT = ("p", "pre", "ul", "ol", "dl", "table")
_LONGEST_LABEL = 200
_LONGEST_NAME = 30


def mark_outline(root: HtmlElement) -> None:
    for element in with_role(root, "heading"):
        level = element.get("aria-level", "")
        element.tag = f"h{level}" if f"h{level}" in HEADINGS else "h2"
    for summary in root.xpath("//details/summary"):
        _label(summary, summary.getparent())
    _label_tabs(root)
    _label_radio_tabs(root)
    _label_buttons(root)
    _label_questions(root)
    mark_cards(root)
    _mark_scopes(root)


def add_label(section: HtmlElement, text: str) -> None:
    """Gives an element a heading of its own."""
    label = section.makeelement(LABEL)
    label.text, label.tail, section.text = text, section.text, None
    section.insert(0, label)
    section.set(SCOPE, "nested")


def _label(element: HtmlElement, section: HtmlElement) -> None:
    has_heading = next(element.iter(LABEL, *HEADINGS), None) is not None
    if not has_heading and 0 < letters(element) <= _LONGEST_LABEL:
        element.tag = LABEL
        section.set(SCOPE, "nested")


def _label_tabs(root: HtmlElement) -> None:
    """Heads each panel with the name of its tab, such as "Billed yearly"."""
    tabs = with_role(root, "tab")
    panels = with_role(root, "tabpanel")
    by_id = {tab.get("id"): tab for tab in tabs if tab.get("id")}
    by_panel = {tab.get("aria-controls") or tab.get("href", "#")[1:]: tab for tab in tabs}
    used = []
    for number, panel in enumerate(panels):
        tab = by_id.get(panel.get("aria-labelledby"), by_panel.get(panel.get("id") or "#"))
        if tab is None and len(tabs) == len(panels):
            tab = tabs[number]
        if tab is not None and letters(tab) <= _LONGEST_LABEL:
            used.append(tab)
            if letters(panel):
                add_label(panel, text_of(tab))
    drop(root, used)


def _label_radio_tabs(root: HtmlElement) -> None:
    """Does the same for tabs made of a row of labels, with as many panels after them."""
    for row in root.xpath("//div[label[2]][not(*[not(self::label)])][../input[@type='radio']]"):
        panels = row.getnext()
        if panels is not None and len(panels) == len(row):
            for tab, panel in zip(row, panels, strict=True):
                add_label(panel, text_of(tab))
            row.clear(keep_tail=True)


def _label_questions(root: HtmlElement) -> None:
    """Makes headings of questions, when several each share an element with their answer alone."""
    pairs = [
        each
        for each in root.xpath("//*[self::div or self::li][*[2]][not(*[3])][contains(*[1], '?')]")
        if each[1].tag in BLOCKS and text_of(each[0]).endswith("?") and letters(each[1])
    ]
    rows = Counter(each.getparent() for each in pairs)
    for pair in pairs:
        if rows[pair.getparent()] > 1 and not is_beside_text(pair[0]):
            _label(pair[0], pair)


def _label_buttons(root: HtmlElement) -> None:
    """Makes headings of an accordion's buttons, and drops those that only give a command."""
    commands = []
    for button in list(root.iter("button")):
        text = text_of(button)
        if is_inside(button, "pre"):
            commands.append(button)
        elif is_beside_text(button) or is_inside(button, "p", "td", "th", "dt", LABEL, *HEADINGS):
            continue
        elif (item := _opened_by(button, text)) is not None:
            _label(button, item)
        elif len(text.split()) <= 4 and not re.search(AMOUNT, text):
            commands.append(button)
        else:
            button.tag = "div"
    drop(root, commands)


def _opened_by(button: HtmlElement, text: str) -> HtmlElement | None:
    """The element that holds an accordion's button and, after it, its panel."""
    opens = button.get("aria-expanded") or names(button) & {"accordion", "collapsible"}
    if button.get("aria-haspopup") or not (opens or text.endswith(("?", "？"))):
        return None
    for element in (button, *islice(button.iterancestors(), 2)):
        panel = element.getnext()
        if panel is not None:
            return element.getparent() if panel.tag in BLOCKS and letters(panel) else None
    return None


def _mark_scopes(root: HtmlElement) -> None:
    """Marks the boxes, cards and sections after which text is no longer under their heading."""
    sections: dict[HtmlElement, None] = {}
    for heading in root.iter(*HEADINGS[1:]):
        if (section := _section_of(heading)) is not None:
            sections[section] = None
    siblings = Counter((each.getparent(), each.tag) for each in sections)
    for section in sections:
        following = section.getnext()
        resumes = following is not None and following.tag in _RUNNING_TEXT
        if section.get(SCOPE) or section.tag in ("body", "header", "hgroup", "main", "td"):
            continue
        if section.tag in _ASIDES or (names(section) & _BOX_NAMES and section.tag == "div"):
            section.set(SCOPE, "nested")
        elif names(section) & {"header", "heading", "title", "intro", "titlepage"}:
            continue
        elif resumes and _follows_text(section):
            section.set(SCOPE, "nested" if section.tag == "div" else "")
        elif section.tag in ("section", "article") or siblings[section.getparent(), "div"] > 1:
            section.set(SCOPE, "")


def _section_of(heading: HtmlElement) -> HtmlElement | None:
    """The smallest element that holds a heading and more, if the heading comes first in it."""
    inner = heading
    for outer in heading.iterancestors():
        earlier = islice(inner.itersiblings(preceding=True), 3)
        if (outer.text or "").strip() or any(letters(each) > _LONGEST_NAME for each in earlier):
            return None
        if (inner.tail or "").strip() or any(map(letters, islice(inner.itersiblings(), 3))):
            return outer
        inner = outer
    return None


def _follows_text(element: HtmlElement) -> bool:
    previous = element.getprevious()
    return previous is not None and previous.tag in (*_RUNNING_TEXT, *HEADINGS, "div")
