"""Finds the headings that a page shows without heading tags, and how far each heading reaches."""

import re
from collections import Counter
from itertools import islice

from lxml.html import Element, HtmlElement

from doggedly.readers.html.cards import AMOUNT, mark_cards
from doggedly.readers.html.panels import Tabs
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
    with_value,
)

_ASIDES = frozenset({"aside", "blockquote", "dd", "details", "fieldset", "figure", "li"})
_BOX_NAMES = {"admonition", "alert", "callout", "caution", "important", "note", "sidebar", "tip"}
_BOX_NAMES |= {"warning", "box", "infobox", "accordion"}
_RUNNING_TEXT = ("p", "pre", "ul", "ol", "dl", "table")
_OWN_HEADING = "(* | preceding-sibling::*[1])[self::h2 or self::h3 or self::h4 or h2]"
_BOLD = re.compile(r"font-weight:\s*(?:bold|[6-9]00)")
_SUBHEADING = re.compile(r"\w[^:$€£]{1,120}[\w?？)]")
_LONGEST_LABEL = 200
_LONGEST_NAME = 30


def mark_outline(root: HtmlElement, tabs: Tabs) -> None:
    for element in with_role(root, "heading"):
        level = element.get("aria-level", "")
        element.tag = f"h{level}" if f"h{level}" in HEADINGS else "h2"
    for summary in root.xpath("descendant::details/summary"):
        _label(summary, summary.getparent())
    for panel, tab in tabs.items():
        if letters(panel) and letters(tab):
            add_label(panel, text_of(tab))
    drop(root, tabs.values())
    _label_notes(root)
    _label_buttons(root)
    _label_questions(root)
    mark_cards(root)
    _mark_scopes(root)


def promote_bold_lines(region: HtmlElement) -> None:
    """Makes headings of short lines in bold, if there are several. Any true heading ends one."""
    blocks = dict.fromkeys(each.getparent() for each in region.iter("b", "strong"))
    blocks |= dict.fromkeys(each.getparent() for each in with_value(region, "style", "weight"))
    bold = {each for each in blocks if _is_bold_line(each)}
    # Further lines of a title stay text, which a table takes for its caption.
    lines = [each for each in bold if each.getprevious() not in bold]
    if len(lines) > 1:
        for holder in {each.getparent() for each in lines}:
            if next(holder.iter(*HEADINGS), None) is None:
                holder.set(SCOPE, holder.get(SCOPE, ""))
        for line in lines:
            line.tag = "h5"


def _is_bold_line(block: HtmlElement) -> bool:
    if block.tag not in ("p", "div") or block.getnext() is None or (block.text or "").strip():
        return False
    for part in block:
        is_bold = part.tag in ("b", "strong") or _BOLD.search(part.get("style", ""))
        if not is_bold or part.tag in BLOCKS or (part.tail or "").strip():
            return False
    is_free = not is_inside(block, "table", *_ASIDES) and block.find(".//a[@href]") is None
    return is_free and bool(_SUBHEADING.fullmatch(text_of(block)))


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


def _label_notes(root: HtmlElement) -> None:
    """Heads footnotes, which would otherwise pass for part of the last section."""
    for notes in root.xpath("descendant::ol/parent::*[contains(@class, 'footnote')]"):
        if not notes.xpath(_OWN_HEADING):
            notes.insert(0, Element("h2"))
            notes[0].text = "Notes"
            notes.set(SCOPE, "")


def _label_questions(root: HtmlElement) -> None:
    """Makes headings of questions, when several each share an element with their answer alone."""
    twos = (each for each in root.iter("div", "li") if len(each[:3]) == 2 and each[1].tag in BLOCKS)
    pairs = [each for each in twos if text_of(each[0]).endswith("?") and letters(each[1])]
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
    """Finds or makes the element that holds an accordion's button and, after it, its panel."""
    opens = button.get("aria-expanded") or names(button) & {"accordion", "collapsible"}
    if button.get("aria-haspopup") or not (opens or text.endswith(("?", "？"))):
        return None
    for element in (button, *islice(button.iterancestors(), 2)):
        panel = element.getnext()
        if panel is not None:
            if panel.tag not in BLOCKS or not letters(panel):
                return None
            if panel.tag == "div" and len(element.getparent()[:3]) > 2:  # shared with others
                item = Element("div")
                element.addprevious(item)
                item.extend([element, panel])
            return element.getparent()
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
