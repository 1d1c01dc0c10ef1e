"""Tells an edit of a source from the work of other readers.

Readers keep or drop words, and join or part them. They do not put one word or figure in the place
of another. So only such a replacement shows an edit, and what else differs remains in doubt.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from doggedly.core.evidence import Document
from doggedly.core.monitors.changes.alignment import (
    Alignment,
    Word,
    align,
    room_beside,
    unpaired_runs,
)
from doggedly.core.monitors.changes.edits import finding_at
from doggedly.core.monitors.changes.judging import Shift, worth_watching
from doggedly.core.monitors.changes.meaning import NEGATOR, meaning_of, verdict
from doggedly.core.monitors.changes.noise import is_noise
from doggedly.core.run.working_memory import Finding
from doggedly.core.text.passages import SplitDocument, split_document
from doggedly.core.text.sentences import STRUCK

# Readers have nothing to choose in these formats, so a sentence that comes or goes is an edit.
_PLAIN = (".txt", ".md", ".markdown", ".csv", ".tsv")
_LONGEST_REPLACEMENT = 6
_MOST_QUOTED, _LONGEST_QUOTED = 5, 200


class Reread(NamedTuple):
    """The old version as today's readers would have read it, as far as that can be told.

    `facts` have their places in its `document`. `doubts` say, for a person, what else differs that
    would matter if it were an edit.
    """

    document: Document
    facts: list[Finding]
    doubts: list[str]


class _Replacement(NamedTuple):
    """The new text has `text[start:end]` where the old one had the words `was`."""

    start: int
    end: int
    was: str


def is_plain(url: str, new: Document) -> bool:
    """Whether all readers give the same words for such a file."""
    return url.lower().endswith(_PLAIN) and not STRUCK.search(new.text)


def reread(
    old: Document | None,
    facts: Sequence[Finding],
    new: Document,
    aims: Sequence[str],
    *,
    same_bytes: bool,
) -> Reread:
    """Undoes the edits that `new` shows, and moves the facts of `old` to the resulting text.

    What only the new readers kept becomes a fact too if it bears on the aims.
    """
    was = split_document(old or Document(text=""))
    document, lined = new, align(was, split_document(new))
    if not same_bytes and (undone := sorted(_replacements(lined, was.text, new.text))):
        document = new.model_copy(update={"text": _with_replaced(new.text, undone)})
        lined = align(was, split_document(document))
    now = split_document(document)
    moved, doubts = [], []
    for fact in facts:
        quote = was.text[fact.start : fact.end]
        found = _followed(fact, lined, now)
        if len(found) == 1 and _reads_alike(fact, found[0], lined, quote):
            claim = found[0].claim if fact.claim == quote else fact.claim
            moved.append(found[0].model_copy(update={"claim": claim, "cells": fact.cells}))
        else:
            moved += found
            doubts.append(doubt_about(quote, " ".join(each.claim for each in found)))
    seen = worth_watching(now, _unseen(lined, now), aims, moved, known=bool(facts))
    doubts += [f"{_quoted(each.claim)} was not seen before" for each in seen]
    places = {(fact.start, fact.end, fact.claim): fact for fact in (*moved, *seen)}
    return Reread(document, list(places.values()), [] if same_bytes else [*dict.fromkeys(doubts)])


def as_quoted_in(old: Document, between: Document, shifts: Sequence[Shift]) -> list[Shift]:
    """Cuts the earlier quotes from the old text, since a `Reread.document` is never stored."""
    was = split_document(old)
    lined = align(split_document(between), was)
    quoted = []
    for kind, before, after in shifts:
        if found := before and _followed(before, lined, was, least=0):
            quoted.append(Shift(kind, max(found, key=lambda each: each.end - each.start), after))
        elif after:
            quoted.append(Shift("new", None, after))
    return quoted


def doubt_about(quote: str, reading: str = "") -> str:
    return f"{_quoted(quote)} reads {_quoted(reading)}" if reading else f"{_quoted(quote)} is gone"


def gap_for(url: str, doubts: Sequence[str]) -> str:
    """Says what a check could not tell, if there is anything."""
    if not doubts:
        return ""
    more = [f"and {len(doubts) - _MOST_QUOTED} more"] if len(doubts) > _MOST_QUOTED else []
    return (
        f"Could not tell whether {url[:200]} changed, because this version of Doggedly reads it "
        f"differently: {'; '.join([*doubts[:_MOST_QUOTED], *more])}."
    )


def _replacements(lined: Alignment, old: str, new: str) -> Iterator[_Replacement]:
    shared = Counter(lined.old[at].span for at in lined.forth if 0 <= at < len(lined.old))
    sizes = Counter(word.span for word in lined.old)
    for run in unpaired_runs(lined.forth, len(lined.old)):
        for lost, gained in _in_one_place(lined, run):
            span = lost[0].span
            # The rest of the sentence must be there, unless a figure is all that it has.
            is_known = 2 * shared[span] >= sizes[span] - 1 or sizes[span] <= 2
            if is_known and _is_edit(lost, gained):
                yield _Replacement(gained[0].start, gained[-1].end, _text(old, lost))
    # No reader drops a lone "not" from a sentence that it keeps.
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
            joined = [0 <= at < len(all) and all[at].span == own[0].span for all, at, own in ends]
            sides.append((lost, gained, all(joined), any(joined)))
    if len(sides) == 2 and sides[0][:2] == sides[1][:2]:
        if sides[0][3] or sides[1][3] or all(map(_figures, sides[0][:2])):
            yield sides[0][:2]
        return
    held = [(lost, gained) for lost, gained, is_joined, _ in sides if is_joined]
    is_one = len(held) == 2 and any(ours == theirs for ours, theirs in zip(*held, strict=True))
    yield from held[:1] if is_one else held


def _first_sentence(words: Sequence[Word], run: range, step: int) -> list[Word]:
    return [words[at] for at in run if words[at].span == words[run[::step][0]].span]


def _is_edit(lost: Sequence[Word], gained: Sequence[Word]) -> bool:
    """Whether no reader could have made the one of the other."""
    if _is_recut(lost, gained) or _is_recut(gained, lost):
        return False
    if _figures(lost) and _figures(gained):
        ours, theirs = _figures(lost), _figures(gained)
        return not (_is_recut(ours, theirs) or _is_recut(theirs, ours))
    one, other = _joined(lost), _joined(gained)
    has_words = [any(map(str.isalnum, each)) for each in (one, other)]
    if not all(has_words):
        return not any(has_words)  # a reader may write a sign as a word
    # It may also get letters in the wrong order, or miss or misread those outside ASCII.
    differing = (Counter(one) - Counter(other)) + (Counter(other) - Counter(one))
    plain = sum(count for letter, count in differing.items() if letter.isascii())
    is_latin = re.search("[a-z]", one + other)
    return 2 * plain > differing.total() if is_latin else bool(differing)


def _is_recut(part: Sequence[Word], whole: Sequence[Word]) -> bool:
    """Whether some words of the `whole` are the `part`, but for where words begin and end."""
    runs = (whole[start:end] for end in range(len(whole) + 1) for start in range(end))
    return any(_joined(run) == _joined(part) for run in runs)


def _figures(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.key[-1].isdigit()]


def _joined(words: Sequence[Word]) -> str:
    return re.sub(r"[-.,]", "", "".join(word.key for word in words))


def _text(text: str, words: Sequence[Word]) -> str:
    return " ".join(text[words[0].start : words[-1].end].split())


def _with_replaced(text: str, replacements: Sequence[_Replacement]) -> str:
    pieces, done = [], 0
    for start, end, was in replacements:
        if start >= done:
            pieces += [text[done:start], was]
            done = end
    return "".join([*pieces, text[done:]])


def _under(words: Sequence[Word], fact: Finding) -> range:
    ends = (bisect_left(words, at, key=lambda word: word.start) for at in (fact.start, fact.end))
    return range(*ends)


def _followed(
    fact: Finding, lined: Alignment, now: SplitDocument, least: float = 0.5
) -> list[Finding]:
    """Quotes the sentences that hold a fact's words, if they have the `least` share of them."""
    own = _under(lined.old, fact)
    held = Counter(lined.new[lined.forth[at]].span for at in own if at in lined.forth)
    if held.total() < least * len(own):
        return []
    most = max(held.values(), default=0)
    # A stray word or two of a long sentence is no part of the quote.
    spans = sorted(
        at
        for at, count in held.items()
        if count >= min(3, most, len(now.terms[at])) and now.spans[at].kind != "heading"
    )
    runs = groupby(enumerate(spans), lambda pair: pair[1] - pair[0])
    return [finding_at(now, [at for _, at in run], fact) for _, run in runs]


def _reads_alike(fact: Finding, found: Finding, lined: Alignment, quote: str) -> bool:
    ours = [lined.old[at].key for at in _under(lined.old, fact)]
    theirs = [lined.new[at].key for at in _under(lined.new, found)]
    has_moved_cells = quote.startswith("|") and quote.count("|") != found.claim.count("|")
    is_same = ours == theirs and not verdict(meaning_of(quote), meaning_of(found.claim))
    return is_same and not has_moved_cells


def _unseen(lined: Alignment, now: SplitDocument) -> list[int]:
    """Lists the sentences with a figure, or half of their words, that the old text lacks."""
    unseen = []
    for span, group in groupby(range(len(lined.new)), lambda at: lined.new[at].span):
        own = list(group)
        added = [lined.new[at] for at in own if at not in lined.back]
        is_unseen = _figures(added) or 2 * len(added) >= len(own)
        if is_unseen and not is_noise(now.sentence(span), now.title_terms):
            unseen.append(span)
    return unseen


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    return f"“{line[:_LONGEST_QUOTED]}{'…' if len(line) > _LONGEST_QUOTED else ''}”"
