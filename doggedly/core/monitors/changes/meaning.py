"""Whether two wordings of one matter say the same."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from doggedly.core.agreement.statements import Figure, same_figure, statement_of
from doggedly.core.claims import Date, Quantity, opposed
from doggedly.core.claims.polarity import poles_of
from doggedly.core.monitors.records import ChangeKind
from doggedly.core.text.terms import root, terms

_WORD = re.compile(r"[^\W\d_]+")
NEGATOR = re.compile(
    r"\b(?:not(?! only| just| until)|no(?!\.? ?\d| less| fewer)|never|cannot|neither|none|nobody"
    r"|nothing|without|unable|fail(?:s|ed)? to|nicht|kein\w*|nie|pas|jamais|nunca|não|không|не)\b"
    r"|n['’]t\b|[不没未]",
    re.IGNORECASE,
)
_NEGATIVE_PREFIX = re.compile(r"(?:un|non|in|im|ir|il|dis)(\w{4,})")
# Versions and models, which are not amounts: 3.10 is not 3.1.
_CODE = re.compile(r"\b\d+(?:\.\d{1,2}){2,}\b|\b[A-Za-z]+-?\d\w*(?:\.\d+)*")
_NAMED_VERSION = re.compile(r"(?:[A-Z]\w+|version|release) (\d+\.\d+)\b(?!\.\d| ?(?:%|[mb]illi))")
_FIELD = re.compile(r"([^:.|]{1,40}): ([^:]{1,40})")
_LONGEST_VALUE = 3
_TELLING_TERMS = 6
# "5.2 million" is another way to write 5,213,000, but "5 million" is not one to write 5.2 million.
_ROUNDED_AWAY = 100


class Meaning(NamedTuple):
    """`words` are the roots of all but the figures. `names` are whole stems, among them codes.

    `openers` are the first words of the sentences, whose capitals do not tell if they are names.
    """

    text: str
    words: frozenset[str]
    names: frozenset[str]
    openers: frozenset[str]
    stems: frozenset[str]
    figures: tuple[Figure, ...]

    @property
    def marks(self) -> frozenset[str]:
        """All by which a sentence is known again."""
        return self.words.union(
            f"#{each.year}" if isinstance(each, Date) else f"#{each.value:.6g}"
            for each in self.figures
        )


@lru_cache(maxsize=4096)
def meaning_of(sentence: str) -> Meaning:
    statement = statement_of(sentence)
    codes = {code.lower().replace("-", "").lstrip("v") for code in _CODE.findall(statement.text)}
    codes.update(_NAMED_VERSION.findall(statement.text))
    words = [token for token in statement.tokens if not token.figure]
    first = words[0] if words and words[0] is statement.tokens[0] and not words[0].lead else None
    names = {token.key for token in words if token.kind == "name" and token is not first}
    stems = frozenset(token.key for token in words)
    return Meaning(
        statement.text,
        frozenset(map(root, stems)),
        frozenset(name for name in names if name.isalpha() or name.isdigit()) | codes,
        frozenset([first.key] if first else []),
        stems.union(codes, terms(statement.text)),
        statement.figures,
    )


def is_telling(sentence: str) -> bool:
    """Whether a sentence is about one thing wherever it stands, unlike "It opened in 1990"."""
    return len(terms(sentence)) >= _TELLING_TERMS


def is_fragment(text: str) -> bool:
    """Whether a text is a row, or a few words such as "$29 a month" that are no sentence."""
    return text.startswith("|") or not (is_telling(text) or text.endswith(tuple(".!?。！？")))


def together(parts: Iterable[Meaning]) -> Meaning:
    texts, words, names, openers, stems, figures = zip(*parts, strict=True)
    sets = (frozenset[str]().union(*each) for each in (words, names, openers, stems))
    return Meaning(
        " ".join(texts), next(sets), next(sets), next(sets), next(sets), sum(figures, ())
    )


def verdict(
    old: Meaning, new: Meaning, old_page: Iterable[str] = (), new_page: Iterable[str] = ()
) -> ChangeKind | None:
    """Names the kind of change, or None for a rewording. A name that only comes or goes is no
    change if the other version has it elsewhere on its page, as when "she" stands for it."""
    if _is_reversed(old, new):
        return "contradicted"
    if missing_figures(old, new) or missing_figures(new, old) or _figures_swapped(old, new):
        return "revised"
    lost, gained = missing_names(old, new), missing_names(new, old)
    if (lost and gained) or lost.difference(new_page) or gained.difference(old_page):
        return "revised"
    opener_swapped = old.openers - new.stems and new.openers - old.stems
    if (lost or gained) and opener_swapped:
        return "revised"
    return "revised" if _field_differs(old, new) else None


def bears_out(witness: Meaning, claim: Meaning) -> bool:
    """Whether one sentence supports another that has the same words and names."""
    return not (missing_figures(claim, witness) or _is_reversed(claim, witness))


def missing_figures(one: Meaning, other: Meaning) -> list[Figure]:
    """Lists the figures that the other lacks. Each matches only one: 2-2 is not 2-1."""
    spare, missing = list(other.figures), []
    for figure in one.figures:
        match = next((each for each in spare if _is_same(figure, each)), None)
        if match:
            spare.remove(match)
        else:
            missing.append(figure)
    if spare:
        return missing
    return [each for each in missing if not any(_is_same(each, own) for own in other.figures)]


def missing_names(one: Meaning, other: Meaning) -> frozenset[str]:
    """Lists the names that the other lacks. An abbreviation matches names with its initials."""
    lost, gained = one.names - other.stems, other.names - one.stems
    if lost and gained:
        for short, long in ((lost, gained), (gained, lost)):
            initials = sorted(name[0] for name in long)
            if len(long) > 1 and sorted("".join(short)) == initials:
                return frozenset()
    return lost


def _is_same(one: Figure, other: Figure) -> bool:
    if not (isinstance(one, Quantity) and isinstance(other, Quantity)):
        # 1,500 is an amount and 1500 may be a year.
        date, rest = (one, other) if isinstance(one, Date) else (other, one)
        if isinstance(date, Date) and isinstance(rest, Quantity):
            return not date.month and date.year == rest.value / rest.factor
        return same_figure(one, other)
    if one.unit != other.unit:
        bare = not (one.unit and other.unit)
        return bare and math.isclose(one.value / one.factor, other.value / other.factor)
    fine, coarse = sorted((one.step, other.step))
    rounded = one.factor != other.factor or coarse >= _ROUNDED_AWAY * fine
    return math.isclose(one.value, other.value) or (rounded and one.agrees_with(other))


def _is_reversed(old: Meaning, new: Meaning) -> bool:
    """Whether the sense is reversed. A negation and an opposite cancel: "not large" is "small"."""
    before, after = (_WORD.findall(each.text) for each in (old, new))
    lost, gained = _plain_words(before, after), _plain_words(after, before)
    turned = any(_are_opposites(one, other) for one in lost for other in gained)
    if turned and " than " in old.text:
        # "A is larger than B" is "B is smaller than A".
        turned = bool(opposed(new.text, old.text))
    negated = len(NEGATOR.findall(old.text)) != len(NEGATOR.findall(new.text))
    if negated and not turned and old.words - new.words and new.words - old.words:
        # Another word may hold the negation, as "lacks" does.
        return bool(opposed(new.text, old.text) or opposed(old.text, new.text))
    return turned != negated


def _plain_words(words: Sequence[str], others: Sequence[str]) -> set[str]:
    """The words that are used more often than among the `others`."""
    own, theirs = ([word.lower() for word in each] for each in (words, others))
    plain = {word.lower() for at, word in enumerate(words) if word.islower() or not at}
    return {word for word in plain if own.count(word) > theirs.count(word)}


def _are_opposites(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if (prefixed := _NEGATIVE_PREFIX.fullmatch(long)) and prefixed[1] == short:
        return True
    return any(-pole in poles_of(other) for pole in poles_of(one))


def _figures_swapped(old: Meaning, new: Meaning) -> bool:
    """The same words in the same order, with the figures in other places."""
    own, theirs = statement_of(old.text).tokens, statement_of(new.text).tokens
    same_words = [(t.key, t.lead) for t in own] == [(t.key, t.lead) for t in theirs]
    return same_words and not all(map(_is_same, old.figures, new.figures))


def _field_differs(old: Meaning, new: Meaning) -> bool:
    """Whether a field has another value. In "Status: beta" or a short cell, any word counts."""
    if old.text.startswith("|") and new.text.startswith("|"):
        cells = ([meaning_of(cell).words for cell in each.text.split("|")] for each in (old, new))
        own, theirs = ({cell for cell in row if len(cell) <= _LONGEST_VALUE} for row in cells)
        signs = (re.findall(r"[✓✔✅✗✘❌]", each.text) for each in (old, new))
        return bool(own - theirs and theirs - own) or next(signs) != next(signs)
    one, other = _FIELD.fullmatch(old.text), _FIELD.fullmatch(new.text)
    if not (one and other) or terms(one[1]) != terms(other[1]):
        return False
    before, after = meaning_of(one[2]).words, meaning_of(other[2]).words
    return before != after and max(len(before), len(after)) <= _LONGEST_VALUE
