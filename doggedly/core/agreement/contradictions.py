"""Whether two sentences from different sources say the same, or cannot both be true."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from doggedly.core.agreement.namesakes import Relation, Subject
from doggedly.core.agreement.statements import Figure, Statement, Token, same_figure
from doggedly.core.claims import Date, opposed

# The share of the shorter sentence's words that the other must have, to be on the same matter.
SAME_MATTER = 0.5
SAME_WORDING = 0.75

# What happens to a thing once, so that two dates for it cannot both be right.
_ONCE = re.compile(
    r"born|birth|die|death|built|found|establish|open|complet|releas|launch|publish|invent|discov"
)
_PRESENT = re.compile(r"\b(?:is|are|has|have|costs?|employs?|stands?)\b")
_BOUND = frozenset({"over", "under", "above", "below", "than", "up", "before", "after", "until"})
_PRONOUNS = frozenset({"it", "its", "he", "his", "she", "her", "they", "their", "this", "there"})
_CUE_REACH = 2
_LONGEST_SWAP = 6

Swap = tuple[Sequence[Token], Sequence[Token]]


class SourcedStatement(NamedTuple):
    """A statement with its document's subject and year."""

    statement: Statement
    subject: Subject
    year: str


def difference(one: SourcedStatement, other: SourcedStatement, relation: Relation) -> Swap | None:
    """What each says in place of the other. Both are empty if one negates or reverses the other."""
    a, b = one.statement, other.statement
    if relation == "namesakes" or a.text == b.text:
        return None
    versions = relation == "versions"
    if not versions and not _same_subject(one, other, relation):
        return None
    if for_different_years(one, other):
        return None
    aligned, replaced = _align(a, b)
    likeness = len(aligned) / min(len(a.tokens), len(b.tokens))
    # A scrap of a sentence is like too many others.
    likeness = min(likeness, 2 * len(aligned) / max(len(a.tokens), len(b.tokens)))
    alike = len(a.keys & b.keys) >= SAME_MATTER * min(len(a.keys), len(b.keys))
    swaps = list(_cued_figures(a, b)) if alike else []
    if likeness >= SAME_MATTER and len(aligned) > 1:
        if versions:
            swaps += [([x], [y]) for x, y in aligned if _figures_differ(x, y, a, b)]
            swaps += [swap for swap in replaced if _is_alteration(swap, one, other)]
        else:
            swaps += [swap for swap in replaced if _is_another_maker(swap, one, other)]
    if swaps:
        return swaps[0]
    if len(a.keys ^ b.keys) <= 2 < len(a.keys) and opposed(a.text, b.text):
        return (), ()
    return None


def confirms(witness: SourcedStatement, claim: SourcedStatement, relation: Relation) -> bool:
    """Whether the witness has every name and figure of the claim, and most of its other words."""
    statement, known = claim.statement, witness.statement.keys | witness.subject.name
    return (
        relation != "namesakes"
        and len(statement.keys & known) >= SAME_WORDING * len(statement.keys)
        and statement.names <= known
        and all(map(witness.statement.gives, statement.figures))
        and (relation == "versions" or _same_subject(claim, witness, relation))
        and not opposed(statement.text, witness.statement.text)
    )


def other_figure(a: Statement, b: Statement) -> Swap | None:
    """Finds rival figures in two values of one attribute: the same unit, and no amount agrees."""
    if any(map(b.gives, _amounts(a))):
        return None
    pairs = (([x], [y]) for x in a.tokens for y in b.tokens if _figures_differ(x, y, a, b))
    return next(pairs, None)


def _subject(statement: Statement) -> set[str]:
    """The names before the first figure or maker."""
    names: set[str] = set()
    for token in statement.tokens:
        if names and (token.figure or "by" in token.lead):
            break
        names |= {token.key} if token.kind == "name" else set()
    return names


def _names_its_subject(statement: Statement) -> bool:
    first = next((token for token in statement.tokens if not token.figure), None)
    return first is not None and first.kind == "name" and _PRONOUNS.isdisjoint(first.lead)


def _same_subject(one: SourcedStatement, other: SourcedStatement, relation: Relation) -> bool:
    own, theirs = _subject(one.statement), _subject(other.statement)
    if relation == "same_title" or not all(
        _names_its_subject(each.statement) for each in (one, other)
    ):
        if relation == "named_apart":
            return False
        own, theirs = own | one.subject.name, theirs | other.subject.name
        if not (own or theirs):
            return True
    known, they_know = (
        one.statement.keys | one.subject.name,
        other.statement.keys | other.subject.name,
    )
    return bool(own & theirs) and own <= they_know and theirs <= known


