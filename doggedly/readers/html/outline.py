"""Finds the headings that a page shows without heading tags, and how far each heading reaches."""

import re
from collections import Counter
from itertools import islice

from lxml.html import HtmlElement

from doggedly.readers.html.tree import (
    BLOCKS,
    HEADINGS,
    drop,
    is_beside_text,
    is_inside,
    letters,
    names,
    set_text,
    text_of,
)

# A heading that is one level below the heading before it, as a term is.
LABEL = "section-label"
# Marks an element whose headings end with it. Its value is "nested" if they are also below the
# heading before it, whatever their tags say.
SCOPE = "data-heading-scope"

_ASIDES = frozenset({"aside", "blockquote", "dd", "details", "fieldset", "figure", "li"})
_BOX_NAMES = {"admonition", "alert", "callout", "caution", "important", "note", "sidebar", "tip"}
_BOX_NAMES |= {"warning", "box", "infobox"}
_RUNNING_TEXT = ("p", "pre", "ul", "ol", "dl", "table")
AMOUNT = r"[$€£¥₹]\s?\d[\d.,]*|(?<![\d.,])\d[\d.,]*+\s?[$€£¥₹]"
_PRICE = re.compile(rf"(?:{AMOUNT})\s?(?:(?:/|per |a )\s?[\w/ ]{{1,20}})?")
_BADGE = re.compile(r"(?:most )?popular|recommended|best \w+|new|save .*", re.I)
_LONGEST_LABEL = 200
_LONGEST_NAME = 30
_LONGEST_CARD = 1500


def mark_outline(root: HtmlElement) -> None:
    for element in root.xpath("//*[@role='heading']"):
        level = element.get("aria-level", "")
        element.tag = f"h{level}" if f"h{level}" in HEADINGS else "h2"
    for heading in list(root.iter(*HEADINGS)):
        if _PRICE.fullmatch(text_of(heading)):  # set large, but it is what the card says
            heading.tag = "p"
    for summary in root.xpath("//details/summary"):
        _label(summary, summary.getparent())
    _label_tabs(root)
    _label_buttons(root)
    _label_cards(root)
    _mark_scopes(root)


def add_label(section: HtmlElement, text: str) -> None:
    """Gives an element a heading of its own."""
    label = section.makeelement(LABEL)
    label.text, label.tail, section.text = text, section.text, None
    section.insert(0, label)
    section.set(SCOPE, "nested")


def _label(element: HtmlElement, section: HtmlElement) -> None:
    has_heading = next(element.iter(*HEADINGS), None) is not None
    if not has_heading and 0 < letters(element) <= _LONGEST_LABEL:
        element.tag = LABEL
        section.set(SCOPE, "nested")


def _label_tabs(root: HtmlElement) -> None:
    """Heads each panel with the name of its tab, such as "Billed yearly"."""
    tabs = root.xpath("//*[@role='tab']")
    panels = root.xpath("//*[@role='tabpanel']")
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


def _label_cards(root: HtmlElement) -> None:
    """Makes a heading of the name at the top of each of several cards that have a price."""
    whole = root.text_content()
    signs = " or ".join(f"contains(., '{sign}')" for sign in "$€£¥₹" if sign in whole)
    if not signs:
        return
    priced: dict[HtmlElement, None] = {}
    for text in root.xpath(f"//text()[{signs}][string-length(normalize-space()) < 40]"):
        priced.update(dict.fromkeys(islice(text.getparent().iterancestors(), 4)))
    cards = [each for each in priced if each.tag in ("div", "li", "article", "section")]
    rows = Counter(card.getparent() for card in cards)
    for row in (row for row, count in rows.items() if count > 1):
        named = [(_name_of(card), card) for card in row if card.tag in BLOCKS and card[1:2]]
        if sum(name is not None for name, _ in named) > 1 and not is_inside(row, "pre", "td"):
            for name, card in named:
                if name is not None:
                    set_text(name, text_of(name), LABEL)
                    card.set(SCOPE, "nested")


def _name_of(card: HtmlElement) -> HtmlElement | None:
    if letters(card) > _LONGEST_CARD or next(card.iter(LABEL, *HEADINGS), None) is not None:
        return None
    if not re.search(rf"{AMOUNT}|\b(?:Free|Custom|Contact)\b", " ".join(card.itertext())):
        return None
    for element in card.iterdescendants():
        if (text := (element.text or "").strip()) and not _BADGE.fullmatch(text):
            is_name = len(text) <= _LONGEST_NAME and re.fullmatch(r"[^\W\d][\w +&-]*", text)
            return (
                element if is_name and len(element) == 0 and not is_beside_text(element) else None
            )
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
