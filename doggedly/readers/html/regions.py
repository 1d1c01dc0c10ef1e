"""Finds the region of a page that holds its main text, and clears it of furniture."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto

from lxml.html import HtmlElement

from doggedly.readers.html import extractors, furniture, threads
from doggedly.readers.html.pictures import PICTURE
from doggedly.readers.html.survey import Survey
from doggedly.readers.html.tables import holds_data
from doggedly.readers.html.tree import (
    BLOCKS,
    HEADINGS,
    drop,
    is_beside_text,
    letters,
    link_share,
    names,
)

_GENERATOR = re.compile(
    r"docbook|docutils|sphinx|mkdocs|docusaurus|javadoc|doxygen|rustdoc|texinfo|makeinfo|asciidoc"
    r"|groff|mandoc|pandoc",
    re.I,
)
_STORY_TYPE = re.compile(r"(?:Article|BlogPosting)\b")
_THREAD_TYPE = re.compile(r"\b(?:DiscussionForumPosting|QAPage)\b")
# On larger pages the extractors are slow, and whatever is not main text is a small part.
_MOST_ELEMENTS = 20_000
_MOST_LETTERS = 500_000
_LONGEST_QUESTION = 1500


class Kind(Enum):
    MANUAL = auto()
    STORY = auto()
    THREAD = auto()
    OTHER = auto()


def declared_kind(page: HtmlElement) -> Kind:
    """What a page says that it is. Call it before the page is simplified."""
    main = marked_region(page)
    generator = page.xpath("string(//meta[@name='generator' or @name='Generator']/@content)")
    if _GENERATOR.search(generator) or (main is not None and _has_permalinks(main)):
        return Kind.MANUAL
    data = " ".join(page.xpath("//script[@type='application/ld+json']/text() | //@itemtype"))
    if _THREAD_TYPE.search(data):
        return Kind.THREAD
    is_story = page.xpath(
        "boolean(//meta[@property='og:type'][@content='article']"
        " | //meta[@property='article:published_time'] | //*[contains(@class, 'hentry')])"
    )
    return Kind.STORY if is_story or _STORY_TYPE.search(data) else Kind.OTHER


def marked_region(page: HtmlElement) -> HtmlElement | None:
    """The innermost element that the page itself marks as its content."""
    regions = page.xpath("//main | //@role[.='main']/..")
    return max(reversed(regions), key=letters, default=None)


def main_region(page: HtmlElement, kind: Kind) -> HtmlElement:
    """Gives the element that holds the main text, having removed the furniture from it."""
    body, main = page.find("body"), marked_region(page)
    is_large = page.xpath("count(//*)") > _MOST_ELEMENTS or letters(body) > _MOST_LETTERS
    if kind is Kind.MANUAL or is_large:
        return _whole(body if main is None else main)
    drop(body, furniture.story_clutter(body))
    survey = _surveyed(page)
    if not survey.found[body]:
        return _cleared(body if main is None else main, lambda each: _is_clutter(each, survey))
    core = _core(body, survey)
    posts = threads.signed_posts(body)
    is_question = kind is Kind.OTHER and survey.found[body] < _LONGEST_QUESTION
    is_posts = sum(survey.found[each] for each in posts) > survey.found[body] / 2
    if kind is Kind.THREAD or (posts and (is_question or (is_posts and kind is Kind.OTHER))):
        return _thread(body, core, posts, survey)
    return _article(body, main, core, kind, survey)


def _has_permalinks(main: HtmlElement) -> bool:
    """Whether headings link to themselves, as in documentation but not in news or shops."""
    headings = list(main.iter("h1", "h2", "h3"))
    linked = [
        each for each in headings if each.xpath("a[starts-with(@href, '#') and @href != '#']")
    ]
    return len(linked) > len(headings) / 2


def _whole(region: HtmlElement) -> HtmlElement:
    """Takes all but the navigation: extractors drop link-rich tables and some sections."""
    articles = region.findall(".//article")
    if len(articles) == 1 and letters(articles[0]) > letters(region) / 2:
        region = articles[0]
    marked = region.xpath(".//nav | .//*[self::div or self::ul or self::table][@class or @role]")
    drop(
        region,
        [
            *filter(furniture.is_navigation, marked),
            *region.xpath(".//footer[not(ancestor::blockquote)]"),
        ],
    )
    lists = region.xpath(".//ul[not(ancestor::ul | ancestor::td)][.//li[3] or .//ul][not(.//p)]")
    drop(region, [each for each in lists if link_share(each) > 0.95])  # tables of contents
    return region


def _surveyed(page: HtmlElement) -> Survey:
    """Marks what trafilatura finds. If that is little of the prose, newspaper4k is asked too."""
    body = page.find("body")
    survey = Survey(body)
    first = extractors.first_opinion(page)
    survey.mark_found(first)
    found = survey.found[body]
    if found < survey.prose[body] / 3 and found < _LONGEST_QUESTION:
        survey.mark_found(first + extractors.second_opinion(page))
    return survey


def _core(body: HtmlElement, survey: Survey) -> HtmlElement:
    """The element with the most of what was found, and the least else."""

    def worth(element: HtmlElement) -> float:
        return survey.echoed[element] - 0.2 * (survey.letters[element] - survey.echoed[element])

    holders = [each for each in body.iter() if survey.found[each] > survey.found[body] * 0.7]
    core = max(reversed(holders), key=worth)
    while core is not body and core.tag in ("p", "tr", "tbody", "li", "dd", "dl", "pre"):
        core = core.getparent()
    return core


def _around(first: HtmlElement, others: list[HtmlElement]) -> HtmlElement:
    """The smallest element that holds all of some elements."""
    line = [first, *first.iterancestors()]
    heights = {element: height for height, element in enumerate(line)}
    meeting = (
        next(heights[each] for each in (other, *other.iterancestors()) if each in heights)
        for other in others
    )
    return line[max(meeting, default=0)]


def _headline(body: HtmlElement, core: HtmlElement) -> list[HtmlElement]:
    """The `h1` that is nearest to the core, in it or before it."""
    own = core.xpath("(.//h1[normalize-space()])[1]")
    return list(own or core.xpath("preceding::h1[normalize-space()][1]"))


def _thread(
    body: HtmlElement, core: HtmlElement, posts: dict[HtmlElement, str], survey: Survey
) -> HtmlElement:
    replies = [*posts] or threads.comment_sections(body)
    region = _around(core, [*replies, *_headline(body, core)])
    needed = {outer for post in posts for outer in (post, *post.iterancestors())}
    _cleared(region, lambda each: each not in needed and _is_clutter(each, survey))
    threads.head_with_authors(posts)
    return region


def _article(
    body: HtmlElement, main: HtmlElement | None, core: HtmlElement, kind: Kind, survey: Survey
) -> HtmlElement:
    headline = _headline(body, core)
    is_in_main = main is not None and survey.found[main] > survey.found[body] / 2
    region = _around(core, [*headline, *([main] if is_in_main else [])])
    inside = set(core.iter())
    needed = {outer for each in (core, *headline) for outer in (each, *each.iterancestors())}
    comments = set(threads.comment_sections(body))
    is_story = kind is Kind.STORY or (survey.prose[core] > 1500 and not is_in_main)
    marked = set(main.iter()) if is_in_main and main is not None else inside

    def is_left_out(element: HtmlElement) -> bool:
        if element in needed:
            return False
        if element in comments and not survey.found[element] and is_story:
            return True
        if _is_clutter(element, survey):
            return True
        if survey.found[element] or furniture.holds_structure(element):
            return False
        if not is_story:
            return element not in marked and element not in inside and not survey.echoed[element]
        if element not in inside:
            return element.getparent() in needed
        return (
            not survey.echoed[element]
            and (
                element.tag in ("figure", "aside", "figcaption")
                or bool(
                    names(element) & {"caption", "credit", "gallery", "byline", "meta", "author"}
                )
            )
            and element.find(".//blockquote") is None
        )

    if is_story:
        drop(region, region.iter(PICTURE))
    return _cleared(region, is_left_out)


def _is_clutter(element: HtmlElement, survey: Survey) -> bool:
    if survey.found[element] > survey.letters[element] / 5:
        return False
    if furniture.is_furniture(element, survey):
        return survey.found[element] < 200
    return not survey.echoed[element] and furniture.is_link_list(element, survey)


def _cleared(region: HtmlElement, is_left_out: Callable[[HtmlElement], bool]) -> HtmlElement:
    def left_out(parent: HtmlElement) -> Iterator[HtmlElement]:
        for child in parent:
            is_loose = child.tag in BLOCKS or (parent.tag == "div" and not is_beside_text(child))
            if is_loose and is_left_out(child):
                yield child
            elif child.tag not in ("p", "pre", *HEADINGS) and not (
                child.tag == "table" and holds_data(child)
            ):
                yield from left_out(child)

    drop(region, left_out(region))
    return region
