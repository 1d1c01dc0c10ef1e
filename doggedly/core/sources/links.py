"""Which of the links and references in a run's sources are worth following next."""

import math
import posixpath
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import lru_cache
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from doggedly.core.evidence import Document, Link
from doggedly.core.goal import is_url
from doggedly.core.papers import doi_in
from doggedly.core.run.working_memory import Fact, WorkingMemory, aims_of, repeats
from doggedly.core.sources.addresses import addresses_in, without_addresses, work_at
from doggedly.core.sources.references import Reference, citations_in, references_in
from doggedly.core.text.terms import terms
from doggedly.core.urls import covers, is_web_url
from doggedly.core.value import Value

# How much a wanted word counts when it is in the address, or in the sentence around the link.
IN_ADDRESS, IN_SENTENCE = 0.7, 0.5
# Relevance runs from 0 to 1. Up to this much is added for the facts that lean on a link.
LEANED_ON = 1.0
# Any link in a source that gave facts is better than an empty place in the list.
IN_USEFUL_SOURCE = 0.01
# What each further pointer from one source keeps of its score, so that others get a turn.
SAME_SOURCE = 0.93

_SENTENCE_REACH, _LABEL_REACH = 250, 90
_TERMS_OF_A_BARE_LABEL = 2
_SHORTEST_TITLE = 20
_SENTENCE_END = re.compile(r"[.!?]\s(?=[A-Z])|[。！？\n]")
_NOT_A_DOCUMENT = re.compile(
    r"\.(?:avif|bmp|gif|ico|jpe?g|png|svg|tiff?|webp|avi|mkv|mov|mp[34]|ogg|wav|webm|css|js"
    r"|7z|bz2|gz|rar|tar|tgz|xz|zip|apk|deb|dmg|exe|iso|jar|msi|rpm|whl)$",
    re.IGNORECASE,
)


class Pointer(Value):
    """A link or a reference in the source of that number. With no `url`, search for `text`."""

    url: str
    text: str
    source: int


class _Mention(NamedTuple):
    """A place that links to a work or cites it. A mark that cites four gives each a half."""

    offset: int
    share: float = 1


class _Candidate(NamedTuple):
    """`words` has how much each term says of it. `shown` is a link's text, if no other has it."""

    url: str
    text: str
    work: str
    words: Mapping[str, float]
    mentions: Sequence[_Mention]
    shown: str = ""
    title: tuple[str, ...] = ()


class _Scored(NamedTuple):
    score: float
    source: int
    candidate: _Candidate


def links_worth_following(
    memory: WorkingMemory, limit: int, private: Set[int] = frozenset()
) -> list[Pointer]:
    """Lists the best first: those that facts lean on, and then those near what is asked.

    `private` has the numbers of the sources whose text may not leave the run.
    """
    found = {number: _candidates(s.document) for number, s in sorted(memory.sources.items())}
    wanted = _wanted(memory, [candidate for each in found.values() for candidate in each])
    scored: list[_Scored] = []
    for number, candidates in found.items():
        facts = [fact for fact in memory.facts if fact.source == number]
        own = (_Scored(_score(each, facts, wanted), number, each) for each in candidates)
        promising = sorted((each for each in own if each.score), key=lambda each: -each.score)
        kept = islice(_new_and_allowed(promising, memory, private), limit)
        scored += (
            each._replace(score=each.score * SAME_SOURCE**turn) for turn, each in enumerate(kept)
        )
    best: dict[str, Pointer] = {}
    for _, number, candidate in sorted(scored, key=lambda each: -each.score):
        pointer = Pointer(url=candidate.url, text=candidate.text, source=number)
        best.setdefault(candidate.work, pointer)
    return list(best.values())[:limit]


def _score(
    candidate: _Candidate, facts: Sequence[Fact], wanted: Sequence[Mapping[str, float]]
) -> float:
    words = candidate.words
    matches = (sum(w * words[term] for term, w in aim.items() if term in words) for aim in wanted)
    support = sum(fact.confidence * _leaning(fact, candidate) for fact in facts)
    return max(matches) + LEANED_ON * min(support, 1) + (IN_USEFUL_SOURCE if facts else 0)


