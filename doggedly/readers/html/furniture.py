"""Tells what sits in a page's main region without being part of its text."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from doggedly.readers.html.cards import AMOUNT, CARD
from doggedly.readers.html.pictures import PICTURE
from doggedly.readers.html.survey import Survey
from doggedly.readers.html.tables import holds_data
from doggedly.readers.html.tree import HEADINGS, LABEL, link_share, names, text_of

_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "menu", "menubar", "toolbar"}
_NAVIGATION = re.compile(r"nav(?!y|al|aj)\w*|\w*nav|\w*crumbs?|toc|toctree|pager|pagination|menu")
# Words in class names that mean the same on most sites.
_CLUTTER_NAMES = frozenset(
    """
    ad ads advert advertisement advertising sponsor sponsored promo newsletter subscribe signup
    share sharing social related trending cookie cookies consent modal popup footer sidebar tags bio
    login
    """.split()  # noqa: SIM905
)
_NOTE_NAMES = {"admonition", "callout", "footnote", "footnotes", "note", "notes", "sidenote"}
_BESIDE_STORY = {"author", "autor", "byline", "caption", "credit", "gallery", "meta", "metadata"}
_MISTAKEN_FOR_TEXT = re.compile(
    r"crumb|author-?(bio|box|info|description)|(?<![a-z])(promo|newsletter|subscribe)(?![a-z])",
    re.I,
)
_NUMBERED = re.compile(r"[^\W\d]+\.? \d+[.:]")  # as in "Figure 2."
_STATEMENT = re.compile(rf"\d ?%| = |{AMOUNT}")
_CREDIT = re.compile(r"©|\b(?:[PpFf]h?oto\w*|Image|Credit|Getty|Reuters|AFP|AP)\b|\w/\w|\)$")
_INVITATION = re.compile(
    r"(^\W*|[.!?] )(Click here|Follow .{1,30} on |(Subscribe|Sign up) (now|here|today"
    r"|(to|for) (our|.{1,40}newsletter)))"
)
_LEAD_IN = re.compile(r"\W*+(\w++\W+){0,3}\w++\s*[:>»|]\W*|\W*")
_AWAY = "a[@href and not(contains(@href, '#'))]"
_LISTED_SENTENCE = ".//li[not(.//a)][contains(., ' ')][contains(., '.')]"  # as in a changelog
_MOSTLY_LINKS = 0.6
_LONGEST_FURNITURE = 400
_LONGEST_POINTER = 200
_FEWEST_HEADLINE_WORDS = 4


def is_navigation(element: HtmlElement) -> bool:
    """Whether an element says that it is a menu, a trail or a table of contents, and looks it."""
    if element.tag == "nav" or element.get("role") in _ROLES:
        return element.find(".//h1") is None or link_share(element) > _MOSTLY_LINKS
    if element.tag not in ("div", "ul", "ol", "table", "dl", "p") or element.get("role") == "note":
        return False
    if not any(_NAVIGATION.fullmatch(name) for name in names(element)):
        return False
    is_short = len(text_of(element)) < _LONGEST_FURNITURE
    has_text = element.xpath("boolean(.//h1 | .//pre | .//p/text()[contains(., '.')])")
    return link_share(element) > (0 if is_short and not has_text else _MOSTLY_LINKS)


def is_furniture(element: HtmlElement, survey: Survey) -> bool:
    """Whether an element shows signs of being clutter, and no extractor speaks for it."""
    if _is_page_frame(element, survey):
        return True
    found = survey.found[element]
    is_vouched = found > min(survey.letters[element] / 5, _LONGEST_POINTER)
    if is_vouched and survey.link_share(element) < _MOSTLY_LINKS:
        return False
    if names(element) & _NOTE_NAMES:
        return False
    if element.tag == "footer":
        return element.getparent().tag != "blockquote" and not holds_structure(element)
    if names(element) & _CLUTTER_NAMES and not _is_named_for_topic(element):
        return not holds_structure(element) and not _is_quotation(element, survey)
    if element.tag == "form":
        is_priced = re.search(AMOUNT, text_of(element))
        return not (survey.prose[element] or is_priced or holds_structure(element))
    return is_navigation(element)


def is_link_list(element: HtmlElement, survey: Survey) -> bool:
    if element.tag in (*HEADINGS, LABEL, "li", "dt", "dd", "pre", "p"):
        return False
    is_linked = survey.link_share(element) > _MOSTLY_LINKS and not survey.prose[element]
    return is_linked and not holds_structure(element)


def is_beside_story(element: HtmlElement, survey: Survey) -> bool:
    """Whether an element is a photograph with its credit, a byline or the like."""
    if element.find(".//blockquote") is not None:
        return False
    is_short = survey.letters[element] < _LONGEST_FURNITURE and not survey.found[element]
    is_photograph = is_short and next(element.iter("img", PICTURE), None) is not None
    if element.tag in ("figure", "figcaption"):
        text = text_of(element)
        is_credited = _CREDIT.search(text) or element.xpath(".//@class[contains(., 'redit')]")
        return bool(is_credited) and not _NUMBERED.match(text)
    if is_photograph and element.tag == "div" and element.find(".//figure") is None:
        return not _NUMBERED.match(text_of(element)) and survey.prose[element] < 250
    if element.tag == "aside":
        return not names(element) & _NOTE_NAMES
    return bool(names(element) & _BESIDE_STORY)


def is_informative(box: HtmlElement, survey: Survey) -> bool:
    """Whether a box in a story states something, as a recipe, key facts or a formula do."""
    if box.tag not in ("div", "section", "article", "aside", "figure"):
        return False
    if survey.link_share(box) > _MOSTLY_LINKS or names(box) & _BESIDE_STORY:
        return False
    text = text_of(box)
    if box.tag == "figure":
        return bool(_NUMBERED.match(text))
    if not survey.linked[box] and (names(box) & _NOTE_NAMES or _STATEMENT.search(text)):
        return True
    is_headed = box.xpath("(.//* | preceding-sibling::*[1])[self::h2 or self::h3 or self::h4]")
    if next(box.iter("a", "img", "input", PICTURE), None) is not None:
        text = "".join(box.xpath(".//li/text() | .//li/span/text()"))
    return bool(is_headed) and any(map(str.isdigit, text))


def holds_structure(element: HtmlElement) -> bool:
    """Whether an element holds code, a table of data, a priced card or a question's answer."""
    for each in element.iter("pre", "table", LABEL):
        if each.tag == "table":
            is_structure = holds_data(each) and link_share(each) < _MOSTLY_LINKS
        else:
            is_structure = each.tag == "pre" or link_share(each.getparent()) < 0.3
        if is_structure:
            return True
    return bool(element.xpath(f"boolean(descendant-or-self::*/@{CARD})"))


