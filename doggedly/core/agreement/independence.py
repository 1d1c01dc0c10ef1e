"""Which sources are copies of one another, and which have one publisher."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from itertools import chain, combinations
from typing import TYPE_CHECKING

from doggedly.core.evidence import Snapshot
from doggedly.core.papers import doi_in, plain_doi
from doggedly.core.text.passages import split_document
from doggedly.core.urls import canonical_url, host_of

if TYPE_CHECKING:
    from tldextract import TLDExtract

COPY_OVERLAP = 0.7
_CHARACTERS_COMPARED = 30_000


class SourceGroups:
    """Maps each source to the first of its copies (`original`) and of its publisher (`publisher`).

    Copies have one publisher, as have the pages of a site. A paper with a DOI is its own.
    """

    def __init__(self, sources: Mapping[int, Snapshot]) -> None:
        runs = {number: _runs_of_words(source) for number, source in sorted(sources.items())}
        holders = defaultdict(list)
        for number, found in runs.items():
            for run in found:
                holders[run].append(number)
        shared: Counter[tuple[int, int]] = Counter()
        for numbers, count in Counter(map(tuple, holders.values())).items():
            shared.update(dict.fromkeys(combinations(numbers, 2), count))
        self._overlap = {
            (a, b): n / min(len(runs[a]), len(runs[b])) for (a, b), n in shared.items()
        }
        works = {n: _doi(source) or canonical_url(source.url) for n, source in sources.items()}
        sites = {n: _doi(source) or _site(source.url) for n, source in sources.items()}
        self.original = _groups(
            sources, lambda a, b: works[a] == works[b] or self.overlap(a, b) > COPY_OVERLAP
        )
        self.publisher = _groups(
            sources, lambda a, b: sites[a] == sites[b] or self.original[a] == self.original[b]
        )

    def overlap(self, one: int, other: int) -> float:
        """The share of the shorter text's runs of three words that the longer has too."""
        return self._overlap.get((min(one, other), max(one, other)), 0)


def _runs_of_words(source: Snapshot) -> set[tuple[str, ...]]:
    split = split_document(source.document)
    early = bisect_left(split.spans, _CHARACTERS_COMPARED, key=lambda span: span.start)
    words = list(chain.from_iterable(split.terms[:early]))
    return set(zip(words, words[1:], words[2:], strict=False))


def _doi(source: Snapshot) -> str | None:
    return plain_doi(source.document.doi) or doi_in(source.url)


def _site(url: str) -> str:
    """Names the domain that one owner holds. A file is a site of its own."""
    host = host_of(url).removeprefix("www.")  # www.gov.uk is gov.uk, though that is an ending
    parts = _host_splitter()(host)
    if parts.suffix or parts.ipv4:
        return parts.top_domain_under_public_suffix or host
    # The list's own rule for an ending that it lacks, such as .internal: it is one label.
    return ".".join(host.split(".")[-2:]) or canonical_url(url)


@cache
def _host_splitter() -> "TLDExtract":
    """Uses the Public Suffix List that ships with tldextract: no download, no cache on disk."""
    from tldextract import TLDExtract  # slow to load, and a client seldom needs it

    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


def _groups(sources: Mapping[int, Snapshot], joined: Callable[[int, int], bool]) -> dict[int, int]:
    first = {number: number for number in sources}
    for one, other in combinations(sources, 2):
        if first[one] != first[other] and joined(one, other):
            kept, gone = sorted((first[one], first[other]))
            first = {number: kept if head == gone else head for number, head in first.items()}
    return first
