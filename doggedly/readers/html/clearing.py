"""Clears a main region of furniture. How much may go depends on the kind of page."""

from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from lxml.html import HtmlElement

from doggedly.readers.html import furniture, threads
from doggedly.readers.html.cards import CARD
from doggedly.readers.html.pictures import PICTURE
from doggedly.readers.html.survey import Survey
from doggedly.readers.html.tables import holds_data
from doggedly.readers.html.tree import (
    BLOCKS,
    HEADINGS,
    LABEL,
    drop,
    is_beside_text,
    is_inside,
    letters,
    link_share,
)

_FLOWING = ("p", "ul", "ol", "dl", "pre", "table", "blockquote", "details", "address", *HEADINGS)
_LONGEST_BOX_TITLE = 50
_UNCUT = ("p", "pre", "dt", "blockquote", LABEL, *HEADINGS)


class Findings(NamedTuple):
    """`core` holds what the extractors found, and `main` is what the page marks as its content."""

    survey: Survey
    core: HtmlElement
    headline: HtmlElement | None
    main: HtmlElement | None


def manual(region: HtmlElement) -> HtmlElement:
    """Takes all but the navigation: extractors drop link-rich tables and some sections."""
    articles = region.findall(".//article")
    if len(articles) == 1 and letters(articles[0]) > letters(region) / 2:
        region = articles[0]
    named = region.iter("nav", "div", "ul", "table")
    footers = [each for each in region.iter("footer") if not is_inside(each, "blockquote")]
    drop(region, [*filter(furniture.is_navigation, named), *footers])
    lists = region.xpath(".//ul[not(ancestor::ul | ancestor::td)][.//li[3] or .//ul][not(.//p)]")
    drop(region, filter(_is_table_of_contents, lists))
    return region


def thread(found: Findings, posts: dict[HtmlElement, str], body: HtmlElement) -> HtmlElement:
    """Takes the question and every reply."""
    parts = [found.core, found.headline, *(posts or threads.comment_sections(body))]
    needed = _with_ancestors(parts)
    return _cleared(
        _around(parts), lambda each: each not in needed and _is_clutter(each, found.survey)
    )


def page(found: Findings, body: HtmlElement) -> HtmlElement:
    """Takes all of the region that a page marks, or else the sections from its headline on."""
    survey, core, headline, main = found
    region = body if main is None else _around([core, headline, main])
    article = next(core.iterancestors("article"), core)
    needed = _with_ancestors([core, headline, main])
    inside = {*article.iter(), *([] if main is None else main.iter())}
    above = _before(region, core if headline is None else headline)
    near = (core.getparent(), _around([core, headline]))

    def is_further_text(element: HtmlElement) -> bool:
        if survey.found[element] or furniture.holds_structure(element):
            return True
        if main is not None:
            return False
        if element.getparent() is core.getparent() and survey.is_prose(element):
            return True
        if element in above or element.tag == "aside" or survey.link_share(element) > 0.2:
            return False
        is_section = element.tag in _FLOWING or next(element.iter(*HEADINGS), None) is not None
        return is_section or element.getparent() in near

    def is_left_out(element: HtmlElement) -> bool:
        if element in needed:
            return False
        is_text = element.tag in _FLOWING and element in inside
        is_listing = (main is None or element in inside) and _is_listing(element, survey, body)
        if (is_text or is_listing) and element not in above:  # kept however much of it is links
            return furniture.is_furniture(element, survey)
        is_outside = element not in inside and element.getparent() in needed
        return _is_clutter(element, survey) or (is_outside and not is_further_text(element))

    return _cleared(region, is_left_out)