def _leaning(fact: Fact, candidate: _Candidate) -> float:
    """How far a fact rests on it. A mark may come just after the quote's full stop."""
    if shares := [m.share for m in candidate.mentions if fact.start <= m.offset <= fact.end + 1]:
        return max(shares)
    return 0.5 if candidate.shown and _find(fact.quote, candidate.shown) >= 0 else 0


def _wanted(memory: WorkingMemory, candidates: Sequence[_Candidate]) -> list[dict[str, float]]:
    """For each thing asked, the shares of its terms. One that few links have counts for more."""
    brief = memory.brief
    asked = [
        *aims_of(memory.spec, brief),
        *(each.text for each in brief.plan if each.state == "open"),
        *(lead.text for lead in brief.leads if not lead.found),
    ]
    wanted = [dict.fromkeys(terms(without_addresses(text))) for text in asked]
    every = set().union(*wanted)
    spread = Counter(term for each in candidates for term in every.intersection(each.words))
    rarity = {term: math.log(1 + (len(candidates) + 10) / (2 + spread[term])) for term in every}
    totals = [sum(rarity[term] for term in words) for words in wanted]
    return [
        {term: rarity[term] / total for term in words}
        for words, total in zip(wanted, totals, strict=True)
    ]


def _new_and_allowed(
    scored: Sequence[_Scored], memory: WorkingMemory, private: Set[int]
) -> Iterator[_Scored]:
    scope = memory.spec.goal.scope(memory.brief.banned)
    read = memory.sources.values()
    tried = {work_at(entry.target) for entry in memory.actions if entry.activity == "fetch"}
    tried |= {work_at(source.url) for source in read}
    tried |= {source.document.doi.lower() for source in read if source.document.doi}
    titles = {tuple(terms(source.document.title)) for source in read}
    for each in scored:
        url, text, work = each.candidate[:3]
        if work in tried or (each.candidate.title and each.candidate.title in titles):
            continue
        if not _may_follow(url, each.source, memory, private) or (url and scope.objection(url)):
            continue
        if url or not repeats(text, memory.queries):
            tried.add(work)
            yield each


def _may_follow(url: str, source: int, memory: WorkingMemory, private: Set[int]) -> bool:
    """An address or a query tells a server what the source said. Opening a file tells nobody."""
    spec, origin = memory.spec, memory.sources[source].url
    is_file = origin.startswith("file:")
    if url.startswith("file:"):
        return is_file and _is_among_files(url, origin, spec.goal.sources)
    # A run that was given its sources and no search reads nothing else.
    on_the_web = bool(spec.backends or spec.optional_backends)
    return on_the_web and (spec.goal.share_private or not (is_file or source in private))


def _is_among_files(url: str, origin: str, sources: Sequence[str]) -> bool:
    paths = (PurePath(posixpath.normpath(source)) for source in sources if not is_url(source))
    roots = [path.as_uri() for path in paths if path.is_absolute()]
    # Files that came by a redirect or through a symbolic link lie under none of them.
    if not any(covers(root, origin) for root in roots):
        roots.append(posixpath.dirname(origin))
    return any(covers(root, url) for root in roots)


# As for `split_document`: room for a deep run's pages.
@lru_cache(maxsize=96)
def _candidates(document: Document) -> list[_Candidate]:
    text = document.text
    references = references_in(text)
    cited: dict[int, list[_Mention]] = defaultdict(list)
    for citation in citations_in(text, references):
        for entry in citation.entries:
            cited[entry].append(_Mention(citation.offset, len(citation.entries) ** -0.5))
    links = dict(_located(document))
    by_offset = sorted(links, key=links.__getitem__)
    offsets = sorted(links.values())
    candidates = []
    for entry, reference in enumerate(references):
        own = by_offset[bisect_left(offsets, reference.start) : bisect_left(offsets, reference.end)]
        url, title = _address_of(reference, text, own), tuple(terms(reference.title))
        if url or (reference.year and len(title) > 1):
            work = work_at(url) if url else " ".join(title)
            words = _words(reference.query, url, text, cited[entry])
            label = reference.query or url
            candidates.append(_Candidate(url, label, work, words, cited[entry], title=title))
            # Its other links lead to its journal, its authors or a search for it.
            for link in own:
                links.pop(link, None)
    labels = Counter(link.text for link in links)
    for link, offset in links.items():
        if _is_document(link.url):
            mentions = [_Mention(offset)] if offset >= 0 else []
            shown = link.text if labels[link.text] == 1 and terms(link.text) else ""
            words = _words(link.text, link.url, text, mentions)
            label, work = _label(link, text, offset), work_at(link.url)
            candidates.append(_Candidate(link.url, label, work, words, mentions, shown))
    return candidates


