"""Works out the few styles that change what a page says, from its own `style` rules."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from lxml.html import HtmlElement

from doggedly.readers.html.tree import with_value

HIDING = {"removed", "invisible"}
# The names of the effects on each element that has any.
Styled = dict[HtmlElement, set[str]]

# Class names that mean the same in every framework, for pages whose style sheet is another file.
_USUAL = """
    .hidden, .d-none, .is-hidden, .invisible { display: none }
    .line-through, .strike, .strikethrough, .text-decoration-line-through,
    .old-price, .price-old, .was-price, .price-was { text-decoration: line-through }
    .sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text, .a-offscreen { clip: rect(0) }
"""
_SHOWN_AT_SOME_WIDTH = re.compile(
    r"(?::|\bd-\w\w+-)(?:block|flex|grid|inline|table|contents|visible)"
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_PIECE = re.compile(r"([^{}]*+)([{}]|\Z)")
_DECLARATION = re.compile(
    r"(?<![\w-])(display|visibility|text-(?:decoration|indent)|vertical-align|font-size|clip|left)"
    r"(?:-line|-path)?\s*:\s*([^;]*)",
    re.I,
)
# How filings and pasted text set a superscript.
_MOVED_UP = (r"(?<![\w-])top: ?-(?:0?\.)?[2-9]", "position: ?relative", "font-size")
_SIMPLE_SELECTOR = re.compile(r"[\w.#\s>-]+")
_NAME = re.compile(r"[.#]?[\w-]+")
_STEP = re.compile(r"([^\s>]+)\s*(>?)")
_CONDITION = re.compile(r"\[[^\[\]]*\]|:[\w-]+(?:\([^()]*\))?")
_NOT_ON_SCREEN = re.compile(r"@media\s+(?:only\s+)?(?:print|speech)[^,]*$|keyframes|@font|@page")
_ALWAYS = re.compile(r"@layer|@media\s+(?:only\s+)?(?:all|screen)\s*$")
_MOST_RULES_FOR_A_NAME = 30

# Whether each of "removed", "invisible", "tiny", "off screen", "struck" and "raised" is switched
# on or off, and whether that is `!important`.
_Effects = dict[str, tuple[bool, bool]]


class _Rule(NamedTuple):
    precedence: tuple[int, int, int, int]
    subject: frozenset[str]
    ancestors: tuple[tuple[frozenset[str], bool], ...]  # inmost first, and whether it is a parent
    effects: _Effects


def styled_elements(root: HtmlElement) -> Iterator[tuple[HtmlElement, set[str]]]:
    """Yields each element that a style affects, with the names of the effects."""
    sheet = _Sheet(root)
    candidates = with_value(root, "style") + with_value(root, "hidden")
    for attribute, sign in (("class", "."), ("id", "#")):
        keys = {key[1:] for key in sheet.keys if key[0] == sign}
        values = root.xpath(f"descendant::*/@{attribute}", smart_strings=False) if keys else []
        if not keys.isdisjoint(" ".join(values).split()):
            named = with_value(root, attribute)
            candidates += [each for each in named if keys.intersection(each.get(attribute).split())]
    if tags := [key for key in sheet.keys if key[0] not in ".#"]:
        candidates += root.iter(*tags)
    for element in dict.fromkeys(candidates):
        if effects := sheet.effects_on(element):
            yield element, effects


class _Sheet:
    """The rules whose selectors name only tags, classes, ids and ancestors."""

    def __init__(self, root: HtmlElement) -> None:
        self.keys: set[str] = set()  # of the rules that switch something on
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        self._shown_at_times: set[str] = set()
        self._names = cache(_selector_names)
        sheets = [
            f"@media {style.get('media') or 'all'} {{{style.text or ''}}}"
            for style in root.xpath("//style[not(ancestor::noscript | ancestor::template)]")
        ]
        for order, rule in enumerate(_rules("\n".join([_USUAL, *sheets]))):
            self._add(order, *rule)

    def _add(self, order: int, selector: str, effects: _Effects, is_conditional: bool) -> None:
        *outer, last = re.split(r"[\s>+~]+", _CONDITION.sub("", selector).strip())
        subject = _NAME.findall(last)
        if not subject or re.search("::|:before|:after", selector):
            return
        is_simple = _SIMPLE_SELECTOR.fullmatch(selector) and not is_conditional
        shows = any(not effects[name][0] for name in HIDING & effects.keys())
        if shows and (not is_simple or outer or len(subject) > 1):
            self._shown_at_times.update([name for name in subject if name[0] in ".#"])
        if is_simple and len(self._rules[subject[-1]]) < _MOST_RULES_FOR_A_NAME:
            steps = _STEP.findall(selector)[-2::-1]
            ancestors = tuple((frozenset(_NAME.findall(step)), bool(sign)) for step, sign in steps)
            weight = (selector.count("#"), selector.count("."), len(outer), order)
            self._rules[subject[-1]].append(_Rule(weight, frozenset(subject), ancestors, effects))
            if any(is_on for is_on, _ in effects.values()):
                self.keys.add(subject[-1])

    def effects_on(self, element: HtmlElement) -> set[str]:
        own = _selector_names(element)
        rules = [
            rule
            for name in own
            for rule in self._rules.get(name, ())
            if rule.subject <= own and self._is_under(element, rule)
        ]
        layers = [rule.effects for rule in sorted(rules, key=lambda rule: rule.precedence)]
        if own & self._shown_at_times or _SHOWN_AT_SOME_WIDTH.search(element.get("class", "")):
            # A tab, or a layout for another width of screen.
            layers = [{name: each[name] for name in each.keys() - HIDING} for each in layers]
        layers.append(_effects(element.get("style", "")))
        if element.get("hidden") not in (None, "until-found"):
            layers.append({"removed": (True, True)})
        final: _Effects = {}
        for layer in layers:
            for name, effect in layer.items():
                if effect[1] >= final.get(name, effect)[1]:
                    final[name] = effect
        return {name for name, (is_on, _) in final.items() if is_on}

    def _is_under(self, element: HtmlElement, rule: _Rule) -> bool:
        above = element.iterancestors()
        return all(
            any(wanted <= self._names(each) for each in islice(above, 1 if is_parent else None))
            for wanted, is_parent in rule.ancestors
        )


def _selector_names(element: HtmlElement) -> set[str]:
    classes = (f".{name}" for name in element.get("class", "").split())
    return {element.tag, f"#{element.get('id', '')}", *classes}


def _rules(css: str) -> Iterator[tuple[str, _Effects, bool]]:
    """Each selector that has an effect, and whether it applies only under some condition."""
    # For each open brace: what came before it, whether it is conditional, whether it is ignored.
    opened = [("", False, False)]
    for text, brace in (piece.groups() for piece in _PIECE.finditer(_COMMENT.sub("", css))):
        outer, is_conditional, is_ignored = opened[-1]
        if brace == "{":
            prelude = text.rpartition(";")[2].strip()
            is_nested = bool(outer) and not _ALWAYS.match(outer)
            is_ignored = is_ignored or bool(outer[:1] == "@" and _NOT_ON_SCREEN.search(outer[:99]))
            opened.append((prelude, is_conditional or is_nested, is_ignored))
        elif len(opened) > 1:
            opened.pop()
            if not is_ignored and outer[:1] != "@" and (effects := _effects(text)):
                yield from ((each.strip(), effects, is_conditional) for each in outer.split(","))


def _effects(declarations: str) -> _Effects:
    effects: _Effects = {}
    for name, declared in _DECLARATION.findall(declarations):
        value, important, _ = declared.lower().partition("!")
        if effect := _effect(name.lower(), value.strip()):
            effects[effect[0]] = (effect[1], bool(important))
    if all(re.search(each, declarations) for each in _MOVED_UP):
        effects["raised"] = (True, False)
    return effects


def _effect(name: str, value: str) -> tuple[str, bool] | None:
    match name:
        case "display":
            return "removed", value == "none"
        case "visibility":
            return "invisible", value in ("hidden", "collapse")
        case "text-decoration":
            return "struck", "line-through" in value
        case "vertical-align":
            return "raised", value == "super"
        case "font-size":
            return "tiny", bool(re.fullmatch(r"0[a-z%]*|(?:0?\.\d+|1)p[xt]", value))
    is_outside = re.match(r"-\d{4,}|-999|rect\(\s*[01](?:px)?[ ,)]+(?:[01]|$)|inset\(50%\)", value)
    return ("off screen", True) if is_outside else None
