"""Finds the panels of tabs and accordions, which are hidden until one click shows them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from doggedly.readers.html.tree import BLOCKS, letters, names, text_of, with_role, with_value

# The tab that names each panel.
Tabs = dict[HtmlElement, HtmlElement]

_PANEL_NAMES = {"accordion", "answer", "collapse", "collapsible", "faq", "tab", "tabs", "tabbed"}
_PANEL_NAMES |= {"tabcontent", "tabpanel", "spoiler", "expandable"}
_TARGETS = ("aria-controls", "data-target", "data-bs-target", "data-tab")
_NAMED_TARGET = re.compile(r"""(?:^#|['"])([\w:-]+)""")
# React sends the slower parts of a page hidden, with a script that puts them in their place.
_STREAMED = re.compile(r"S:[0-9a-f]+")
_LONGEST_CONTROL = 200


def find_tabs(root: HtmlElement, hidden: list[HtmlElement]) -> Tabs:
    tabs = with_role(root, "tab")
    found = dict(_in_order(root, tabs)) | dict(_by_target(root, tabs, hidden))
    by_id = {tab.get("id"): tab for tab in tabs if tab.get("id")}
    for panel in with_value(root, "aria-labelledby") if by_id else ():
        if (name := panel.get("aria-labelledby")) in by_id:
            found[panel] = by_id[name]
    return {panel: tab for panel, tab in found.items() if letters(tab) <= _LONGEST_CONTROL}


def find_panels(root: HtmlElement, hidden: list[HtmlElement]) -> set[HtmlElement]:
    """Picks the hidden elements that are marked as panels, or follow a control."""
    values = (each.get(name) for name in _TARGETS if hidden for each in with_value(root, name))
    controlled = {name.lstrip("#") for value in values for name in value.split()}
    return {each for each in hidden if _is_panel(each, controlled)}


def _in_order(
    root: HtmlElement, tabs: list[HtmlElement]
) -> Iterator[tuple[HtmlElement, HtmlElement]]:
    """Pairs the tabs with as many panels in the same box, or labels with the blocks after them."""
    boxes: dict[HtmlElement, list[HtmlElement]] = defaultdict(list)
    for panel in with_role(root, "tabpanel") if tabs else ():
        for box in islice(panel.iterancestors(), 4):
            boxes[box].append(panel)
    rows = defaultdict(list)
    for tab in tabs:
        rows[next((each for each in tab.iterancestors() if each in boxes), root)].append(tab)
    pairs = [(boxes[box], row) for box, row in rows.items()]
    for row in root.xpath("descendant::input[@type='radio']/parent::*/div[label[2]]"):
        if all(each.tag == "label" for each in row) and row.getnext() is not None:
            pairs.append((list(row.getnext()), list(row)))
    for panels, row in pairs:
        if len(panels) == len(row):
            yield from zip(panels, row, strict=True)


def _by_target(
    root: HtmlElement, tabs: list[HtmlElement], hidden: list[HtmlElement]
) -> Iterator[tuple[HtmlElement, HtmlElement]]:
    """Pairs controls with the blocks that they name. Unmarked tabs are known by being in a row."""
    marked = {*tabs, *with_value(root, "data-toggle", "tab")}
    stacks = {each.getparent() for each in hidden if each.tag in BLOCKS and each.get("id")}
    if not marked and not stacks:
        return
    by_id = {each.get("id"): each for each in root.iter(*BLOCKS)}
    rows: dict[object, Tabs] = defaultdict(dict)
    for control in (*tabs, *root.iter("a", "button")):
        stated = [control.get(name, "").lstrip("#") for name in _TARGETS]
        stated += _NAMED_TARGET.findall(f"{control.get('href', '')} {control.get('onclick', '')}")
        panel = next((by_id[name] for name in stated if name and name in by_id), None)
        if panel is not None and control in marked:
            yield panel, control
        elif panel is not None and panel.getparent() in stacks:
            holder = control.getparent()
            row = holder.getparent() if holder.tag == "li" else holder
            rows[row, panel.getparent()][panel] = control
    closed = set(hidden)
    for row in rows.values():
        if len(row) > 1 and len(row.keys() - closed) == 1:
            yield from row.items()


def _is_panel(element: HtmlElement, controlled: set[str]) -> bool:
    name = element.get("id", "")
    if element.get("role") == "tabpanel" or _STREAMED.fullmatch(name):
        return True
    if element.get("role") in ("dialog", "menu", "listbox", "tooltip", "alert"):
        return False
    if element.tag not in BLOCKS or names(element) & {"modal", "menu", "popup", "dropdown"}:
        return name in controlled and element.tag == "span"
    if name in controlled or names(element) & _PANEL_NAMES:
        return True
    control = element.getprevious()
    if control is None or letters(control) > _LONGEST_CONTROL:
        return False
    switches = control.xpath("descendant-or-self::*[@aria-expanded][not(@aria-controls)]")
    is_question = (
        element.tag != "p" and control.tag not in ("p", "h1") and text_of(control)[-1:] == "?"
    )
    return bool(
        is_question
        or names(control) & {"accordion", "collapsible", "question", "toggle"}
        or (switches and 0 < letters(switches[0]) == letters(control))
    )
