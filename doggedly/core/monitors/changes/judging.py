"""What became of a source's watched facts, and what it says that is new, without a model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from doggedly.core.claims import opposed
from doggedly.core.evidence import Document
from doggedly.core.extractive.quoting import LEAST_SCORE
from doggedly.core.monitors.changes.edits import Edit, finding_at, spans_under
from doggedly.core.monitors.changes.meaning import (
    Meaning,
    bears_out,
    is_fragment,
    is_telling,
    meaning_of,
    missing_figures,
    missing_names,
    together,
    verdict,
)
from doggedly.core.monitors.changes.noise import is_noise
from doggedly.core.monitors.changes.pairing import SentencePair, Versions, versions_of
from doggedly.core.monitors.records import ChangeKind
from doggedly.core.run.working_memory import Finding
from doggedly.core.text.passages import LONGEST_CODE, Relevance, SplitDocument, split_document
from doggedly.core.text.terms import terms

# A source that nothing is known of must match better than one that is known to be on the topic.
NEW_SOURCE_SCORE = 0.4
MOST_OF_A_NEW_SOURCE, MOST_OF_A_KNOWN_SOURCE = 3, 10
REPEATED_SHARE = 0.75
_FEWEST_TERMS, _FEWEST_IN_A_ROW = 3, 2
_AMOUNT = re.compile(r"[$€£¥] ?\d|\d ?[%€]")


class Shift(NamedTuple):
    """`before` has its place in the old text, and `after` in the new."""

    kind: ChangeKind
    before: Finding | None
    after: Finding | None


class SourceChanges(NamedTuple):
    """`facts` are all that is to be watched from now on, with their places in the new text."""

    facts: list[Finding]
    shifts: list[Shift]


def judge(old: Document | None, new: Document, edit: Edit, aims: Sequence[str]) -> SourceChanges:
    judgement = _Judgement(versions_of(old, new), edit.fresh)
    facts = list(edit.kept)
    for fact in edit.disturbed:
        facts += judgement.follow(fact)
    facts += judgement.news(aims, facts, known=bool(edit.kept or edit.disturbed))
    places = {(fact.start, fact.end, fact.claim): fact for fact in facts}
    return SourceChanges(list(places.values()), list(judgement.shifts.values()))


class _Judgement:
    def __init__(self, versions: Versions, fresh: Sequence[int]) -> None:
        self.versions, self.was, self.now, self.fresh = versions, versions.was, versions.now, fresh
        pairs = versions.pairs(fresh)
        self.by_old = {at: pair for pair in pairs for at in pair.old}
        self.by_new = {at: pair for pair in pairs for at in pair.new}
        # By the first span of each side, since several facts may quote one sentence.
        self.shifts: dict[tuple[int | None, int | None], Shift] = {}

    def follow(self, fact: Finding) -> Iterator[Finding]:
        """What stands for the fact in the new text. Its shifts are noted on the way."""
        fates = [self._fate(at, fact) for at in spans_under(self.was, fact.start, fact.end)]
        spans = sorted({at for found, _ in fates for at in found})
        runs = [
            [at for _, at in run] for _, run in groupby(enumerate(spans), lambda p: p[1] - p[0])
        ]
        intact = len(runs) == 1 and not any(changed for _, changed in fates)
        for run in runs:
            found = finding_at(self.now, run, fact)
            quoted = set(terms(found.claim))
            cells = tuple(c for c in fact.cells if intact or set(terms(c.value)) <= quoted)
            by_model = intact and fact.claim != self.was.text[fact.start : fact.end]
            claim = fact.claim if by_model else found.claim
            yield found.model_copy(update={"cells": cells, "claim": claim})

    def news(self, aims: Sequence[str], facts: Sequence[Finding], *, known: bool) -> list[Finding]:
        now = self.now
        found: list[Finding] = []
        for at, like in _candidates(now, self.fresh, aims, facts, known=known):
            if len(found) == _most_news(known):
                break
            if pair := self.by_new.get(at):
                if self._compare(pair, like):
                    found.append(finding_at(now, [at], like))
            elif not self._was_said(at):
                found.append(finding_at(now, [at], like))
                self.shifts[None, at] = Shift("new", None, found[-1])
        return found

    def _fate(self, at: int, fact: Finding) -> tuple[list[int], bool]:
        """The spans that stand for an old one, and whether they say something else."""
        sentence = self.was.sentence(at)
        if (same := self.versions.same.get(at)) is not None:
            return [same], False
        if self.was.spans[at].kind == "heading" or is_noise(sentence, self.was.title_terms):
            return [], False
        if pair := self.by_old.get(at):
            return pair.new, self._compare(pair, fact)
        if (elsewhere := self._still_said(at)) is not None:
            return [elsewhere], False
        if _states_something(self.was, at) or meaning_of(sentence).figures:
            self.shifts[at, None] = Shift("withdrawn", finding_at(self.was, [at], fact), None)
        return [], True

    def _was_said(self, other: int) -> bool:
        ones = _places_saying(self.now.sentence(other), self.was)
        return any(self._may_repeat(one, other, self.now.sentence(other)) for one in ones)

    def _still_said(self, one: int) -> int | None:
        sentence = self.was.sentence(one)
        others = _places_saying(sentence, self.now)
        return next((other for other in others if self._may_repeat(one, other, sentence)), None)

    def _may_repeat(self, one: int, other: int, sentence: str) -> bool:
        """A short sentence is not repeated by one that has always been under another heading."""
        versions = self.versions
        if versions.are_apart(one, other):
            return False
        is_settled = one in versions.same or other in versions.known
        return not is_settled or is_telling(sentence) or versions.share_context(one, other)

    def _compare(self, pair: SentencePair, like: Finding) -> bool:
        """Notes the shift, if there is one, at the sentences that differ most."""
        was, now = self.was, self.now
        old = {at: _meaning_on(was, at) for at in pair.old}
        new = {at: _meaning_on(now, at) for at in pair.new}
        before, after = together(old.values()), together(new.values())
        kind: ChangeKind | None
        if was.spans[pair.old[0]].kind == "code":
            kind = "revised" if _tokens(before.text) != _tokens(after.text) else None
        else:
            vocabularies = (each.title_terms.union(each.spread) for each in (was, now))
            kind = verdict(before, after, *vocabularies)
        if kind:
            one, other = _least_like(old, after), _least_like(new, before)
            shift = Shift(kind, finding_at(was, [one], like), finding_at(now, [other], like))
            self.shifts.setdefault((one, other), shift)
        return bool(kind)


def has_relevant_edit(new: Document, edit: Edit, aims: Sequence[str]) -> bool:
    """Whether there is anything that a model should be paid to look at."""
    if edit.disturbed or not edit.fresh:
        return bool(edit.disturbed)
    scores = _relevance(split_document(new), aims, known=bool(edit.kept))
    return any(scores[at] >= LEAST_SCORE for at in edit.fresh)


def worth_watching(
    split: SplitDocument,
    spans: Sequence[int],
    aims: Sequence[str],
    facts: Sequence[Finding],
    *,
    known: bool,
) -> list[Finding]:
    """Makes facts of those spans that would be news if they were fresh."""
    best = islice(_candidates(split, spans, aims, facts, known=known), _most_news(known))
    return [finding_at(split, [at], like) for at, like in best]


def _most_news(known: bool) -> int:
    return MOST_OF_A_KNOWN_SOURCE if known else MOST_OF_A_NEW_SOURCE


def _candidates(
    split: SplitDocument,
    spans: Sequence[int],
    aims: Sequence[str],
    facts: Sequence[Finding],
    *,
    known: bool,
) -> Iterator[tuple[int, Finding]]:
    """Yields the relevant spans that no fact quotes, the best first, with a fact's confidence."""
    watched = {at for fact in facts for at in spans_under(split, fact.start, fact.end)}
    fresh = [at for at in spans if at not in watched and _states_something(split, at)]
    scores = _relevance(split, aims, known=known) if fresh else []
    floor = LEAST_SCORE if known else NEW_SOURCE_SCORE
    for at in sorted((at for at in fresh if scores[at] >= floor), key=lambda at: -scores[at]):
        confidence = round(0.3 + 0.5 * min(scores[at], 1), 2)
        yield at, Finding(start=0, end=0, claim="", confidence=confidence)


