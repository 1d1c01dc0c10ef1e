"""Which fresh text bears on what a monitor is after."""

from collections.abc import Sequence

from doggedly.core.evidence import Document
from doggedly.core.extractive.quoting import LEAST_SCORE
from doggedly.core.monitors.changes.edits import Edit
from doggedly.core.monitors.changes.meaning import bears_out, meaning_of
from doggedly.core.text.passages import LONGEST_CODE, Relevance, SplitDocument, split_document

# A source that nothing is known of must match better than one that is known to be on the topic.
STRANGER_SCORE = 0.4
MOST_OF_A_STRANGER, MOST_OF_A_KNOWN_SOURCE = 3, 10
REPEATED_SHARE = 0.75
_FEWEST_TERMS, _FEWEST_IN_A_ROW = 3, 2


def bears_on(new: Document, edit: Edit, aims: Sequence[str]) -> bool:
    """Whether there is anything that a model should be paid to look at."""
    if edit.disturbed or not edit.fresh:
        return bool(edit.disturbed)
    scores = relevance(split_document(new), aims, known=bool(edit.kept))
    return any(scores[at] >= LEAST_SCORE for at in edit.fresh)


def relevance(split: SplitDocument, aims: Sequence[str], *, known: bool) -> list[float]:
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
            elif split.spans[at].kind == "row" or wanted.coverage(split.terms[at]):
                best[at] = max(best[at], score)
    return best


def states_something(split: SplitDocument, at: int) -> bool:
    span = split.spans[at]
    is_header = split.headers.get(at + 1) == at
    if span.kind == "heading" or is_header or span.end - span.start > LONGEST_CODE:
        return False
    if span.kind == "prose" and split.sentence(at).endswith("?"):
        return False
    return len(split.terms[at]) >= (_FEWEST_IN_A_ROW if span.kind == "row" else _FEWEST_TERMS)


def place_saying(sentence: str, split: SplitDocument) -> int | None:
    """A span that says all that the sentence does."""
    meaning = meaning_of(sentence)
    for at, found in enumerate(split.terms):
        if len(meaning.stems.intersection(found)) >= REPEATED_SHARE * len(meaning.words) > 0:
            other = meaning_of(split.sentence(at))
            covered = len(meaning.words & other.words) >= REPEATED_SHARE * len(meaning.words)
            whole = meaning.names <= other.stems | split.title_terms
            if covered and whole and bears_out(other, meaning):
                return at
    return None


def _is_about(split: SplitDocument, wanted: Relevance) -> bool:
    return 2 * len(split.title_terms & wanted.weights.keys()) > len(split.title_terms)


def _leans_on_title(split: SplitDocument, at: int) -> bool:
    first = split.sentence(at).split()[0]
    named = not split.title_terms.isdisjoint(split.terms[at])
    return named or first in ("It", "Its", "He", "His", "She", "Her", "They", "Their")
