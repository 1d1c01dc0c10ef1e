"""Finds the region of a page that holds its main text, and what kind of page it is."""

import re
from enum import Enum, auto

from lxml.html import HtmlElement

from doggedly.readers.html import clearing, extractors, furniture, threads
from doggedly.readers.html.cards import CARD
from doggedly.readers.html.survey import Survey
from doggedly.readers.html.tree import drop, letters, text_of, with_role, with_value

_GENERATOR = re.compile(
    r"docbook|docutils|sphinx|mkdocs|docusaurus|javadoc|doxygen|rustdoc|texinfo|makeinfo|asciidoc"
    r"|groff|mandoc|pandoc|mediawiki",
    re.I,
)
_STORY_TYPE = re.compile(r"(?:(?<!Tech)Article|BlogPosting)\b")
_THREAD_TYPE = re.compile(r"\b(?:DiscussionForumPosting|QAPage)\b")
_SHARED_AS_ARTICLE = (
    "//meta[@property='og:type'][@content='article'] | //@class[contains(., 'hentry')]"
)
# On larger pages the extractors are slow, and whatever is not main text is a small part.
_MOST_ELEMENTS = 20_000
_MOST_LETTERS = 500_000
_DEEPEST = 60
_MOST_ELEMENTS_FOR_NEWSPAPER = 5000
_SHORTEST_STORY = 1500
_SHORTEST_TEXT = 300


class Kind(Enum):
    MANUAL = auto()
    THREAD = auto()
    STORY = auto()
    PERHAPS_STORY = auto()  # many sites call every page an article
    OTHER = auto()


def declared_kind(page: HtmlElement) -> Kind:
    """What a page says that it is. Call it before the page is simplified."""
    generator = page.xpath("string(//meta[@name='generator' or @name='Generator']/@content)")
    if _GENERATOR.search(generator):
        return Kind.MANUAL
    data = " ".join(page.xpath("//script[@type='application/ld+json']/text() | //@itemtype"))
    if _THREAD_TYPE.search(data):
        return Kind.THREAD
    if page.xpath("descendant::meta[@property='article:published_time']"):
        return Kind.STORY
    if (main := marked_region(page)) is not None and _has_permalinks(main):
        return Kind.MANUAL
    if _STORY_TYPE.search(data):
        return Kind.STORY
    return Kind.PERHAPS_STORY if page.xpath(_SHARED_AS_ARTICLE) else Kind.OTHER


def marked_region(page: HtmlElement) -> HtmlElement | None:
    """The innermost element that the page itself marks as its content."""
    regions = [*page.iter("main"), *with_role(page, "main")]
    return regions[0] if len(regions) == 1 else max(reversed(regions), key=letters, default=None)


def main_region(page: HtmlElement, kind: Kind, title: str) -> HtmlElement:
    """Gives the element that holds the main text, having removed the furniture from it."""
    body, main = page.find("body"), marked_region(page)
    if kind is Kind.MANUAL or _is_large(page):
        return clearing.manual(body if main is None else main)
    for card in with_value(body, CARD, "linked") if kind is not Kind.OTHER else ():
        del card.attrib[CARD]
    drop(body, furniture.mistaken_for_text(body, is_story=kind is not Kind.OTHER))
    if kind is Kind.STORY:
        drop(body, furniture.teaser_cards(body))
    survey, main = _surveyed(page), marked_region(page)
    if not survey.found[body]:
        return clearing.unsurveyed(body if main is None else main, survey)
    core = _core(body, survey)
    is_disputed = main is not None and survey.found[main] <= survey.found[body] / 2
    if is_disputed and survey.letters[main] - survey.linked[main] < _SHORTEST_TEXT:
        if main is not None and main.find(".//h1") is not None and not survey.prose[body]:
            return clearing.unsurveyed(main, survey)
        main, is_disputed = None, False
    found = clearing.Findings(survey, core, _headline(core, title), main)
    posts = {} if kind is Kind.STORY else threads.signed_posts(body)
    if kind is Kind.THREAD or _is_discussion(kind, body, posts, survey):
        region = clearing.thread(found, posts, body)
    elif _is_story(kind, found, body) and not is_disputed:
        return clearing.story(found)
    else:
        region = clearing.page(found, body)
    threads.head_with_authors(posts, found.headline)
    return region


def _has_permalinks(main: HtmlElement) -> bool:
    """Whether headings link to themselves, as in documentation but not in news or shops."""
    headings = list(main.iter("h1", "h2", "h3"))
    link = "a[starts-with(@href, '#') and @href != '#']"
    linked = [each for each in headings if each.xpath(link)]
    return len(linked) > len(headings) / 2 and not threads.signed_posts(main)


def _is_large(page: HtmlElement) -> bool:
    is_deep = page.xpath(f"boolean({'/*' * _DEEPEST})")
    return is_deep or page.xpath("count(//*)") > _MOST_ELEMENTS or letters(page) > _MOST_LETTERS


def _surveyed(page: HtmlElement) -> Survey:
    """Marks what trafilatura finds. If that is little of the prose, newspaper4k is asked too."""
    body = page.find("body")
    survey = Survey(body)
    first = extractors.first_opinion(page)
    survey.mark_found(first)
    is_little = survey.found[body] < min(survey.prose[body] / 3, 2 * _SHORTEST_STORY)
    if is_little and page.xpath("count(//*)") < _MOST_ELEMENTS_FOR_NEWSPAPER:
        survey.mark_found(first + extractors.second_opinion(page))
    return survey


def _core(body: HtmlElement, survey: Survey) -> HtmlElement:
    """The element with the most of what was found, and the least else."""

    def worth(element: HtmlElement) -> float:
        return survey.echoed[element] - 0.2 * (survey.letters[element] - survey.echoed[element])

    holders = [each for each in body.iter() if survey.found[each] > survey.found[body] * 0.7]
    core = max(reversed(holders), key=worth)
    while core.tag in ("p", "tr", "tbody", "li", "dd", "dl", "pre"):
        core = core.getparent()
    return core


def _headline(core: HtmlElement, title: str) -> HtmlElement | None:
    """The heading in or before the core that the title repeats, or else the nearest `h1`."""
    large = "*[self::h1 or self::h2][normalize-space()]"
    near = core.xpath(f".//{large}")[:5] + core.xpath(f"preceding::{large}")[::-1]
    titles = [
        each for each in near if len(title) / 3 < len(text := text_of(each)) and text in title
    ]
    return next(iter(titles or [each for each in near if each.tag == "h1"]), None)


def _is_discussion(
    kind: Kind, body: HtmlElement, posts: dict[HtmlElement, str], survey: Survey
) -> bool:
    """Whether signed posts are what a page is for, and not remarks on a long text."""
    outermost = (each for each in posts if posts.keys().isdisjoint(each.iterancestors()))
    rest = survey.found[body] - sum(survey.found[each] for each in outermost)
    longest_question = _SHORTEST_STORY if kind is Kind.OTHER else 0
    return bool(posts) and rest < max(longest_question, survey.found[body] / 2)


def _is_story(kind: Kind, found: clearing.Findings, body: HtmlElement) -> bool:
    survey, core, headline, main = found
    if headline is None and main is not None:
        return False  # nothing shows where in the marked region the story starts
    is_running = survey.prose[core] > max(_SHORTEST_STORY, survey.letters[core] * 0.6)
    if kind is Kind.PERHAPS_STORY:
        return is_running or not furniture.holds_structure(body if main is None else main)
    return kind is Kind.STORY or (is_running and main is None)