def _relevance(split: SplitDocument, aims: Sequence[str], *, known: bool) -> list[float]:
    """For each span, how well it matches the aim that it matches best.

    In a `known` source, a sentence may leave its subject to the title, as "It closed in May" does.
    """
    best = [0.0] * len(split.spans)
    for aim in dict.fromkeys(aims):
        wanted = Relevance(aim, [split])
        titled = known and _is_about(split, wanted)
        for at, score in enumerate(wanted.scores(split)):
            if titled and _leans_on_title(split, at):
                best[at] = max(best[at], score, LEAST_SCORE)
            elif _leans_on_context(split, at) or wanted.coverage(split.terms[at]):
                best[at] = max(best[at], score)
    return best


def _states_something(split: SplitDocument, at: int) -> bool:
    span = split.spans[at]
    is_header = split.headers.get(at + 1) == at
    if span.kind == "heading" or is_header or span.end - span.start > LONGEST_CODE:
        return False
    if span.kind == "prose" and split.sentence(at).endswith("?"):
        return False
    # A heading makes a fact of a bare price.
    if split.contexts[at].headings and _AMOUNT.search(split.sentence(at)):
        return True
    return len(split.terms[at]) >= (_FEWEST_IN_A_ROW if span.kind == "row" else _FEWEST_TERMS)


