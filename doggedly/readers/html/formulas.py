"""Writes each formula once, on one line, though a page may hold it in three forms."""

import re
from itertools import islice

from lxml.html import HtmlElement

from doggedly.readers.html.styles import HIDING, Styled
from doggedly.readers.html.tree import BLOCKS, drop, names, set_text, text_of

_STYLE = re.compile(r"\{\\(?:display|text|script)style\s*(.*)\}|\$+(.*?)\$+", re.S)
_SIMPLE_POWER = re.compile(r"\^\{(-?\d+)\}(?!\d)")
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), " ")
_LAYOUTS = {
    "mfrac": "{}/{}",
    "mroot": "{}^(1/{})",
    "msub": "{}_{}",
    "msup": "{}^{}",
    "msubsup": "{}_{}^{}",
    "munder": "{}_{}",
    "munderover": "{}_{}^{}",
}
_PICTURE_NAMES = {"latex", "tex", "math", "equation", "formula"}


def write_formulas(root: HtmlElement, styled: Styled) -> None:
    """Replaces formulas with text. Call it first: the most exact form of one is often hidden."""
    for prefixed in list(root.iter("mml:math", "m:math")):
        for element in prefixed.iter():
            element.tag = element.tag.rpartition(":")[2] or "span"
    sources = root.xpath("descendant::script[starts-with(@type, 'math/tex')]")
    drop(root, [each for source in sources for each in _previews(source)])
    for source in sources:
        set_text(source, _tidy(source.text or ""))
    for formula in root.xpath("descendant::math[not(ancestor::math)]"):
        drop(formula, [each for each in formula.iter() if styled.get(each, set()) & HIDING])
        _replace(formula, _tex(formula) or " ".join(_linear(formula).split()))
    for value in root.xpath("//@data-math | //@data-latex | //@data-tex"):
        if value.strip() and value.getparent().tag in ("span", "div", "mjx-container"):
            set_text(value.getparent(), _tidy(value), value.getparent().tag)
    for picture in root.xpath("descendant::img[@alt]"):
        if names(picture) & _PICTURE_NAMES or re.search(r"\\[a-z]{2}|\^\{", picture.get("alt")):
            _put(picture, _tidy(picture.get("alt")))


def _previews(source: HtmlElement) -> list[HtmlElement]:
    """What MathJax has drawn from a script, which it puts just before it."""
    previews = []
    for element in source.itersiblings(preceding=True):
        if "MathJax" not in element.get("class", "") or (element.tail or "").strip():
            break
        previews.append(element)
    return previews


def _replace(formula: HtmlElement, text: str) -> None:
    """Replaces a formula together with the drawing of it that shares its wrapper."""
    wrapper = formula
    for outer in formula.iterancestors():
        if outer.tag not in ("span", "div") and not outer.tag.startswith("mjx"):
            break
        others = list(islice(outer, 3))
        is_alone = not (outer.text or "").strip() and not any(
            (each.tail or "").strip() or not (each is wrapper or _is_drawing(each))
            for each in others
        )
        if len(others) > 2 or not is_alone:
            break
        if len(others) == 2:
            _put(outer, text)
            return
        wrapper = outer
    _put(formula, f" {text} " if formula.get("display") == "block" else text)


def _is_drawing(element: HtmlElement) -> bool:
    return element.tag in ("img", "svg") or element.get("aria-hidden") == "true"


def _put(element: HtmlElement, text: str) -> None:
    set_text(element, text, element.tag if element.tag in BLOCKS else "span")


def _tex(formula: HtmlElement) -> str:
    written = formula.xpath("string(.//annotation[contains(@encoding, 'tex')])")
    return _tidy(written or formula.get("alttext", ""))


def _tidy(tex: str) -> str:
    tex = " ".join(tex.split())
    if inner := _STYLE.fullmatch(tex):
        tex = inner[1] or inner[2] or ""
    tex = tex.removeprefix("\\displaystyle")
    return _SIMPLE_POWER.sub(r"^\1", re.sub(r"\\times(?![a-z])", "×", tex)).strip()


def _linear(element: HtmlElement) -> str:
    tag = element.tag
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if len(element) == 0:
        text = text_of(element).translate(_INVISIBLE_OPERATORS)
        return f" {text} " if tag in ("mtext", "mspace") or (tag == "mi" and text[1:]) else text
    parts = [_linear(child) for child in element]
    if tag in _LAYOUTS and len(parts) == _LAYOUTS[tag].count("{}"):
        written = _LAYOUTS[tag].format(*map(_grouped, parts))
        return f" {written} " if tag == "mfrac" or element.getnext() is not None else written
    if tag == "msqrt":
        return f"√{_grouped(''.join(parts))}"
    if tag == "mfenced":
        return f"{element.get('open', '(')}{', '.join(parts)}{element.get('close', ')')}"
    return {"mtable": "; ", "mtr": " "}.get(tag, "").join(parts)


def _grouped(part: str) -> str:
    part = part.strip()
    is_whole = re.fullmatch(r"[-−]?[\d.]+|[^\W\d]+|.|\([^()]*\)", part)
    return part.replace("−", "-") if is_whole else f"({part})"
