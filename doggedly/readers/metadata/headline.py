"""A web page's title, and the elements around the heading that shows it."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from lxml.html import HtmlElement

from doggedly.core.text.decoding import clean_line
from doggedly.core.urls import host_of
from doggedly.readers.metadata.dates import LONGEST_DATELINE
from doggedly.readers.metadata.tags import LinkedData, Tags

_SEPARATOR = re.compile(r"( +(?:[-–—·•»«›>/~]|::) +| *[|｜] *)")
_NO_BYLINE = frozenset(
    {"aside", "blockquote", "code", "del", "figure", "nav", "pre", "s", "script", "style", "svg"}
)
_MOST_HEADINGS, _MOST_NEIGHBOURS, _MOST_NEARBY_TEXT = 30, 150, 700


def title_of(
    page: HtmlElement, url: str, tags: Tags, data: LinkedData
) -> tuple[str, HtmlElement | None]:
    """Finds the title and the headline. A heading is the title only if the metadata agrees."""
    labels = host_of(url).removeprefix("www.").split(".")
    names = ["", "".join(labels), *labels[:-1], tags.first("ogsitename"), *data.site_names()]
    sites = set(map(key, names))
    outside_pictures = (each for each in page.iter("title") if each.getparent().tag != "svg")
    in_tab = next(map(start_of, outside_pictures), "")
    stated = [*tags.each("citationtitle ogtitle"), data.text("headline"), in_tab]
    stated += tags.each("twittertitle dctitle")
    titles = list(filter(None, (_without_site(each, sites) for each in stated)))
    headings = [
        (text, each)
        for tag in ("h1", "h2", "h3")
        for each in islice(page.iter(tag), _MOST_HEADINGS)
        if key(text := start_of(each).strip("¶§🔗 ").removesuffix(" #")) not in sites
        and not _leads_home(each)
    ]
    if agreed := _agreed(headings, titles):
        return agreed
    main = [each for each in headings if each[1].tag == "h1"]
    text, headline = max(main, key=lambda each: _share(each[0], titles), default=("", None))
    if not titles:
        return text or in_tab, headline
    # Sites often word a headline anew for search engines. One that only adds to it holds a label.
    is_reworded = _share(text, titles) > 1 / 3 and key(titles[0]) not in key(text)
    return text if is_reworded else titles[0], headline


def _agreed(
    headings: list[tuple[str, HtmlElement]], titles: list[str]
) -> tuple[str, HtmlElement] | None:
    """Finds the heading that is a title, or a part of one between separators."""
    parts = set()
    for title in titles:
        pieces = list(map(key, re.split(f"{_SEPARATOR.pattern}|: ", title)[:16:2]))
        ends = range(1, len(pieces) + 1)
        parts |= {"".join(pieces[start:end]) for end in ends for start in range(end)}

    def doubt(heading: tuple[str, HtmlElement]) -> int:
        text, element = heading
        if element.tag == "h1" and len(text.split()) > 4:
            return 0
        # Of a page's and its site's name, the page's mostly comes first.
        return 1 if any(key(title).startswith(key(text)) for title in titles) else 2

    agreed = [each for each in headings if key(each[0]) in parts]
    best = min(agreed, key=doubt, default=None)
    is_label = (
        best and best[1].tag != "h1" and 3 * len(best[0]) < len(titles[0]) and doubt(best) > 1
    )
    return None if is_label else best


def _share(text: str, titles: list[str]) -> float:
    """The share of a heading's longer words that the titles have too."""
    ours, theirs = (set(re.findall(r"\w{4,}", each.lower())) for each in (text, " ".join(titles)))
    return len(ours & theirs) / max(len(ours), 1)


def _without_site(title: str, sites: set[str]) -> str:
    pieces = _SEPARATOR.split(title[:1000])
    while pieces and key(pieces[-1]) in sites:
        del pieces[-2:]
    while pieces and key(pieces[0]) in sites:
        del pieces[:2]
    return "".join(pieces)


def _leads_home(heading: HtmlElement) -> bool:
    links = chain(heading.iter("a"), heading.iterancestors("a"))
    return any(re.fullmatch(r"https?://[^/]+/?|/", each.get("href", "")) for each in links)


def around(headline: HtmlElement) -> Iterator[HtmlElement]:
    """Lists the elements where a byline may stand: up to the text, and just above the headline."""
    yield from _until_text(_after(headline))
    holder = headline
    for _ in range(3):
        for before in islice(holder.itersiblings(preceding=True), 3):
            # The site's own header may show today's date.
            if before.tag != "header" and len(start_of(before)) <= LONGEST_DATELINE:
                yield from _until_text(_within(before))
        holder = holder.getparent()
        if holder is None or holder.tag in ("article", "main", "body"):
            break


def _after(element: HtmlElement) -> Iterator[HtmlElement]:
    for holder in chain([element], element.iterancestors()):
        if holder.tag == "article":
            return
        for sibling in holder.itersiblings():
            yield from _within(sibling)


def _within(root: HtmlElement) -> Iterator[HtmlElement]:
    waiting = [iter([root])]
    while waiting:
        element = next(waiting[-1], None)
        if element is None:
            waiting.pop()
        elif isinstance(element.tag, str) and element.tag not in _NO_BYLINE:
            yield element
            waiting.append(iter(element))


def _until_text(elements: Iterator[HtmlElement]) -> Iterator[HtmlElement]:
    """Stops where the text, its first section, another article or the comments begin."""
    seen = 0
    for element in islice(elements, _MOST_NEIGHBOURS):
        # A long heading is the summary under a headline.
        is_section = element.tag in ("h1", "h2", "h3") and len(start_of(element).split()) < 7
        is_other = element.tag in ("article", "table") or is_comment(element)
        if is_section or is_other or seen > _MOST_NEARBY_TEXT:
            return
        seen += len((element.text or "").strip()) + len((element.tail or "").strip())
        yield element


def is_comment(element: HtmlElement) -> bool:
    """Whether the markup calls an element a reader's comment or review, or a list of them."""
    marks = " ".join(element.get(name, "") for name in ("itemtype", "itemprop", "id", "class"))
    is_block = element.tag in ("article", "div", "li", "ol", "section", "ul")
    return is_block and bool(
        re.search(r"(?i)(?:^|[\s/])(?:comments?|review)(?:-\d+)?(?!\S)", marks)
    )


def start_of(element: HtmlElement, line_break: str = " ") -> str:
    """Gives the start of an element's text, at a cost that does not grow with the element."""
    pieces: list[str] = []
    waiting: list[HtmlElement | str] = [element]
    while waiting and len(pieces) < 2 * _MOST_NEIGHBOURS:
        each = waiting.pop()
        if isinstance(each, str):
            pieces.append(each[:1000])
        elif isinstance(each.tag, str) and each.tag not in ("script", "style", "svg"):
            gap = " " if each.tag in ("div", "p", "li", "dd", "time") else ""
            waiting.append(line_break if each.tag == "br" else gap)
            for child in reversed(each[:_MOST_NEIGHBOURS]):
                waiting += [child.tail or "", child]
            waiting.append(gap + (each.text or ""))
    return clean_line("".join(pieces))


def key(text: str) -> str:
    """Leaves what two spellings of one title share."""
    return re.sub(r"[\W_]", "", text.casefold())