def for_different_years(one: SourcedStatement, other: SourcedStatement) -> bool:
    """Whether they are for different years. One in the present tense is for its document's."""
    a, b = one.statement, other.statement
    if all(isinstance(figure, Date) for figure in (*a.figures, *b.figures)):
        return False
    if any(map(_ONCE.fullmatch, a.keys | b.keys)) and all(map(b.gives, _amounts(a))):
        return False
    own, theirs = (
        {str(year) for year in each.statement.years}
        or ({each.year} if each.year and _PRESENT.search(each.statement.text) else set())
        for each in (one, other)
    )
    return bool(own and theirs) and not (own <= theirs or theirs <= own)


def _amounts(statement: Statement) -> list[Figure]:
    return [figure for figure in statement.figures if not isinstance(figure, Date)]


def _align(a: Statement, b: Statement) -> tuple[list[tuple[Token, Token]], list[Swap]]:
    own, theirs = ([token.key for token in each.tokens] for each in (a, b))
    aligned: list[tuple[Token, Token]] = []
    replaced: list[Swap] = []
    for tag, i, j, k, m in SequenceMatcher(None, own, theirs, autojunk=False).get_opcodes():
        if tag == "equal":
            aligned += zip(a.tokens[i:j], b.tokens[k:m], strict=True)
        elif tag == "replace" and max(j - i, m - k) <= _LONGEST_SWAP:
            replaced.append((a.tokens[i:j], b.tokens[k:m]))
    return aligned, replaced


def _figures_differ(x: Token, y: Token, a: Statement, b: Statement) -> bool:
    if not (x.figure and y.figure) or x.key != y.key or _BOUND & {*x.lead} != _BOUND & {*y.lead}:
        return False
    return not (same_figure(x.figure, y.figure) or b.gives(x.figure) or a.gives(y.figure))


def _cued_figures(a: Statement, b: Statement) -> Iterator[Swap]:
    """Dates of the same single event, and amounts in the same words."""
    for at, x in enumerate(a.tokens):
        for place, y in enumerate(b.tokens if x.figure else ()):
            if not _figures_differ(x, y, a, b):
                continue
            if isinstance(x.figure, Date):
                events = _event(a, at)
                cued = bool(events) and events == _event(b, place)
            else:
                own, theirs = _cues(a, at), _cues(b, place)
                # Each having a word of its own, as "male" and "female", may be the whole point.
                cued = bool(own & theirs or x.key != "#") and (own <= b.keys or theirs <= a.keys)
            if cued:
                yield [x], [y]


def _event(statement: Statement, at: int) -> str:
    for token in reversed(statement.tokens[:at]):
        if token.kind != "name":
            return token.key if _ONCE.fullmatch(token.key) else ""
    return ""


def _cues(statement: Statement, at: int) -> set[str]:
    near = statement.tokens[: at + 1 + _CUE_REACH]
    return {token.key for token in near if token.kind == "word"}


def _new(tokens: Sequence[Token], to: Statement) -> list[Token]:
    return [token for token in tokens if token.key not in to.keys and not token.figure]


def _is_alteration(swap: Swap, one: SourcedStatement, other: SourcedStatement) -> bool:
    """Whether one version of a text has another name, or another word for what a thing is."""
    own, theirs = _new(swap[0], other.statement), _new(swap[1], one.statement)
    if not (own and theirs):
        return False
    unheard = any(t.key not in other.subject.vocabulary for t in own) or any(
        t.key not in one.subject.vocabulary for t in theirs
    )
    if all(any(token.kind == "name" for token in side) for side in (own, theirs)):
        return unheard
    return unheard and _classifies(swap[0][0], one.statement)


def _classifies(token: Token, statement: Statement) -> bool:
    at = statement.tokens.index(token)
    return any({"a", "an"} & {*near.lead} for near in statement.tokens[max(at - 2, 0) : at + 1])


def _is_another_maker(swap: Swap, one: SourcedStatement, other: SourcedStatement) -> bool:
    """Whether the names after words like "designed by" differ. Elsewhere a list may be longer."""
    for side, own, rival in ((swap[0], one, other), (swap[1], other, one)):
        before = own.statement.tokens[: own.statement.tokens.index(side[0])][-3:]
        led = any("by" in token.lead for token in (*before, side[0]))
        if not led or side[0].kind != "name" or side[0].key in rival.subject.vocabulary:
            return False
    return True
