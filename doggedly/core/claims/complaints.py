"""Which rules apply to a text, given its language and that of its evidence."""

from collections.abc import Iterable, Iterator

from doggedly.core.claims.figures import unknown_figures
from doggedly.core.claims.languages import language_of
from doggedly.core.claims.naming import altered_codes, unknown_names
from doggedly.core.claims.places import misplaced
from doggedly.core.claims.polarity import opposed
from doggedly.core.claims.verbatim import unknown_addresses, unknown_quotations
from doggedly.core.text.sentences import STRUCK, without_struck
from doggedly.core.text.terms import root, terms

# One word in common counts for nothing in a sentence of four, nor do two in one of sixteen.
_FEW_SHARED = 4
_FEWEST_TERMS = 3


def unsupported(text: str, evidence: Iterable[str], *, inference: bool = False) -> list[str]:
    """What is wrong with `text`, in words that a model can repair from. Empty means accepted.

    An inference may also calculate with the evidence's numbers, and draw a conclusion in words
    of its own.
    """
    text, pieces = _as_stated(text, evidence)
    known = "\n".join(pieces)
    complaints = [*_lacking(text, pieces, inference=inference), *altered_codes(text, known)]
    if language := _shared_language(text, pieces):
        # German gives every noun a capital.
        if language != "de":
            complaints += unknown_names(text, known)
        complaints += _unrelated(text, known, inference=inference)
    if not inference:
        complaints += [*opposed(text, known), *misplaced(text, pieces)]
    return list(dict.fromkeys(complaints))


def invented(text: str, evidence: Iterable[str]) -> list[str]:
    """Only the numbers, addresses and quotations that the evidence lacks."""
    return list(dict.fromkeys(_lacking(*_as_stated(text, evidence), inference=False)))


def _lacking(text: str, pieces: list[str], *, inference: bool) -> Iterator[str]:
    known = "\n".join(pieces)
    yield from unknown_addresses(text, known)
    yield from unknown_quotations(text, known)
    yield from unknown_figures(text, pieces, inference=inference)


def _as_stated(text: str, evidence: Iterable[str]) -> tuple[str, list[str]]:
    """Leaves out crossed-out words. They support nothing, and may be repeated only as marked."""
    pieces = list(dict.fromkeys(evidence))
    for mark in {mark for piece in pieces for mark in STRUCK.findall(piece)}:
        text = text.replace(mark, " ")
    return text, [piece for piece in map(without_struck, pieces) if piece.strip()]


def _shared_language(text: str, pieces: list[str]) -> str:
    """Names the text's language if the evidence can be expected to have its words."""
    own, theirs = language_of(text), {language_of(piece) for piece in pieces} - {""}
    if own:
        return own if own != "other" and (theirs or {"en"}) == {own} else ""
    words = set(terms(" ".join(word for word in text.split() if word.islower())))
    shared = words.intersection(terms(" ".join(pieces)))
    return "en" if theirs <= {"en"} and 2 * len(shared) > len(words) else ""


def _unrelated(text: str, known: str, *, inference: bool) -> list[str]:
    own = {root(term) for term in terms(text)}
    shared = own.intersection(map(root, terms(known)))
    few = not inference and _FEW_SHARED * len(shared) ** 2 <= len(own)
    if len(own) >= _FEWEST_TERMS and (few or not shared):
        return ["the sentence has next to nothing in common with its quotes"]
    return []
