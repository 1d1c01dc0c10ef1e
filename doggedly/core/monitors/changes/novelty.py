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
SAID_BEFORE = 0.75
_FEWEST_TERMS = 3


def bears_on(new: Document, edit: Edit, aims: Sequence[str]) -> bool:
    """Whether there is anything that a model should be paid to look at."""
    if edit.disturbed or not edit.fresh:
        return bool(edit.disturbed)
    scores = relevance(split_document(new), aims, known=bool(edit.kept))
    return any(scores[at] >= LEAST_SCORE for at in edit.fresh)


def relevance(page: SplitDocument, aims: Sequence[str], *, known: bool) -> list[float]:
    """For each span, how well it matches the aim that it matches best.

    In a `known` source, a sentence may leave its subject to the title, as "It closed in May" does.
    """
    best = [0.0] * len(page.spans)
    for aim in dict.fromkeys(aims):
        wanted = Relevance(aim, [page])
        titled = known and _is_about(page, wanted)
        for at, score in enumerate(wanted.scores(page)):
            if titled and _leans_on_title(page, at):
                best[at] = max(best[at], score, LEAST_SCORE)
            elif page.spans[at].kind == "row" or wanted.coverage(page.terms[at]):
                best[at] = max(best[at], score)
    return best


def states_something(page: SplitDocument, at: int) -> bool:
    span = page.spans[at]
    is_header = page.headers.get(at + 1) == at
    if span.kind == "heading" or is_header or span.end - span.start > LONGEST_CODE:
        return False
    if span.kind == "prose" and page.sentence(at).endswith("?"):
        return False
    return len(page.terms[at]) >= _FEWEST_TERMS - (span.kind == "row")


def place_saying(sentence: str, page: SplitDocument) -> int | None:
    """A span that says all that the sentence does."""
    said = meaning_of(sentence)
    for at, found in enumerate(page.terms):
        if len(said.stems.intersection(found)) >= SAID_BEFORE * len(said.words) > 0:
            other = meaning_of(page.sentence(at))
            covered = len(said.words & other.words) >= SAID_BEFORE * len(said.words)
            whole = said.names <= other.stems | page.title_terms
            if covered and whole and bears_out(other, said):
                return at
    return None


def _is_about(page: SplitDocument, wanted: Relevance) -> bool:
    return 2 * len(page.title_terms & wanted.weights.keys()) > len(page.title_terms)


def _leans_on_title(page: SplitDocument, at: int) -> bool:
    first = page.sentence(at).split()[0]
    named = not page.title_terms.isdisjoint(page.terms[at])
    return named or first in ("It", "Its", "He", "His", "She", "Her", "They", "Their")
