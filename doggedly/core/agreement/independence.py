"""Which sources are copies of one another, and which speak with one voice."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from itertools import chain, combinations

from doggedly.core.evidence import Snapshot
from doggedly.core.papers import doi_in, plain_doi
from doggedly.core.text.passages import split_document
from doggedly.core.urls import canonical_url, host_of

COPY_OVERLAP = 0.7
_CHARACTERS_COMPARED = 30_000
# Under a country's ending, as in example.co.uk, these are no site's own name.
_SHARED_LEVELS = frozenset({"ac", "co", "com", "edu", "go", "gov", "ne", "net", "or", "org"})


class SourceGroups:
    """`original` and `voice` lead from each source to the first of its copies, and of its voice.

    Copies have one voice, and so have the pages of a site. Papers do not speak for their archive.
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
    page = split_document(source.document)
    early = bisect_left(page.spans, _CHARACTERS_COMPARED, key=lambda span: span.start)
    words = list(chain.from_iterable(page.terms[:early]))
    return set(zip(words, words[1:], words[2:], strict=False))


def _doi(source: Snapshot) -> str | None:
    return plain_doi(source.document.doi) or doi_in(source.url)


def _site(url: str) -> str:
    """A file is a site of its own."""
    host = host_of(url)
    labels = host.split(".")
    if len(labels) < 3 or labels[-1].isdigit():
        return host or canonical_url(url)
    return ".".join(labels[-3 if len(labels[-1]) == 2 and labels[-2] in _SHARED_LEVELS else -2 :])


def _groups(sources: Mapping[int, Snapshot], joined: Callable[[int, int], bool]) -> dict[int, int]:
    first = {number: number for number in sources}
    for one, other in combinations(sources, 2):
        if first[one] != first[other] and joined(one, other):
            kept, gone = sorted((first[one], first[other]))
            first = {number: kept if head == gone else head for number, head in first.items()}
    return first
