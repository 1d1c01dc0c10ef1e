"""Which sentences of two versions are the same, and which new ones stand for old ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from doggedly.core.evidence import Document
from doggedly.core.monitors.changes.meaning import is_fragment, is_telling, meaning_of
from doggedly.core.text.passages import SplitDocument, split_document
from doggedly.core.text.terms import root

# The share of their words that two sentences on one matter have in common. Less will do if the
# one stands just where the other stood.
ALIKE, ALIKE_IN_PLACE = 0.5, 0.3
# The share of a sentence that must be found in another, for it to be a part of that.
PART = 0.5
# A word in more changed sentences than this does not help to find any of them.
_COMMON = 200
_IN_ONE_CONTEXT = 0.3

Marks = Mapping[int, frozenset[str]]


class SentencePair(NamedTuple):
    """Spans of each version. There are several on one side if sentences were merged or split."""

    old: list[int]
    new: list[int]


class Versions:
    """Two versions of a document.

    `same` leads from an old span to the new one with its words, and `known` are all new spans that
    the old version has. "$79" under "Pro" is not the "$79" that stood under "Business".
    """

    def __init__(self, was: SplitDocument, now: SplitDocument) -> None:
        self.was, self.now = was, now
        # Only the headings and labels that both have count, so that one may be renamed.
        shared = _labels(was) & _labels(now)
        self._old_context, self._new_context = _contexts(was, shared), _contexts(now, shared)
        self.same: dict[int, int] = {}
        self.known: set[int] = set()
        ours, theirs = _by_wording(was), _by_wording(now)
        twins = [(ours[text], theirs[text]) for text in ours if text in theirs]
        for ones, others in twins:
            self._match_in_context(ones, others)
        loose = [
            (ones, others)
            for ones, others in twins
            if not (self.known.issuperset(others) and all(one in self.same for one in ones))
        ]
        revised = self._revised_in_context() if loose else {}
        revisions = set(revised.values())
        for ones, others in loose:
            self._match_moved(
                [one for one in ones if one not in revised],
                [other for other in others if other not in revisions],
            )

    def are_apart(self, one: int, other: int) -> bool:
        """Whether an old span means nothing alone, and a new one is under another heading."""
        here, there = self._old_context[one], self._new_context[other]
        return not (here <= there or there <= here) and is_fragment(self.was.sentence(one))

    def share_context(self, one: int, other: int) -> bool:
        return self._old_context[one] == self._new_context[other]

    def pairs(self, fresh: Iterable[int]) -> list[SentencePair]:
        """Pairs the old spans that are gone with those `fresh` ones that are on their matter."""
        gone, come = self._gone(), {at: _marks(self.now, at) for at in fresh}
        best = _best_first(self._candidates(gone, come))
        pairs = [SentencePair([one], [other]) for one, other in best.items()]
        taken = set(best.values())
        old_left = {at: marks for at, marks in gone.items() if at not in best}
        new_left = {at: marks for at, marks in come.items() if at not in taken}
        _attach(old_left, [(pair.old, pair.new) for pair in pairs], gone, come)
        _attach(new_left, [(pair.new, pair.old) for pair in pairs], come, gone)
        return pairs

    def _match_in_context(self, ones: Sequence[int], others: Sequence[int]) -> None:
        waiting = defaultdict(list)
        for other in reversed(others):
            waiting[self._new_context[other]].append(other)
        for one in ones:
            if here := waiting[self._old_context[one]]:
                if here[-1] not in self.known:
                    self.known.update(here)
                self.same[one] = here.pop() if len(here) > 1 else here[0]

    def _revised_in_context(self) -> dict[int, int]:
        """Pairs spans that have a like one where they stood, although their words are elsewhere."""
        unknown = (at for at in range(len(self.now.spans)) if at not in self.known)
        found = self._candidates(self._gone(), {at: _marks(self.now, at) for at in unknown})
        return _best_first(each for each in found if self.share_context(*each[1:]))

    def _match_moved(self, ones: Sequence[int], others: Sequence[int]) -> None:
        if not (ones and others):
            return
        # A short sentence that stays under one heading does not make up for another's loss of it.
        stands_alone = is_telling(self.was.sentence(ones[0]))
        free = [other for other in others if stands_alone or other not in self.known][:_COMMON]
        for one in (one for one in ones if one not in self.same):
            if fitting := [other for other in free if not self.are_apart(one, other)]:
                self.same[one] = next((at for at in fitting if at not in self.known), fitting[0])
                self.known.add(self.same[one])
        if stands_alone and any(one in self.same for one in ones):
            self.known.update(others)

    def _gone(self) -> Marks:
        return {
            at: _marks(self.was, at) for at in range(len(self.was.spans)) if at not in self.same
        }

    def _candidates(self, gone: Marks, come: Marks) -> Iterator[tuple[float, int, int]]:
        """Yields the likely pairs of an old and a new span, scored so that the best sort first."""
        was, now = self.was, self.now
        holders = defaultdict(list)
        for at, marks in come.items():
            for mark in marks:
                holders[mark].append(at)
        for one, marks in gone.items():
            near = Counter(at for m in marks if len(holders[m]) <= _COMMON for at in holders[m])
            nearest = sorted(near, key=lambda at: (-near[at], not self.share_context(one, at), at))
            for other in nearest[:20]:
                kinds = {was.spans[one].kind, now.spans[other].kind}
                if (len(kinds) > 1 and kinds != {"prose", "row"}) or self.are_apart(one, other):
                    continue
                shared = len(marks & come[other])
                likeness = 2 * shared / (len(marks) + len(come[other]))
                in_place = sum(self._are_same(one + step, other + step) for step in (-1, 1))
                if kinds == {"row"}:
                    # Rows are all alike but for their first cell.
                    if _label(was, one) == _label(now, other):
                        likeness += ALIKE
                    elif in_place < 2:
                        continue
                within = shared / min(len(marks), len(come[other])) if shared > 2 else 0
                if likeness >= (ALIKE_IN_PLACE if in_place == 2 else ALIKE) or within >= 0.75:
                    likeness += _IN_ONE_CONTEXT if self.share_context(one, other) else 0
                    yield -likeness - 0.05 * in_place, one, other

    def _are_same(self, one: int, other: int) -> bool:
        """Whether these are the same sentence, or both beyond the end of their page."""
        if not 0 <= one < len(self.was.spans):
            return not 0 <= other < len(self.now.spans)
        return self.same.get(one) == other


@lru_cache(maxsize=8)
def versions_of(old: Document | None, new: Document) -> Versions:
    return Versions(split_document(old or Document(text="")), split_document(new))


def wording(split: SplitDocument, at: int) -> str:
    return " ".join(split.sentence(at).split())


def _by_wording(split: SplitDocument) -> dict[str, list[int]]:
    spans = defaultdict(list)
    for at in range(len(split.spans)):
        spans[wording(split, at)].append(at)
    return spans


def _labels(split: SplitDocument) -> set[str]:
    return {wording(split, at) for context in set(split.contexts) for at in context.spans}


def _contexts(split: SplitDocument, shared: set[str]) -> list[frozenset[str]]:
    named = {
        context: frozenset(wording(split, at) for at in context.spans) & shared
        for context in set(split.contexts)
    }
    return [named[context] for context in split.contexts]


def _best_first(candidates: Iterable[tuple[float, int, int]]) -> dict[int, int]:
    pairs: dict[int, int] = {}
    taken = set()
    for _, one, other in sorted(candidates):
        if one not in pairs and other not in taken:
            pairs[one] = other
            taken.add(other)
    return pairs


def _marks(split: SplitDocument, at: int) -> frozenset[str]:
    if split.spans[at].kind == "code":
        return frozenset(split.terms[at])
    # Any two sentences of a page may have its subject in common.
    meaning = meaning_of(split.sentence(at))
    # A bare figure has only that in common with the one that replaces it.
    marks = meaning.marks | {"#"} if meaning.figures and not meaning.words else meaning.marks
    telling = marks.difference(map(root, split.title_terms))
    return telling if len(telling) > 1 else marks


def _label(split: SplitDocument, at: int) -> frozenset[str]:
    return meaning_of(split.sentence(at).split("|")[1]).marks


def _attach(
    left: Marks, sides: Sequence[tuple[list[int], list[int]]], own: Marks, theirs: Marks
) -> None:
    """Adds a sentence to a pair whose other side has its words to spare."""
    holders = defaultdict(list)
    for side, opposite in sides:
        for mark in frozenset[str]().union(*(theirs[at] for at in opposite)):
            holders[mark].append((side, opposite))
    for at, marks in left.items():
        best, chosen = 0.0, None
        near = {
            s[0]: (s, o) for m in sorted(marks) if len(holders[m]) <= _COMMON for s, o in holders[m]
        }
        for side, opposite in near.values():
            whole = frozenset[str]().union(*(theirs[each] for each in opposite))
            taken = frozenset[str]().union(*(own[each] for each in side))
            spare = len((marks & whole) - taken)
            share = spare / max(len(marks - taken), 1)
            if share >= PART and spare >= min(2, len(marks)) and share > best:
                best, chosen = share, side
        if chosen is not None:
            chosen.append(at)
            chosen.sort()
