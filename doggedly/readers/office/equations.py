"""Writes an equation of Word or PowerPoint on one line, as in 2×10^5 or (a+b)/2."""

import re
import unicodedata

from lxml.etree import _Element as Element

from doggedly.readers.office.parts import is_on

_BRACKETED = re.compile(r"\([^()]*\)")
_ONE_TERM = re.compile(r"[\d.,]+|.|\([^()]*\)")
# What a matrix, its row or a stack of equations is made of, and what is written between those.
_SERIES = {"m": ("mr", "; "), "mr": ("e", ", "), "eqArr": ("e", "; "), "oMathPara": ("oMath", "; ")}
_STYLED_LETTER = re.compile("[\U0001d400-\U0001d7ffℎ]")


def grouped(text: str) -> str:
    """Puts brackets around anything but a single term."""
    text = text.strip()
    return text if not text or _ONE_TERM.fullmatch(text) else f"({text})"


def script(sign: str, text: str) -> str:
    """Writes an exponent after "^", or an index after "_"."""
    text = text.strip().replace("−", "-")
    is_plain = re.fullmatch(r"[-+][\d.]+", text) or (sign == "_" and text.isalnum())
    return text and sign + (text if is_plain else grouped(text))


def root(text: str, degree: str) -> str:
    return f"{grouped(text)}^(1/{grouped(degree)})" if degree.strip() else f"√{grouped(text)}"


def joined(terms: list[tuple[str, bool]]) -> str:
    """Joins terms, each with whether it is built of parts, such as a fraction or a power.

    A built term is kept apart from its neighbours, or else 1½ would read 11/2.
    """
    pieces, last, was_built = [], "", False
    for text, is_built in terms:
        if not text:
            continue
        touches = (last.isalnum() or last == ")") and (text[0].isalnum() or text[0] == "(")
        needs_space = was_built or (is_built and (last.isdigit() or text[0].isdigit()))
        pieces.append(f" {text}" if touches and needs_space else text)
        last, was_built = text[-1], is_built
    return "".join(pieces)


def equation_text(element: Element | None) -> str:
    if element is None:
        return ""
    children = (each for each in element.iterchildren("*") if not each.tag.endswith("Pr"))
    return joined([(_term(each), each.tag not in ("r", "t", "d")) for each in children])


def _term(element: Element) -> str:
    if element.tag == "t":
        text = element.text or ""
        return _STYLED_LETTER.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    if element.tag in ("del", "moveFrom") or is_on(element.find("rPr/vanish")):
        return ""
    if element.tag in _SERIES:
        item, between = _SERIES[element.tag]
        return between.join(map(equation_text, element.findall(item))).replace("&", "")
    if element.tag == "d":
        items = _setting(element, "sepChr", "|").join(map(equation_text, element.findall("e")))
        return _setting(element, "begChr", "(") + items + _setting(element, "endChr", ")")
    return _built(element)


def _built(element: Element) -> str:
    def part(name: str) -> str:
        return equation_text(element.find(name))

    scripts = script("_", part("sub")) + script("^", part("sup"))
    match element.tag:
        case "f":
            bar = "¦" if _setting(element, "type", "") == "noBar" else "/"
            return grouped(part("num")) + bar + grouped(part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return (part("e") if element.find("e/f") is None else grouped(part("e"))) + scripts
        case "sPre":
            return f"{scripts} {part('e')}"
        case "nary":
            return f"{_setting(element, 'chr', '∫')}{scripts} {part('e')}"
        case "limLow" | "limUpp":
            return part("e") + script("_" if element.tag == "limLow" else "^", part("lim"))
        case "rad":
            return root(part("e"), part("deg"))
        case "func":
            argument = part("e")
            return part("fName") + (argument if _BRACKETED.fullmatch(argument) else f"({argument})")
        case "acc" | "bar":
            mark = _setting(element, "chr", "\u0302" if element.tag == "acc" else "\u0305")
            return grouped(part("e")) + mark
        case "phant" if _setting(element, "show", "1") in ("0", "off", "false"):
            return ""
    return equation_text(element)


def _setting(element: Element, name: str, default: str) -> str:
    found = element.find(f"{element.tag}Pr/{name}")
    return default if found is None else found.get("val", "")