def mistaken_for_text(body: HtmlElement, *, is_story: bool) -> Iterator[HtmlElement]:
    """Finds what extractors take for part of a story: teasers, author boxes, "Read also"."""
    if body.xpath("boolean(.//article//h1)"):
        yield from filter(_has_linked_headline, body.xpath(".//article[not(.//h1 | .//article)]"))
    for name in body.xpath("descendant::*/@class"):
        if _MISTAKEN_FOR_TEXT.search(name):
            text = text_of(name.getparent())
            if len(text) <= _LONGEST_FURNITURE and not re.search(AMOUNT, text):
                yield name.getparent()
    # Links with nothing between them, inside a sentence: a card shown on hovering, or tags.
    runs = body.xpath(".//span[a[3]][ancestor::p]")
    yield from (each for each in runs if link_share(each) > 0.98 and not each.xpath(".//sup"))
    free = "not(ancestor::table | ancestor::li | ancestor::dd | ancestor::blockquote[p[2]])"
    placed = free if is_story else f"{free} and ancestor::article"
    yield from filter(_points_away, body.xpath(f".//p[.//a/@href][{placed}]"))


def teaser_cards(body: HtmlElement) -> list[HtmlElement]:
    """Finds rows of short cards, each with a picture or a heading that leads to another page."""
    leads = body.xpath(f".//{_AWAY}[parent::h2 | parent::h3 | parent::h4 | h2 | h3 | h4]")
    leads += body.xpath(f".//{_AWAY}[img | {PICTURE}]")
    holders = {outer for lead in leads for outer in islice(lead.iterancestors(), 3)}
    cards = {
        card: (card.getparent(), card.tag)
        for card in holders
        if card.tag in ("div", "li", "article")
        and len(text_of(card)) < _LONGEST_FURNITURE
        and link_share(card) > 0.15
        and not card.xpath(_LISTED_SENTENCE)
    }
    rows = Counter(cards.values())
    return [card for card, row in cards.items() if rows[row] > 2]


def _is_page_frame(element: HtmlElement, survey: Survey) -> bool:
    """Whether an element is a site's own head or foot, which extractors keep on a short page."""
    body = element.getparent()
    if body.tag != "body" or survey.prose[element] or element.tag == "table":
        return False
    is_outermost = element.getprevious() is None or element.getnext() is None
    has_heading = next(element.iter(LABEL, *HEADINGS), None) is not None
    is_linked = element.tag not in ("p", "ul", "ol") and survey.link_share(element) > 0.5
    is_small = survey.letters[element] < min(_LONGEST_FURNITURE, survey.letters[body])
    return is_outermost and is_linked and is_small and not has_heading


def _is_named_for_topic(element: HtmlElement) -> bool:
    """Whether an element is plain text, and named after the heading over it, such as "Cookies"."""
    heading = next(element.iter(*HEADINGS), element.getprevious())
    if heading is None or heading.tag not in HEADINGS:
        return False
    if heading is element:
        return not names(element).difference(re.findall("[a-z]+", text_of(heading).lower()))
    is_plain = next(element.iter("a", "form", "input", "img", PICTURE), None) is None
    named = names(element) & _CLUTTER_NAMES
    return is_plain and any(name in text_of(heading).lower() for name in named)


def _is_quotation(element: HtmlElement, survey: Survey) -> bool:
    """Whether an element only wraps a quoted post."""
    quotation = element.find(".//blockquote")
    return quotation is not None and survey.letters[quotation] > 0.8 * survey.letters[element]


def _has_linked_headline(article: HtmlElement) -> bool:
    headline = "(.//h2 | .//h3 | .//h4)[1]"
    is_linked = article.xpath(f"{headline}[.//{_AWAY} or ancestor::{_AWAY}]")
    return bool(is_linked) and not article.xpath(_LISTED_SENTENCE)


def _points_away(block: HtmlElement) -> bool:
    text = text_of(block)
    if len(text) > _LONGEST_POINTER:
        return False
    unlinked = "".join(block.xpath(".//text()[not(ancestor::a)]"))
    linked = " ".join(map(text_of, block.iter("a")))
    is_headline = len(linked.split()) >= _FEWEST_HEADLINE_WORDS and _LEAD_IN.fullmatch(unlinked)
    return bool(is_headline or (_INVITATION.search(text) and not re.search(r"\d", unlinked)))
