"""Tells an edit of a source from the work of other readers.

Readers keep or drop words, and join or part them. They do not put one word or figure in the place
of another. So only such a replacement shows an edit, and what else differs remains in doubt.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from doggedly.core.evidence import Document
from doggedly.core.monitors.changes.alignment import Alignment, Word, align
from doggedly.core.monitors.changes.edits import finding_at
from doggedly.core.monitors.changes.judging import Shift, worth_watching
from doggedly.core.monitors.changes.meaning import is_telling, meaning_of, verdict
from doggedly.core.monitors.changes.noise import is_noise
from doggedly.core.monitors.changes.replacements import figures_in, without_edits
from doggedly.core.run.working_memory import Finding
from doggedly.core.text.passages import SplitDocument, split_document
from doggedly.core.text.sentences import STRUCK

# Readers have nothing to choose in these formats, so a sentence that comes or goes is an edit.
_PLAIN = (".txt", ".md", ".markdown", ".csv", ".tsv")
_MOST_QUOTED, _LONGEST_QUOTED = 5, 200


class Reread(NamedTuple):
    """The old version as today's readers would have read it, as far as that can be told.

    `facts` have their places in its `document`. `doubts` say, for a person, what else differs that
    would matter if it were an edit.
    """

    document: Document
    facts: list[Finding]
    doubts: list[str]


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
    if not same_bytes and (text := without_edits(lined, was, split_document(new))) != new.text:
        document = new.model_copy(update={"text": text})
        lined = align(was, split_document(document))
    now = split_document(document)
    moved, doubts = [], []
    for fact in facts:
        quote = was.text[fact.start : fact.end]
        found = _followed(fact, lined, now)
        if not found and (start := now.text.find(quote)) >= 0 and is_telling(quote):
            # The old text had it twice, and its other copy was lined up.
            moved.append(fact.model_copy(update={"start": start, "end": start + len(quote)}))
        elif len(found) == 1 and _reads_alike(fact, found[0], lined, quote):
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
        is_unseen = figures_in(added) or 2 * len(added) >= len(own)
        if is_unseen and not is_noise(now.sentence(span), now.title_terms):
            unseen.append(span)
    return unseen


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    return f"“{line[:_LONGEST_QUOTED]}{'…' if len(line) > _LONGEST_QUOTED else ''}”"