def _places_saying(sentence: str, split: SplitDocument) -> Iterator[int]:
    """Yields each span that says all that the sentence does."""
    meaning = meaning_of(sentence)
    for at, found in enumerate(split.terms):
        if len(meaning.stems.intersection(found)) >= REPEATED_SHARE * len(meaning.words) > 0:
            other = meaning_of(split.sentence(at))
            covered = len(meaning.words & other.words) >= REPEATED_SHARE * len(meaning.words)
            whole = meaning.names <= other.stems | split.title_terms
            if covered and whole and bears_out(other, meaning):
                yield at


def _meaning_on(split: SplitDocument, at: int) -> Meaning:
    """Reads a sentence, whose first word is a name if the page capitalises it elsewhere too."""
    meaning, first = meaning_of(split.sentence(at)), split.sentence(at).split()[0]
    if first.istitle() and re.search(rf"[\w,] {re.escape(first)}\b", split.text):
        return meaning._replace(names=meaning.names | meaning.openers)
    return meaning


def _least_like(parts: Mapping[int, Meaning], whole: Meaning) -> int:
    def distance(at: int) -> tuple[int, bool]:
        part = parts[at]
        missing = len(missing_figures(part, whole)) + len(missing_names(part, whole))
        return missing, bool(opposed(part.text, whole.text))

    return max(parts, key=distance)


def _tokens(code: str) -> str:
    """Strips code of the fence's language, the layout and the choice of quotation marks."""
    return "".join(code.partition("\n")[2].replace("'", '"').split())


def _is_about(split: SplitDocument, wanted: Relevance) -> bool:
    return 2 * len(split.title_terms & wanted.weights.keys()) > len(split.title_terms)


def _leans_on_context(split: SplitDocument, at: int) -> bool:
    """Whether it is a row or a bare figure, which leave their subject to what stands above."""
    text = split.sentence(at)
    return split.spans[at].kind == "row" or (is_fragment(text) and any(map(str.isdigit, text)))


def _leans_on_title(split: SplitDocument, at: int) -> bool:
    first = split.sentence(at).split()[0]
    named = not split.title_terms.isdisjoint(split.terms[at])
    return named or first in ("It", "Its", "He", "His", "She", "Her", "They", "Their")