def story(found: Findings) -> HtmlElement:
    """Takes running text with its headline and summary, but not what is set around it."""
    survey, core, headline, _ = found
    region = _around([core, headline, next(core.iterancestors("article"), None)])
    needed = _with_ancestors([core, headline])
    inside = set(core.iter())
    text = [each for each in core.iter() if each in survey.found_blocks]
    above = _before(region, headline) if headline is not None else set()
    early = _before(region, text[0])
    amid = _before(region, text[-1]) - early
    flows = {*text, *(each.getparent() for each in text)}
    comments = set(threads.comment_sections(region))
    kinds = {_kind(each) for each in needed}
    boxes = {each for flow in flows for each in flow} - early - needed - comments
    boxed = {each for box in boxes if furniture.is_informative(box, survey) for each in box.iter()}

    def is_left_out(element: HtmlElement) -> bool:
        if element in needed:
            return False
        if element in boxed:
            return furniture.is_furniture(element, survey)
        share = survey.found[element] / survey.found[core]
        if element.tag in _FLOWING and element.getparent() in flows and element not in above:
            return _is_clutter(element, survey)
        if _is_clutter(element, survey) or (element in comments and not share):
            return True
        if share > 0.2 or furniture.holds_structure(element):
            return False
        if furniture.is_beside_story(element, survey) or furniture.is_link_list(element, survey):
            return True
        if element in amid or element.getparent() in survey.found_blocks:
            return False
        if element in early:  # a summary, but no date or trail
            return not survey.prose[element] and (not share or element in above)
        if element not in inside and element.getparent() in needed:
            return not (survey.is_prose(element) and (share or _kind(element) in kinds))
        return not share and element.tag not in _FLOWING and survey.found[element.getparent()] > 0

    region = _cleared(region, is_left_out)
    drop(region, region.iter(PICTURE))
    return region


def unsurveyed(region: HtmlElement, survey: Survey) -> HtmlElement:
    """Takes all but the furniture from a page in which the extractors found nothing."""
    needed = _with_ancestors([region.find(".//h1")])

    def is_left_out(element: HtmlElement) -> bool:
        is_text = element.tag in _FLOWING and region.tag != "body"
        return (furniture.is_furniture if is_text else _is_clutter)(element, survey)

    return _cleared(region, lambda each: each not in needed and is_left_out(each))


def _is_table_of_contents(items: HtmlElement) -> bool:
    return link_share(items) > 0.95 and not items.xpath(".//a[not(starts-with(@href, '#'))]")


def _is_listing(element: HtmlElement, survey: Survey, body: HtmlElement) -> bool:
    """Whether an element is what a page of links is for, or one of its entries."""
    is_entry = element.tag == "a"
    is_large = survey.letters[element] > survey.found[body]
    return (is_entry or is_large) and element.find(".//p") is not None


def _is_clutter(element: HtmlElement, survey: Survey) -> bool:
    is_link_list = not survey.echoed[element] and furniture.is_link_list(element, survey)
    return is_link_list or furniture.is_furniture(element, survey)


def _cleared(region: HtmlElement, is_left_out: Callable[[HtmlElement], bool]) -> HtmlElement:
    """Drops the blocks that a test picks. A sentence, code, table or card is never cut into."""

    def left_out(parent: HtmlElement) -> Iterator[HtmlElement]:
        for child in parent:
            if child.get(CARD) is not None:
                continue
            is_block = child.tag in BLOCKS or (parent.tag != "li" and not is_beside_text(child))
            if is_block and child.tag != "br" and is_left_out(child):
                yield child
            elif child.tag not in _UNCUT and not (child.tag == "table" and holds_data(child)):
                yield from left_out(child)

    dropped = set(left_out(region))
    # Or else "See also" would head the text that resumes after its box.
    orphans = [
        each
        for each in region.iter(*HEADINGS[1:])
        if each.getnext() in dropped and letters(each) < _LONGEST_BOX_TITLE
        if all(rest in dropped for rest in each.itersiblings()) and not is_beside_text(each)
    ]
    drop(region, [*dropped, *orphans])
    return region


def _around(elements: Iterable[HtmlElement | None]) -> HtmlElement:
    """The smallest element that holds all of some elements."""
    first, *others = (each for each in elements if each is not None)
    line = [first, *first.iterancestors()]
    heights = {element: height for height, element in enumerate(line)}
    meetings = (
        next(heights[each] for each in (other, *other.iterancestors()) if each in heights)
        for other in others
    )
    return line[max(meetings, default=0)]


def _with_ancestors(elements: Iterable[HtmlElement | None]) -> set[HtmlElement]:
    present = (each for each in elements if each is not None)
    return {outer for each in present for outer in (each, *each.iterancestors())}


def _before(region: HtmlElement, limit: HtmlElement) -> set[HtmlElement]:
    """The elements that end before another starts."""
    started = takewhile(lambda each: each is not limit, region.iter())
    return set(started).difference(limit.iterancestors())


def _kind(element: HtmlElement) -> tuple[object, ...]:
    return element.getparent(), element.tag, element.get("class")
