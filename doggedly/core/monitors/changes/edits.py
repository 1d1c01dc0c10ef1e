"""What two versions of a document have in common, and which new sentences stand for old ones."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from doggedly.core.evidence import Document
from doggedly.core.extractive.answers import finding_in
from doggedly.core.monitors.changes.meaning import meaning_of
from doggedly.core.monitors.changes.noise import is_noise
from doggedly.core.run.working_memory import Finding
from doggedly.core.text.passages import SplitDocument, split_document
from doggedly.core.text.terms import root
from doggedly.core.value import Value

# The share of their words that two sentences on one matter have in common. Less will do if the
# one stands just where the other stood.
ALIKE, ALIKE_IN_PLACE = 0.5, 0.3
# The share of a sentence that must be found in another, for it to be a part of that.
PART = 0.5
# A word in more changed sentences than this does not help to find any of them.
_COMMON = 200

Marks = Mapping[int, frozenset[str]]


class Edit(Value):
    """The facts that are `kept` have their places in the new text, the `disturbed` in the old.

    `fresh` are the new version's spans that the old one did not have, less the noise.
    """

    kept: list[Finding]
    disturbed: list[Finding]
    fresh: list[int]


def edit_between(old: Document | None, facts: Sequence[Finding], new: Document) -> Edit:
    now = split_document(new)
    was = split_document(old or Document(text=""))
    kept, disturbed = [], []
    for fact in facts:
        if moved := _found_again(fact, was, now):
            kept.append(moved)
        else:
            disturbed.append(fact)
    fresh = [at for at in only_in(now, was) if not is_noise(now.sentence(at), now.title_terms)]
    return Edit(kept=kept, disturbed=disturbed, fresh=fresh)


def places_of(split: SplitDocument) -> dict[str, int]:
    """Where each sentence first stands, by its `wording`."""
    return {wording(split, at): at for at in reversed(range(len(split.spans)))}


def only_in(split: SplitDocument, other: SplitDocument) -> list[int]:
    known = places_of(other)
    return [at for at in range(len(split.spans)) if wording(split, at) not in known]


def wording(split: SplitDocument, at: int) -> str:
    return " ".join(split.sentence(at).split())


def spans_under(split: SplitDocument, start: int, end: int) -> list[int]:
    return [at for at, span in enumerate(split.spans) if span.start < end and start < span.end]


def finding_at(split: SplitDocument, spans: Sequence[int], like: Finding) -> Finding:
    found = finding_in(split, spans, like.confidence)
    header = "" if split.headers.get(spans[0]) in spans else found.header
    return found.model_copy(update={"header": header, "sub_question": like.sub_question})


class SentencePair(NamedTuple):
    """Spans of each version. There are several on one side if sentences were merged or split."""

    old: list[int]
    new: list[int]


def pairs_between(
    was: SplitDocument, now: SplitDocument, fresh: Sequence[int]
) -> list[SentencePair]:
    gone = {at: _marks(was, at) for at in only_in(was, now)}
    come = {at: _marks(now, at) for at in fresh}
    pairs: list[SentencePair] = []
    old_left, new_left = dict(gone), dict(come)
    for _, one, other in sorted(_candidates(was, now, gone, come)):
        if one in old_left and other in new_left:
            pairs.append(SentencePair([one], [other]))
            del old_left[one], new_left[other]
    _attach(old_left, [(pair.old, pair.new) for pair in pairs], gone, come)
    _attach(new_left, [(pair.new, pair.old) for pair in pairs], come, gone)
    return pairs


def _found_again(fact: Finding, was: SplitDocument, now: SplitDocument) -> Finding | None:
    """Finds a quote in the new text. The sentence "Price: 5" is not in "Price: 5 million"."""
    words, under = was.text[fact.start : fact.end].split(), spans_under(was, fact.start, fact.end)
    if not (words and under):
        return None
    opens, closes = fact.start <= was.spans[under[0]].start, fact.end >= was.spans[under[-1]].end
    quote = r"\s+".join(map(re.escape, words))
    for match in re.finditer(rf"{quote}(?!(?<=[0-9A-Za-z])[0-9A-Za-z]|(?<=\d)[.,]\d)", now.text):
        start, end = match.span()
        spans = spans_under(now, start, end)
        if not spans or re.fullmatch(r"[0-9A-Za-z]{2}", now.text[max(start - 1, 0) : start + 1]):
            continue
        if (opens and start > now.spans[spans[0]].start) or (
            closes and end < now.spans[spans[-1]].end
        ):
            continue
        return fact.model_copy(update={"start": start, "end": end, "header": now.header(spans[0])})
    return None


def _marks(split: SplitDocument, at: int) -> frozenset[str]:
    if split.spans[at].kind == "code":
        return frozenset(split.terms[at])
    # Any two sentences of a page may have its subject in common.
    marks = meaning_of(split.sentence(at)).marks
    telling = marks.difference(map(root, split.title_terms))
    return telling if len(telling) > 1 else marks


def _candidates(
    was: SplitDocument, now: SplitDocument, gone: Marks, come: Marks
) -> Iterator[tuple[float, int, int]]:
    """Yields the likely pairs of an old and a new span, scored so that the best sort first."""
    holders = defaultdict(list)
    for at, marks in come.items():
        for mark in marks:
            holders[mark].append(at)
    places = places_of(now)
    for one, marks in gone.items():
        near = Counter(at for m in marks if len(holders[m]) <= _COMMON for at in holders[m])
        for other in sorted(near, key=lambda at: (-near[at], at))[:20]:
            kinds = {was.spans[one].kind, now.spans[other].kind}
            if len(kinds) > 1 and kinds != {"prose", "row"}:
                continue
            shared = len(marks & come[other])
            likeness = 2 * shared / (len(marks) + len(come[other]))
            in_place = sum(_follows(was, now, places, one + s, other + s) for s in (-1, 1))
            if kinds == {"row"}:
                # Rows are all alike but for their first cell.
                if _label(was, one) == _label(now, other):
                    likeness += ALIKE
                elif in_place < 2:
                    continue
            within = shared / min(len(marks), len(come[other])) if shared > 2 else 0
            if likeness >= (ALIKE_IN_PLACE if in_place == 2 else ALIKE) or within >= 0.75:
                yield -likeness - 0.05 * in_place, one, other


def _follows(
    was: SplitDocument, now: SplitDocument, places: Mapping[str, int], one: int, other: int
) -> bool:
    """Whether these are the same sentence, or both beyond the end of their page."""
    if not 0 <= one < len(was.spans):
        return not 0 <= other < len(now.spans)
    return places.get(wording(was, one)) == other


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
