"""Finds the words and figures that stand in the place of others, which no reader would do."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from doggedly.core.monitors.changes.alignment import Alignment, Word, room_beside, unpaired_runs
from doggedly.core.monitors.changes.meaning import NEGATOR
from doggedly.core.text.passages import SplitDocument

_LONGEST_REPLACEMENT = 6
# How many words away a reader may put those of a table that it lays out anew.
_NEARBY = 80


class _Replacement(NamedTuple):
    """The new text has `text[start:end]` where the old one had the words `was`."""

    start: int
    end: int
    was: str


def without_edits(lined: Alignment, was: SplitDocument, now: SplitDocument) -> str:
    """Gives the new text with the old words put back, wherever others have replaced them."""
    pieces, done = [], 0
    for start, end, words in sorted(
        [*_replacements(lined, was, now), *_negations(lined, now.text)]
    ):
        if start >= done:
            pieces += [now.text[done:start], words]
            done = end
    return "".join([*pieces, now.text[done:]])


def _replacements(
    lined: Alignment, was: SplitDocument, now: SplitDocument
) -> Iterator[_Replacement]:
    shared = Counter(lined.old[at].span for at in lined.forth if 0 <= at < len(lined.old))
    sizes = Counter(word.span for word in lined.old)
    for run in unpaired_runs(lined.forth, len(lined.old)):
        for lost, gained in _in_one_place(lined, run):
            span = lost[0].span
            # The rest of the sentence must be there, unless a figure is all that it has.
            is_known = 2 * shared[span] >= sizes[span] - 1 or sizes[span] <= 2
            is_laid_out_anew = now.names_rows(gained[0].span) or (
                was.spans[span].kind != now.spans[gained[0].span].kind
            )
            if is_laid_out_anew and _are_near(lined, lost, gained):
                continue
            if is_known and _is_edit(lost, gained):
                yield _Replacement(gained[0].start, gained[-1].end, _text(was.text, lost))


def _negations(lined: Alignment, new: str) -> Iterator[_Replacement]:
    """Finds each "not" that has come, since no reader drops one from a sentence that it keeps."""
    for run in unpaired_runs(lined.back, len(lined.new)):
        words = lined.new[max(run.start - 1, 0) : run.stop + 1]
        is_inside = len(words) == len(run) + 2 <= 4 and words[0].span == words[-1].span
        is_added = lined.back[run.stop] == lined.back[run.start - 1] + 1
        if is_inside and is_added and NEGATOR.search(new, words[0].start, words[-2].end):
            yield _Replacement(words[0].end, words[-2].end, "")


def _in_one_place(lined: Alignment, run: range) -> Iterator[tuple[list[Word], list[Word]]]:
    """Yields the old words at each end of a run, with the new ones that stand in their place.

    Both are cut to one sentence, because other readers may have kept more around it.
    """
    old, new = lined.old, lined.new
    sides = []
    for step, edge in ((1, run.start - 1), (-1, run.stop)):
        room = room_beside(lined, run, step, 4 * _LONGEST_REPLACEMENT)
        lost, gained = _first_sentence(old, run, step), _first_sentence(new, room, step)
        if gained and max(len(lost), len(gained)) <= _LONGEST_REPLACEMENT:
            ends = ((old, edge, lost), (new, lined.forth[edge], gained))
            joined = [
                0 <= at < len(words) and words[at].span == own[0].span for words, at, own in ends
            ]
            sides.append((lost, gained, all(joined), any(joined)))
    if len(sides) == 2 and sides[0][:2] == sides[1][:2]:
        if sides[0][3] or sides[1][3] or all(map(figures_in, sides[0][:2])):
            yield sides[0][:2]
        return
    held = [(lost, gained) for lost, gained, is_joined, _ in sides if is_joined]
    is_one = len(held) == 2 and any(ours == theirs for ours, theirs in zip(*held, strict=True))
    yield from held[:1] if is_one else held


def _first_sentence(words: Sequence[Word], run: range, step: int) -> list[Word]:
    return [words[at] for at in run if words[at].span == words[run[::step][0]].span]


def _are_near(lined: Alignment, lost: Sequence[Word], gained: Sequence[Word]) -> bool:
    """Whether each text has the other's words close by, as when a header's rows are joined."""

    def around(words: Sequence[Word], word: Word) -> set[str]:
        at = bisect_left(words, word.start, key=lambda each: each.start)
        return {each.key for each in words[max(at - _NEARBY, 0) : at + _NEARBY]}

    ours, theirs = around(lined.old, lost[0]), around(lined.new, gained[0])
    return all(word.key in theirs for word in lost) and all(word.key in ours for word in gained)


def _is_edit(lost: Sequence[Word], gained: Sequence[Word]) -> bool:
    """Whether no reader could have made the one of the other."""
    if _is_recut(lost, gained) or _is_recut(gained, lost):
        return False
    if figures_in(lost) and figures_in(gained):
        ours, theirs = figures_in(lost), figures_in(gained)
        return not (_is_recut(ours, theirs) or _is_recut(theirs, ours))
    one, other = _joined(lost), _joined(gained)
    has_words = [any(map(str.isalnum, each)) for each in (one, other)]
    if not all(has_words):
        return not any(has_words)  # a reader may write a sign as a word
    # It may also get letters in the wrong order, or miss or misread those outside ASCII.
    missed = ["".join(Counter(a) - Counter(b)) for a, b in ((one, other), (other, one))]
    if not re.search("[a-z]", one + other):
        return any(missed)
    return any(missed) and all(not each or any(map(str.isascii, each)) for each in missed)


def _is_recut(part: Sequence[Word], whole: Sequence[Word]) -> bool:
    """Whether some words of the `whole` are the `part`, but for where words begin and end."""
    runs = (whole[start:end] for end in range(len(whole) + 1) for start in range(end))
    return any(_joined(run) == _joined(part) for run in runs)


def figures_in(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.key[-1].isdigit()]


def _joined(words: Sequence[Word]) -> str:
    return re.sub(r"[-.,]", "", "".join(word.key for word in words))


def _text(text: str, words: Sequence[Word]) -> str:
    return " ".join(text[words[0].start : words[-1].end].split())