def _label(link: Link, text: str, offset: int) -> str:
    """ "Section 17.4" and "he said" tell where they lead only with the words around them."""
    if offset < 0 or len(terms(link.text)) > _TERMS_OF_A_BARE_LABEL:
        return link.text
    around = _sentence_at(text, offset, _LABEL_REACH).strip("-|# ")
    return (
        f"{link.text}, in “{around}”" if len(terms(around)) > len(terms(link.text)) else link.text
    )


def _located(document: Document) -> Iterator[tuple[Link, int]]:
    """Finds each link's text, or gives -1. Links are listed in the order of the text."""
    text, cursor = document.text, 0
    for link in document.links:
        offset = _find(text, link.text, cursor)
        if offset < 0:
            offset = _find(text, link.text)
        if offset >= 0:
            cursor = offset + len(link.text)
        yield link, offset


def _find(text: str, phrase: str, start: int = 0) -> int:
    """Like `str.find`, but not inside a longer word."""
    while (start := text.find(phrase, start)) >= 0:
        end = start + len(phrase)
        edges = (text[max(start - 1, 0) : start + 1], text[end - 1 : end + 1])
        if not any(len(edge) == 2 and edge.isascii() and edge.isalnum() for edge in edges):
            break
        start += 1
    return start


def _address_of(reference: Reference, text: str, links: Sequence[Link]) -> str:
    """A DOI or an arXiv id is best. Of the other links only the title's leads to the work."""
    written = [each.url for each in addresses_in(text[reference.start : reference.end])]
    # A PDF breaks a long address across lines, and its link has the whole of it.
    linked = [link.url for link in links]
    written = [next((url for url in linked if url.startswith(each)), each) for each in written]
    titled = [
        link.url
        for link in links
        if (shown := link.text.strip('"“”. ')) == reference.title
        or (len(shown) >= _SHORTEST_TITLE and shown[:_SHORTEST_TITLE] in reference.title)
    ]
    addresses = [*filter(doi_in, [*linked, *written]), *titled, *written]
    return next(filter(_is_document, addresses), "")


def _is_document(url: str) -> bool:
    is_readable = is_web_url(url) or (url.startswith("file:") and not url.endswith("/"))
    return is_readable and not _NOT_A_DOCUMENT.search(urlsplit(url).path)


def _words(label: str, url: str, text: str, mentions: Sequence[_Mention]) -> dict[str, float]:
    words: dict[str, float] = {}
    for mention in sorted(mentions, key=lambda mention: mention.share)[-3:]:
        around = _sentence_at(text, mention.offset)
        words |= dict.fromkeys(terms(around), IN_SENTENCE * mention.share)
    path = unquote(urlsplit(url).path)
    # The folders above a file are the same for all of its neighbours.
    name = PurePath(path).stem if url.startswith("file:") else path
    return words | dict.fromkeys(terms(name), IN_ADDRESS) | dict.fromkeys(terms(label), 1)


def _sentence_at(text: str, offset: int, reach: int = _SENTENCE_REACH) -> str:
    """Gives the whole words of a sentence that lie within reach of an offset."""
    start, end = max(offset - reach, 0), offset + reach
    *earlier, before = _SENTENCE_END.split(text[start:offset])
    after, *later = _SENTENCE_END.split(text[offset:end], maxsplit=1)
    if start and not earlier:
        before = before.split(" ", 1)[-1]
    if end < len(text) and not later:
        after = after.rsplit(" ", 1)[0]
    return before + after
