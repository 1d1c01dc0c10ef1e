"""The charts and SmartArt diagrams that Word and PowerPoint keep in parts of their own."""

import re

from lxml.etree import _Element as Element

from doggedly.readers.office import flow
from doggedly.readers.office.flow import Block, Paragraph
from doggedly.readers.office.parts import Part, attribute, integer
from doggedly.readers.sheets.values import shown_number


def graphic_blocks(graphic: Element, part: Part) -> list[Block]:
    """Reads the chart or diagram that a `graphicData` element refers to, if any."""
    if reference := attribute(graphic, "chart", "r_id"):
        return _chart(part.follow(reference).root)
    if reference := attribute(graphic, "relIds", "r_dm"):
        points = part.follow(reference).root.iterfind("ptLst/pt/t")
        return [Paragraph(text, "-") for text in map(_words, points) if text]
    return []


def _chart(chart: Element) -> list[Block]:
    """Writes the plotted values as a table, with a column for each series."""
    names = [_words(title) for title in chart.iterfind("chart/title")]
    names += (_words(title) for title in chart.iterfind(".//valAx/title"))
    caption = ", ".join(filter(None, names))
    # Series share a table only if they share their categories.
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for series in chart.iterfind("chart/plotArea/*/ser"):
        categories = _points(series.find("cat")) or _points(series.find("xVal"))
        if values := _points(series.find("val")) or _points(series.find("yVal")):
            name = " ".join(each.text or "" for each in series.iterfind("tx//v"))
            tables.setdefault(tuple(categories.items()), []).append((name, values))
    corner = " ".join(_words(title) for title in chart.iterfind(".//catAx/title"))
    found: list[Block] = []
    for shared, columns in tables.items():
        labels = dict(shared)
        places = sorted({at for _, values in columns for at in values})
        rows = [[labels.get(at, ""), *(each.get(at, "") for _, each in columns)] for at in places]
        header = [corner, *(name for name, _ in columns)]
        found.append(flow.chart([header, *rows], caption))
    return found or ([Paragraph(caption)] if caption else [])


def _points(data: Element | None) -> dict[int, str]:
    if data is None:
        return {}
    code = data.findtext(".//formatCode") or ""
    levels = [
        {integer(each.get("idx")): _shown(each, code) for each in level.iter("pt")}
        for level in data.findall(".//lvl") or [data]
    ]
    points = levels[0]
    for outer in levels[1:]:  # a year is stated only at the first of its quarters
        name = ""
        for at in sorted(points):
            name = outer.get(at, name)
            points[at] = f"{name} {points[at]}"
    return points


def _shown(point: Element, code: str) -> str:
    """Writes a value in its number format, so that 0.25 may read 25% and 45292 a date."""
    text, code = point.findtext("v") or "", point.get("formatCode", code)
    if not code or not re.fullmatch(r"-?\d{1,30}(?:\.\d+)?(?:[Ee][-+]?\d\d?)?", text):
        return text
    return shown_number(float(text), code, False)


def _words(element: Element) -> str:
    lines = ("".join(t.text or "" for t in each.iter("t", "v")) for each in element.iter("p", "pt"))
    return " ".join(lines).strip()
