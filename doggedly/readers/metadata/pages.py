"""What a web page says of itself, in its metadata and around its headline."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import chain, islice, takewhile

from lxml.html import HtmlElement

from doggedly.core.evidence import Document, Name
from doggedly.core.papers import plain_doi
from doggedly.readers.blocks import first_heading
from doggedly.readers.metadata import authors
from doggedly.readers.metadata.dates import LONGEST_DATELINE, dateline, stated_date
from doggedly.readers.metadata.headline import around, is_comment, start_of, title_of
from doggedly.readers.metadata.tags import LinkedData, Tags

_PUBLISHED = """citationpublicationdate citationdate citationonlinedate prismpublicationdate
    dcissued dcdateissued articlepublishedtime ogarticlepublishedtime
    ogpublishedtime datepublished"""
_DATED = """pubdate publishdate publisheddate publicationdate articlepublished parselypubdate
    sailthrudate dcdate dccreated dcdatecreated date citationyear"""
_VENUE = "citationjournaltitle citationconferencetitle citationinbooktitle prismpublicationname"
_DATE_IN_ADDRESS = re.compile(r"/((?:19|20)\d\d)([-/])([01]\d)\2([0-3]\d)(?=[/-]\D)")
_MARKED_DATE = re.compile(r"(?<!up)date|datum|publi[cs]|posted|byline|meta", re.I)
_MARKED_AUTHOR = re.compile(r"aut(?:h?or|eur)(?!i[tz])|byline", re.I)
_INLINE = frozenset({"a", "abbr", "b", "em", "font", "i", "small", "span", "strong", "time"})
_MOST_CANDIDATES = 100


def described(document: Document, page: HtmlElement, url: str) -> Document:
    """Adds the page's title, authors, date, venue and DOI to its text."""
    return completed(document, stated(page, url))


def completed(document: Document, record: Document) -> Document:
    """Adds a record from `stated` to a page's text."""
    known = {name: value for name, value in record if value}
    return document.model_copy(update={"title": first_heading(document.text)} | known)


def stated(page: HtmlElement, url: str) -> Document:
    """Reads the record of a page that still has its scripts and header, and does not change it."""
    tags, data = Tags(page), LinkedData(page)
    title, headline = title_of(page, url, tags, data)
    nearby = [] if headline is None else [*around(headline), *_times_of_article(headline)]
    identifiers = tags.each("citationdoi prismdoi dcidentifierdoi") + tags.every("dcidentifier")
    return Document(
        text="",
        title=tags.first("citationtitle") or title,
        published=_date(page, url, tags, data, nearby),
        venue=tags.first(_VENUE) or None,
        doi=next(filter(None, map(plain_doi, identifiers)), None),
        **authors.fields(_authors(tags, data, nearby)),
    )


def _times_of_article(headline: HtmlElement) -> Iterator[HtmlElement]:
    """Lists the times in the header and footer of the headline's article."""
    article = next(headline.iterancestors("article"), None)
    for time in () if article is None else islice(article.iter("time"), _MOST_CANDIDATES):
        holders = list(takewhile(lambda each: each is not article, time.iterancestors()))
        tags = {each.tag for each in holders}
        is_own = not (tags & {"article", "aside", "blockquote"} or any(map(is_comment, holders)))
        if is_own and (tags & {"header", "footer"} or "pubdate" in time.attrib):
            yield time


def _date(
    page: HtmlElement, url: str, tags: Tags, data: LinkedData, nearby: list[HtmlElement]
) -> str | None:
    language = page.get("lang", "")

    def first_of(*fields: str) -> str | None:
        return next(filter(None, (stated_date(each, language) for each in fields if each)), None)

    recorded = first_of(
        *tags.each(_PUBLISHED), data.text("datePublished"), *tags.each(_DATED), _microdata(page)
    )
    shown = next(filter(None, (_shown_date(element, language) for element in nearby)), None)
    # Metadata often counts in UTC, where it may be another day than the one that readers see.
    if recorded and shown and len(recorded) == len(shown) == len("2000-01-01"):
        apart = date.fromisoformat(recorded) - date.fromisoformat(shown)
        return shown if abs(apart.days) == 1 else recorded
    in_address = ("-".join(found.group(1, 3, 4)) for found in _DATE_IN_ADDRESS.finditer(url))
    return recorded or shown or first_of(data.text("dateCreated"), *in_address)


def _microdata(page: HtmlElement) -> str:
    """Gives the `datePublished` of the page's items, if they agree. Comments do not count."""
    marks = page.xpath("//@itemprop[contains(., 'datePublished')]")[:_MOST_CANDIDATES]
    values = {
        each.get("content") or each.get("datetime") or each.get("title") or start_of(each)
        for each in (mark.getparent() for mark in marks)
        if not any(map(is_comment, each.iterancestors()))
    }
    return values.pop() if len(values) == 1 else ""


def _shown_date(element: HtmlElement, language: str) -> str | None:
    """Reads an element as a dateline. A date inside a sentence is none."""
    own_text = "".join([element.text or "", *(each.tail or "" for each in element[:10])])
    if element.tag != "time" and not re.search(r"\d", own_text):
        return None
    holders = chain([element], element.iterancestors())
    block = next((each for each in holders if each.tag not in _INLINE), element)
    line, own = start_of(block, " | "), start_of(element, " | ")
    is_marked = element.tag == "time" or _is_marked(element, _MARKED_DATE)
    if is_marked and len(line) > LONGEST_DATELINE and not line.endswith("."):
        line = own
    if element.tag == "time" and (value := stated_date(element.get("datetime", ""), language)):
        line = line.replace(own, f" {value} ", 1).strip() if own else value
    return dateline(line, language, is_marked=is_marked)


def _authors(tags: Tags, data: LinkedData, nearby: list[HtmlElement]) -> list[str | Name]:
    """Takes the first source that names a person, since many name only the publisher."""
    cited = [authors.one_author(each) for each in tags.every("citationauthor")]
    if cited := cited + [Name(family=each) for each in tags.every("citationcollaboration")]:
        return cited

    def listed(names: str) -> list[str | Name]:
        return [name for value in tags.every(names) for name in authors.listed_authors(value)]

    creators = [
        authors.one_author(each) if isinstance(each, str) else each for each in listed("dccreator")
    ]
    sources = [listed("citationauthors"), list(data.authors()), creators]
    sources += map(listed, ("author", "articleauthor", "byl parselyauthor"))
    sources.append(next(filter(None, map(_byline, nearby)), []))
    stated = [each for each in sources if any(each)]
    return next(
        (each for each in stated if any(map(_is_person, each))), stated[0] if stated else []
    )


def _is_person(author: str | Name) -> bool:
    return bool(author.given) if isinstance(author, Name) else authors.is_person(author)


def _byline(element: HtmlElement) -> list[str | Name]:
    is_signed = (element.text or "").lstrip().startswith("By ")
    # An element with many parts also holds a job title or a date.
    if len(element) > 4 or not (is_signed or _is_marked(element, _MARKED_AUTHOR)):
        return []
    names = authors.listed_authors(start_of(element, " | "))
    return names if all(map(_is_person, names)) else []


def _is_marked(element: HtmlElement, pattern: re.Pattern[str]) -> bool:
    holders = islice(chain([element], element.iterancestors()), 2)
    marks = (each.get(name, "") for each in holders for name in ("class", "id", "itemprop", "rel"))
    return bool(pattern.search(" ".join(marks)))
