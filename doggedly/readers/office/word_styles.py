"""What a Word paragraph or run inherits from its styles, and the number that Word shows for it."""

import re
from itertools import islice
from typing import NamedTuple

from lxml.etree import _Element as Element

from doggedly.readers.office.counters import counter
from doggedly.readers.office.parts import attribute, integer, is_on
from doggedly.readers.office.runs import Height, height_of

SERIES = {
    "decimalZero": "01",
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
}
_LONGEST_CHAIN = 20  # styles may be based on each other in a circle
_LEVELS = 9
_SMALLEST_SEEN = 3  # half points
_RAISED_BY = 4  # half points

Settings = dict[str, Element]


class Look(NamedTuple):
    hidden: bool
    struck: bool
    height: Height
    bold: bool
    font: str


class Styles:
    def __init__(self, styles: Element) -> None:
        self._styles = {each.get("styleId", ""): each for each in styles.iter("style")}
        self._settings: dict[tuple[str, str], Settings] = {}

    def chain(self, style: str) -> list[Element]:
        """Lists a style and those that it is based on, nearest first."""
        found: list[Element] = []
        while style in self._styles and len(found) < _LONGEST_CHAIN:
            found.append(self._styles[style])
            style = attribute(found[-1], "basedOn")
        return found

    def name(self, style: str) -> str:
        return (attribute(self._styles.get(style), "name") or style).lower()

    def settings(self, style: str, path: str) -> Settings:
        if (style, path) not in self._settings:
            self._settings[style, path] = {
                each.tag: each
                for based_on in reversed(self.chain(style))
                for each in based_on.iterfind(f"{path}/*")
            }
        return self._settings[style, path]

    def of_paragraph(self, paragraph: Element, style: str, path: str) -> Settings:
        return self.settings(style, path) | {e.tag: e for e in paragraph.iterfind(f"{path}/*")}

    def look(self, properties: Element | None, paragraph_style: str) -> Look:
        own = {} if properties is None else {each.tag: each for each in properties}
        of_paragraph = self.settings(paragraph_style, "rPr")
        of_run = self.settings(own["rStyle"].get("val", ""), "rPr") if "rStyle" in own else {}
        settings = of_paragraph | of_run | own

        def toggled(name: str) -> bool:  # in Word, two styles that both set it cancel out
            if name in own:
                return is_on(own[name])
            return is_on(of_paragraph.get(name)) != is_on(of_run.get(name))

        font = settings["rFonts"].get("ascii", "") if "rFonts" in settings else ""
        is_struck = toggled("strike") or is_on(settings.get("dstrike"))
        is_tiny = integer(setting(settings, "sz"), _SMALLEST_SEEN) < _SMALLEST_SEEN
        is_moved_up = integer(setting(own, "position")) >= _RAISED_BY
        height = height_of(setting(settings, "vertAlign")) or ("raised" if is_moved_up else "")
        return Look(toggled("vanish") or is_tiny, is_struck, height, toggled("b"), font)

    def first_row_stands_out(self, table: Element) -> bool:
        """Whether a table's style or shading sets its first row apart."""
        chain = self.chain(attribute(table, "tblPr/tblStyle"))
        is_styled = any(each.find("tblStylePr[@type='firstRow']") is not None for each in chain)
        if is_styled and attribute(table, "tblPr/tblLook", "firstRow") not in ("0", "false"):
            return True
        return [_is_shaded(row) for row in islice(table.iterchildren("tr"), 2)] == [True, False]


def _is_shaded(row: Element) -> bool:
    fills = (attribute(cell, "tcPr/shd", "fill") for cell in row.iterchildren("tc"))
    return all(fill not in ("", "auto", "FFFFFF") for fill in fills)


def setting(settings: Settings, name: str) -> str:
    return settings[name].get("val", "") if name in settings else ""


class _List(NamedTuple):
    levels: dict[int, Element]
    restarts: dict[int, int]  # the numbers at which its levels begin, each used once
    counts: dict[int, int]  # shared by all lists of one definition


class Numbering:
    """Counts numbered paragraphs, which must be given in their order."""

    def __init__(self, numbering: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists: dict[str, _List] = {}
        kinds = {each.get("abstractNumId", ""): each for each in numbering.iter("abstractNum")}
        linked = {attribute(each, "styleLink"): key for key, each in kinds.items()}
        linked.pop("", None)
        levels = {key: _levels(each, "lvl") for key, each in kinds.items()}
        counts: dict[str, dict[int, int]] = {}
        for each in numbering.iter("num"):
            kind = attribute(each, "abstractNumId")
            kind = linked.get(attribute(kinds.get(kind), "numStyleLink"), kind)
            restarts = {
                integer(override.get("ilvl")): integer(attribute(override, "startOverride"))
                for override in each.iterfind("lvlOverride[startOverride]")
            }
            self._lists[each.get("numId", "")] = _List(
                levels.get(kind, {}) | _levels(each, "lvlOverride/lvl"),
                restarts,
                counts.setdefault(kind, {}),
            )

    def label(self, paragraph: Element, style: str) -> str:
        """Counts a paragraph and gives its number, "-" for a bullet, or "" if it has neither."""
        settings = self._styles.of_paragraph(paragraph, style, "pPr/numPr")
        list_id = setting(settings, "numId")
        if list_id in ("", "0"):
            return ""
        if list_id not in self._lists:
            return "-"
        items = self._lists[list_id]
        depth = integer(setting(settings, "ilvl"))
        if style and paragraph.find("pPr/numPr/ilvl") is None:
            owned = (at for at, each in items.levels.items() if attribute(each, "pStyle") == style)
            depth = next(owned, depth)
        if depth not in items.levels:
            return "-"
        _count(items, depth)
        return _label(items, items.levels[depth])


def _levels(parent: Element, path: str) -> dict[int, Element]:
    found = ((integer(each.get("ilvl")), each) for each in parent.iterfind(path))
    return {depth: level for depth, level in found if 0 <= depth < _LEVELS}


def _count(items: _List, depth: int) -> None:
    for at, level in items.levels.items():
        if at > depth:
            if depth < integer(attribute(level, "lvlRestart"), at):
                items.counts.pop(at, None)
        elif at not in items.counts or (at == depth and at in items.restarts):
            items.counts[at] = items.restarts.pop(at, integer(attribute(level, "start")))
        elif at == depth:
            items.counts[at] += 1


def _label(items: _List, level: Element) -> str:
    if attribute(level, "numFmt") == "bullet":
        return "-"

    def number(place: re.Match[str]) -> str:
        at = int(place[1]) - 1
        series = attribute(items.levels.get(at), ".//numFmt")
        first = "1" if is_on(level.find("isLgl")) else SERIES.get(series, "1")
        return "" if series in ("none", "bullet") else counter(items.counts.get(at, 1), first)

    is_stated = level.find("lvlText") is not None
    pattern = attribute(level, "lvlText") if is_stated else f"%{integer(level.get('ilvl')) + 1}."
    return re.sub(r"%([1-9])", number, pattern[:100]).strip()
