"""Whether the evidence holds the names in a text. It relies on capital letters."""

import re
import unicodedata
from itertools import groupby, pairwise

from doggedly.core.claims.dates import dates_in
from doggedly.core.claims.quantities import quantities_in
from doggedly.core.claims.verbatim import without_addresses
from doggedly.core.text.terms import STOP_WORDS, terms

_TOKEN = re.compile(r"(?:[A-Z]\.){2,}|[^\W_\u3040-\u9fff]+|[.!?:;,|\n(\"“]")
_CODE = re.compile(r"(?<![A-Za-z\d])([A-Za-z]+)-?(\d+)(?![\d,.]\d)")
_LONGEST_ABBREVIATION = 8
_GLOSS = re.compile(r"(?<=[a-z] )\([a-z]?[A-Z][A-Z\d-]+s?\)")
_OPENS = frozenset('.!?:|\n"“')
_ADJECTIVE = re.compile(r"(?:ian|ean|an|ese|ish|ic|i|n)s?$")
_COMMON_NOUN = re.compile(r"\w{3,}(?:tions?|sions?|ments?|ing|ity|ness|ly|ed|ers|ists|ies)")


def unknown_names(text: str, known: str) -> list[str]:
    own, theirs = _tokens(_GLOSS.sub(" ", _without_figures(text))), _tokens(known)
    present = _presence(own, theirs)
    complaints = []
    for is_name, group in groupby(range(len(own)), lambda at: _is_capitalised(own[at])):
        run = list(group)
        missing = [at for at in run if not present[at]] if is_name else []
        if not missing or _abbreviated([own[at] for at in run], theirs):
            continue
        opens = run[0] == 0 or own[run[0] - 1] in _OPENS
        if any(_replaces(own, at, theirs, opens and at == run[0]) for at in missing):
            wrong = True
        else:
            # The first word has its capital anyway, and "Marie Curie" may stand for "Curie".
            missing = [at for at in missing if not (opens and at == run[0] and own[at].istitle())]
            # Symbols such as Kat8 have too many spellings to be missed, unless one is replaced.
            missing = [at for at in missing if own[at].isalpha() and not _is_mixed(own[at])]
            is_lone_name = len(run) == (2 if opens else 1)
            wrong = 2 * len(missing) > len(run) or (len(missing) == 1 and is_lone_name)
        if wrong:
            complaints.append(f'the name "{" ".join(own[at] for at in run)}" is not in the quotes')
    return complaints


def altered_codes(text: str, known: str) -> list[str]:
    """Finds altered codes, such as H5N1 for H1N1. Codes are the same in every language."""
    squashed = re.sub(r"[-\s]", "", known.casefold())
    rivals = {letters.casefold() for letters, _ in _CODE.findall(known)}
    return [
        f'the name "{code[0]}" is not in the quotes'
        for code in _CODE.finditer(_without_figures(text))
        if code[1].casefold() in rivals and (code[1] + code[2]).casefold() not in squashed
    ]


def _without_figures(text: str) -> str:
    rest = without_addresses(text)
    spans = [(each.start, each.end) for each in dates_in(text)]
    for start, end in spans + [(each.start, each.end) for each in quantities_in(text)]:
        # Cut out of a word, it would leave a name that the quotes do not have.
        if not text[end : end + 1].isupper():
            rest = rest[:start] + ",".center(end - start) + rest[end:]
    return rest


def _tokens(text: str) -> list[str]:
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    text = re.sub(r"\b([A-Z]|Mr|Mrs|Ms|Dr|St|Prof)\.(?= )(?<!\.\w\.)", r"\1", text)
    return [token.replace(".", "") or "." for token in _TOKEN.findall(text)]


def _is_capitalised(token: str) -> bool:
    if token.isupper():
        return len(token) > 1
    return token != token.lower() and token.lower() not in STOP_WORDS


def _is_mixed(token: str) -> bool:
    return bool(re.fullmatch(r"[a-z]+[A-Z]{2}\w*|\w*[a-z][A-Z]+", token))


def _presence(own: list[str], theirs: list[str]) -> list[bool]:
    words = {token.casefold() for token in theirs}
    joined = {(a + b).casefold() for a, b in pairwise(theirs)}
    stems = set(terms(" ".join(theirs)))
    names = [token for token in theirs if _is_capitalised(token)]
    initials = "".join(token[0] for token in theirs if token.lower() not in STOP_WORDS).upper()
    capitals = "".join(token[0] if token[0].isupper() else " " for token in theirs if token != "of")

    symbols = [name.casefold() for name in names if not name.istitle() or not name.isalpha()]
    spelt = " ".join(token for token in [*theirs, ".", *own] if token[1:].islower()).casefold()

    def is_present(token: str) -> bool:
        word, short = token.casefold(), token.removesuffix("s")
        if word in words or word in joined or short.casefold() in words:
            return True
        if short.isupper() and (short in capitals or (len(short) > 2 and short in initials)):
            return True
        if not token.istitle() or not token.isalpha():
            return any(word in other for other in symbols) or _spelt_out(short, spelt)
        return stems.issuperset(terms(token)) or any(_derived(token, name) for name in names)

    # A file's name often runs words together, as NORTHSEA_2021 does.
    runs = (range(at, at + size) for size in (2, 3) for at in range(len(own) - size + 1))
    fused = {
        at for run in runs if "".join(own[run.start : run.stop]).casefold() in words for at in run
    }
    return [
        not _is_capitalised(token) or at in fused or is_present(token)
        for at, token in enumerate(own)
    ]


def _spelt_out(abbreviation: str, words: str) -> bool:
    """Whether its letters begin neighbouring words."""
    if not (abbreviation.isalpha() and len(abbreviation) <= _LONGEST_ABBREVIATION):
        return False
    initials = r"\w* (?:of |and |for )?".join(abbreviation.casefold())
    return bool(re.search(rf"\b{initials}", words))


def _derived(one: str, other: str) -> bool:
    """Whether one name is derived from another, as Italian is from Italy."""
    for adjective, place in ((one, other), (other, one)):
        base = _ADJECTIVE.sub("", adjective)
        if base != adjective and len(base) > 3 and re.fullmatch(rf"{base}[aeioy]{{0,2}}", place):
            return True
    return False


def _abbreviated(run: list[str], theirs: list[str]) -> bool:
    initials = "".join(token[0] for token in run)
    return len(run) > 1 and any(token in (initials, "".join(run)) for token in theirs)


def _replaces(own: list[str], at: int, theirs: list[str], opens: bool) -> bool:
    """Whether the evidence has another name in the same place."""
    before, after = own[at - 1] if at else "", own[at + 1 : at + 5]
    for place, rival in enumerate(theirs):
        if not _is_capitalised(rival) or rival in own:
            continue
        following = theirs[place + 1 : place + 5]
        if after and after[:1] == following[:1] and _is_capitalised(after[0]):
            return True
        if place and before == theirs[place - 1] and _is_capitalised(before):
            return True
        if opens and not _COMMON_NOUN.fullmatch(own[at]):
            inside = place > 0 and theirs[place - 1] not in _OPENS
            length = 2 if inside else 4
            if len(after) >= length and after[:length] == following[:length]:
                return True
    return False
