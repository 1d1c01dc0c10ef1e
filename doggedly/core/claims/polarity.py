"""Negation and direction in English: whether one text says the opposite of another."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from doggedly.core.claims.languages import language_of
from doggedly.core.text.terms import terms

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[,;:.!?()|\n—]")
_CONTRACTED = re.compile(r"\b(?:can|wo|(\w+?))(?:n?['’]t|(?<=can)not)\b", re.IGNORECASE)
_NO_NEGATION = re.compile(
    r"\bnot (?:only|just|until|least)\b|\bor not\b|\bno\.? ?(?=\d)|\bno (?:less|fewer|doubt)\b",
    re.IGNORECASE,
)
_NEGATOR = re.compile(r"not|no|never|neither|nor|none|nobody|nothing|without|unable")
# These can stand for a negation, but too often do not for a text to be held to them.
_IMPLIES_NEGATION = re.compile(
    r"(?:fail|lack|absen|den[iy]|refus|declin|against|reject|prevent|exclu|independen|deficien|dispensab|ceas|"
    r"stop|avoid|barel|hardl|rarel|imposs|ineffect|insignif|insuffic|non|un(?!der|i|til))\w*"
    r"|free|zero|few|little|instead|rather|similar|same|only|yet"
)
_CLAUSE_BREAK = re.compile(r"\W|but|while|whereas|although|though|however|because|and|which|who")
_PREFIXED = re.compile(r"(?:un|non)(\w{4,})|(?:in|im|ir|il|dis)(\w{2,}(?:ive|ble|[ae]nt|al|ct|te))")
_REACH = 4
# Two near words in common, or the next one.
_CLOSE_FIT = 1.5

# Each line is an axis: the words of one pole, then those of the other.
_AXES = """
rise rose risen increase grow grew grown growth gain climb soar surge jump raise boost up upward \
expand elevate enhance upregulate higher high more greater larger bigger exceed above over double \
| fall fell fallen decrease decline drop shrink shrank shrunk reduce reduction plunge sink sank \
cut down downward diminish downregulate lower low less fewer smaller below under halve contracted
highest largest biggest greatest most maximum | lowest smallest least fewest minimum
large big huge major majority | small tiny little minor minority
improve better best | worsen worse worst deteriorate impair
promote stimulate activate induce accelerate enable | inhibit suppress block prevent inactivate
before earlier prior precede previous | after later subsequent follow
early earliest first | late latest last
win won victory winner | lose lost loss loser
profit surplus gain | loss lose lost deficit
succeed success successful | fail failure
accept approve allow permit support | reject ban forbid prohibit oppose refuse
include inclusion | exclude exclusion
positive | negative
long longer longest tall taller tallest | short shorter shortest
fast faster fastest quick rapid | slow slower slowest
strong stronger strongest strengthen | weak weaker weakest weaken
old older oldest elder eldest | young younger youngest new newer newest
hot hotter warm warmer | cold colder cool cooler
heavy heavier heaviest | light lighter lightest
expensive costlier | cheap cheaper cheapest
wide wider widen | narrow narrower
north northern northeast northwest | south southern southeast southwest
east eastern northeast southeast | west western northwest southwest
upper top | lower bottom
inside internal inner | outside external outer
open begin began begun start | close end finish stop
buy bought | sell sold
imports | exports
presence present | absence absent
common frequent often | rare seldom
safe | dangerous
true | false
"""
# Their stems are those of other words: "important", "lately", "likely".
_EXACT = frozenset({"imports", "exports", "positive", "internal", "major", "majority", "present"})


class _Word(NamedTuple):
    text: str
    stem: str
    is_content: bool
    sentence: int
    # It is the first thing that a negation applies to, or anywhere in the rest of that clause.
    denied: bool
    under_negation: bool


def opposed(text: str, other: str) -> list[str]:
    """Where `text` negates or reverses what `other` says. Empty unless both can be English."""
    lines = [line for line in other.splitlines() if language_of(line) in ("en", "")]
    if language_of(text) not in ("en", "") or not lines:
        return []
    own, theirs = _words(text.removesuffix("\n")), _words("\n".join(lines))
    return list(dict.fromkeys([*_negations(own, theirs), *_reversals(own, theirs)]))


def poles_of(word: str) -> frozenset[int]:
    """A number for each axis that the word is on, with opposite signs for the opposite poles."""
    return _poles().get(word) or _poles().get("".join(terms(word)) + "-", frozenset())


def _words(text: str) -> list[_Word]:
    text = _NO_NEGATION.sub(" ", _CONTRACTED.sub(lambda word: f"{word[1] or 'can'} not", text))
    text = re.sub(r"\bfail(?:s|ed)? to\b", "not", text)
    words: list[_Word] = []
    sentence, pending, under, previous = 0, False, False, "."
    for token in _TOKEN.findall(text):
        word, in_a_title = token.lower(), token.istitle() and previous not in ".!?:|\n"
        previous = token
        if _NEGATOR.fullmatch(word) and not in_a_title:
            pending = under = True
            continue
        if _CLAUSE_BREAK.fullmatch(word):
            if pending and words and words[-1].sentence == sentence:
                words[-1] = words[-1]._replace(denied=True, under_negation=True)
            pending = under = False
            if word in ".!?\n":
                sentence += 1
        if word[0].isalnum():
            stem = "".join(terms(word))
            words.append(
                _Word(word, stem or word, bool(stem), sentence, pending and bool(stem), under)
            )
            pending = pending and not stem
    return words


def _negations(own: list[_Word], theirs: list[_Word]) -> Iterator[str]:
    for at, word in enumerate(own):
        places = [place for place, other in enumerate(theirs) if other.stem == word.stem]
        if not word.is_content or not (word.denied or any(theirs[p].denied for p in places)):
            continue
        fits = {place: _fit(own, at, theirs, place) for place in places}
        best = [place for place in places if fits[place] == max(fits.values())]
        if word.denied and best and not any(_may_be_negated(theirs, p, own) for p in best):
            yield f'the sentence negates "{word.text}", and the quotes do not'
        elif best and all(theirs[p].denied for p in best) and not _may_be_negated(own, at, theirs):
            yield f'the quotes negate "{word.text}", and the sentence does not'
    stems = {word.stem for word in own if word.is_content}
    shared = [word for word in theirs if word.stem in stems]
    if len(shared) >= 2:
        if any(word.denied for word in own) and not any(map(_is_negative, theirs)):
            yield "the sentence has a negation, and the quotes have none"
        elif all(word.under_negation for word in shared) and not any(map(_is_negative, own)):
            yield "the quotes say this only under a negation"


def _is_negative(word: _Word) -> bool:
    return word.under_negation or bool(_IMPLIES_NEGATION.fullmatch(word.text))


def _may_be_negated(words: list[_Word], at: int, others: list[_Word]) -> bool:
    """Whether a word is negated, or near one that implies it and that the other text lacks."""
    near = words[max(at - 2, 0) : at] + words[at + 1 : at + 2]
    near = [word for word in near if all(word.text != other.text for other in others)]
    return words[at].under_negation or any(
        word.sentence == words[at].sentence and _IMPLIES_NEGATION.fullmatch(word.text)
        for word in near
    )


def _reversals(own: list[_Word], theirs: list[_Word]) -> Iterator[str]:
    spellings = {word.text for word in theirs}
    their_poles = [poles_of(word.text) for word in theirs]
    for at, word in enumerate(own):
        poles = poles_of(word.text)
        if not poles and word.text in spellings:
            continue
        same, opposite = [-1.0], [(0.0, "")]
        for place, other in enumerate(theirs):
            if any(-pole in their_poles[place] for pole in poles) or (
                word.text not in spellings and _prefix_differs(word.text, other.text)
            ):
                if word.under_negation == other.under_negation and other.stem != word.stem:
                    opposite.append((_fit(own, at, theirs, place), other.text))
            elif poles & their_poles[place]:
                same.append(_fit(own, at, theirs, place))
        fit, rival = max(opposite)
        # Beside a word that points the same way, only a clearly better fit counts.
        alone = len(same) == 1 and word.is_content and all(rival != w.text for w in own)
        needed = _CLOSE_FIT + (0 if alone else max(*same, 1))
        if fit >= needed:
            yield f'the sentence says "{word.text}" where the quotes say "{rival}"'


def _prefix_differs(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    match = long.endswith(short) and _PREFIXED.fullmatch(long)
    return bool(match and short in match.groups())


def _fit(own: list[_Word], at: int, theirs: list[_Word], place: int) -> float:
    """How alike the surroundings of two words are: near words in common, and more if in order."""
    (left, right), (their_left, their_right) = _around(own, at), _around(theirs, place)
    if not left and not right:
        return _CLOSE_FIT
    sides = [(left, their_left), (right, their_right)]
    # "A is larger than B" is "B is smaller than A", so there the sides must match.
    compared = all(any(word.text == "than" for word in side) for side in (right, their_right))
    bags = sides if compared else [(left + right, their_left + their_right)]
    fit: float = sum(len(_content(mine) & _content(other)) for mine, other in bags)
    if compared and not fit:
        return 0
    for mine, other in sides:
        for a, b in zip(mine, other, strict=False):
            if a.stem != b.stem:
                break
            fit += 0.75
    return fit


def _around(words: list[_Word], at: int) -> tuple[list[_Word], list[_Word]]:
    """The neighbours in the same sentence, nearest first."""
    left, right = words[max(at - _REACH, 0) : at][::-1], words[at + 1 : at + 1 + _REACH]
    sentence = words[at].sentence
    return [w for w in left if w.sentence == sentence], [w for w in right if w.sentence == sentence]


def _content(words: list[_Word]) -> set[str]:
    return {word.stem for word in words if word.is_content}


@cache
def _poles() -> dict[str, frozenset[int]]:
    poles: dict[str, frozenset[int]] = {}
    for axis, line in enumerate(_AXES.strip().splitlines(), 1):
        for pole, words in zip((axis, -axis), line.split("|"), strict=True):
            for word in words.split():
                stems = [] if word in _EXACT else [stem + "-" for stem in terms(word)]
                for key in (word, *stems):
                    poles[key] = poles.get(key, frozenset()) | {pole}
    return poles
