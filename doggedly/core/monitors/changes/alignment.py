"""Lines up the words of two texts, however each is cut into sentences, cells and headings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from doggedly.core.text.passages import SplitDocument

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# Struck words, note marks and the label of a caption are matched only so that they are passed over.
_WORD = re.compile(
    rf"""\[struck[ ]out:[^\]\n]{{1,300}}\] | \[\d[\d,–-]{{0,12}}\] | (?<![^\n])Table:
    | (?P<word> (?:(?<![\w%)])[-−])? \d+ (?:[.,]\d+)* | [{_UNSPACED}] | [^\W\d_{_UNSPACED}]+
    | [$€£¥%✓✔✅✗✘❌] )""",
    re.VERBOSE,
)
# So many words in a row, which each text has only once, are the same place in both.
_ANCHOR = 3
# Between anchors, words are compared pair by pair, unless there are more pairs than this.
_MOST_PAIRS = 250_000


class Word(NamedTuple):
    """A word, number or sign at `text[start:end]`, and the number of the span that it is in."""

    key: str
    start: int
    end: int
    span: int


class Alignment(NamedTuple):
    """`forth` leads from the number of an `old` word to that of the same `new` one."""

    old: list[Word]
    new: list[Word]
    forth: dict[int, int]
    back: dict[int, int]


def align(was: SplitDocument, now: SplitDocument) -> Alignment:
    """Pairs the words that two texts share, also in passages that have moved."""
    old, new = _words(was), _words(now)
    # The ends of the texts are paired, so that every other word lies between two pairs.
    lined = Alignment(old, new, {-1: -1, len(old): len(new)}, {-1: -1, len(new): len(old)})
    ours, theirs = [word.key for word in old], [word.key for word in new]
    for one, other, size in sorted(_shared_runs(ours, theirs), key=lambda run: -run[2]):
        pairs = [(one + step, other + step) for step in range(size)]
        free = [(a, b) for a, b in pairs if a not in lined.forth and b not in lined.back]
        if len(free) >= _ANCHOR:
            _pair(lined, free)
    for step in (1, -1):
        for run in list(unpaired_runs(lined.forth, len(old))):
            room = room_beside(lined, run, step, _MOST_PAIRS // len(run))
            texts = ours[run.start : run.stop], theirs[room.start : room.stop]
            for one, other, size in SequenceMatcher(None, *texts, False).get_matching_blocks():
                _pair(lined, [(run[one + at], room[other + at]) for at in range(size)])
    return lined


def unpaired_runs(paired: Mapping[int, int], count: int) -> Iterator[range]:
    for is_paired, group in groupby(range(count), paired.__contains__):
        if not is_paired:
            run = list(group)
            yield range(run[0], run[-1] + 1)


def room_beside(lined: Alignment, run: range, step: int, most: int) -> range:
    """Finds the unpaired new words that stand where a run of old ones stood.

    With a `step` of 1 they follow the word before the run. With -1 they lead to the word after it.
    """
    edge = lined.forth[run.start - 1 if step == 1 else run.stop]
    end = edge + step
    while end not in lined.back and abs(end - edge) <= most:
        end += step
    return range(edge + 1, end) if step == 1 else range(end + 1, edge)


def _words(split: SplitDocument) -> list[Word]:
    return [
        Word(_key(found[0]), *found.span(), at)
        for at, span in enumerate(split.spans)
        for found in _WORD.finditer(split.text, span.start, span.end)
        if found.lastgroup
    ]


def _key(word: str) -> str:
    return unicodedata.normalize("NFKC", word).lower().replace("−", "-")


def _shared_runs(ours: Sequence[str], theirs: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """Yields where each run of words around an anchor starts in both texts, and its length."""
    anchors = _anchors(theirs)
    reached: dict[int, int] = {}
    for words, one in _anchors(ours).items():
        other = anchors.get(words)
        if other is None or one < reached.get(other - one, 0):
            continue
        shift, start, end = other - one, one, one
        while min(start, start + shift) > 0 and ours[start - 1] == theirs[start + shift - 1]:
            start -= 1
        while end < min(len(ours), len(theirs) - shift) and ours[end] == theirs[end + shift]:
            end += 1
        reached[shift] = end
        yield start, start + shift, end - start


def _anchors(keys: Sequence[str]) -> dict[tuple[str, ...], int]:
    runs = [tuple(keys[at : at + _ANCHOR]) for at in range(len(keys) - _ANCHOR + 1)]
    counts = Counter(runs)
    return {run: at for at, run in enumerate(runs) if counts[run] == 1}


def _pair(lined: Alignment, pairs: Sequence[tuple[int, int]]) -> None:
    for one, other in pairs:
        lined.forth[one], lined.back[other] = other, one
