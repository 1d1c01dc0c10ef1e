"""Finds rows of cards with prices, and heads each with the name of what it sells."""

import re
from collections import Counter
from itertools import islice

from lxml.html import HtmlElement

from doggedly.readers.html.tree import (
    BLOCKS,
    HEADINGS,
    LABEL,
    SCOPE,
    is_beside_text,
    is_inside,
    letters,
    text_of,
)

# Marks a card, which is kept whole. Beside a story, a "linked" one is an advert.
CARD = "data-priced-card"
AMOUNT = r"[$€£¥₹]\s?\d[\d.,]*|(?<![\d.,])\d[\d.,]*+\s?[$€£¥₹]"

_PRICE = re.compile(rf"(?:{AMOUNT})\s?(?:(?:/|per |a )\s?[\w/ ]{{1,20}})?")
_OFFER = re.compile(rf"{AMOUNT}|\b(?:Free|Custom|Contact)\b")
_NAME = re.compile(r"[^\W\d][\w +&-]{0,29}")
_BADGE = re.compile(r"(?:most )?popular|recommended|best \w+|new|save .*", re.I)
_LONGEST_CARD = 1500


def mark_cards(root: HtmlElement) -> None:
    whole = root.text_content()
    signs = " or ".join(f"contains(., '{sign}')" for sign in "$€£¥₹" if sign in whole)
    if not signs:
        return
    for heading in list(root.iter(*HEADINGS)):
        if _PRICE.fullmatch(text_of(heading)):  # set large, but it is what the card says
            heading.tag = "p"
    prices = root.xpath(f"//text()[{signs}][string-length(normalize-space()) < 40]")
    holders = dict.fromkeys(
        outer for price in prices for outer in islice(price.getparent().iterancestors(), 6)
    )
    rows = Counter(each.getparent() for each in holders if each.tag in BLOCKS)
    for row, count in rows.items():
        if count > 1 and row.tag not in ("tr", "tbody", "table") and not is_inside(row, "pre"):
            _mark_row(row)


def _mark_row(row: HtmlElement) -> None:
    cards = (each for each in row if each.tag in ("div", "li", "article", "section"))
    named = {card: name for card in cards if (name := _name_of(card)) is not None}
    if len(named) > 1:
        for card, name in named.items():
            card.set(CARD, "linked" if _is_linked(name) else "")
            if name.tag in HEADINGS:
                card.set(SCOPE, "")
            else:
                name.tag = LABEL
                card.set(SCOPE, "nested")
            if not is_beside_text(name):  # a badge or the price may be set above it
                card.insert(0, name)
                name.tail, card.text = card.text, None


def _is_linked(name: HtmlElement) -> bool:
    return name.tag == "a" or name.find(".//a[@href]") is not None or is_inside(name, "a")


def _name_of(card: HtmlElement) -> HtmlElement | None:
    """A card's heading, or else its first words."""
    if letters(card) > _LONGEST_CARD or not _OFFER.search(" ".join(card.itertext())):
        return None
    if (heading := next(card.iter(LABEL, *HEADINGS), None)) is not None:
        return None if heading.tag in ("h1", LABEL) else heading
    for element in card.iterdescendants():
        if (text := (element.text or "").strip()) and not _BADGE.fullmatch(text):
            is_alone = len(element) == 0 and not is_beside_text(element)
            return (
                element if is_alone and not _is_linked(element) and _NAME.fullmatch(text) else None
            )
    return None
