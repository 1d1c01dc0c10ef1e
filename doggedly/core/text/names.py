"""Proper names in a text, and whether a title is about one. It relies on capital letters."""

import re
from functools import lru_cache

from doggedly.core.text.terms import STOP_WORDS, terms

_WORD = re.compile(r"\w[\w'’&-]*(?:(?<=\b\w)\.(?:\w\.)*|(?<=\b[A-Z][a-z])\.)?|[^\w\s]")
_JOINERS = frozenset(
    "of the de del della di da du des la le van von der den al el bin ibn y &".split()  # noqa: SIM905
)
_CALENDAR = frozenset(
    """
    January February March April May June July August September October November December
    Monday Tuesday Wednesday Thursday Friday Saturday Sunday
    """.split()  # noqa: SIM905
)
_POSSESSIVE = re.compile(r"['’]s?$")
_QUOTED = re.compile(r'["“]([^"“”]{3,60})["”]')
_TITLE_TAIL = re.compile(r"\s*\(.*|\s+[-–—|·]\s+.*")
_QUALIFIER = re.compile(r" \([\w -]{1,30}\)")


@lru_cache(maxsize=4096)
def names_in(text: str) -> tuple[str, ...]:
    """Runs of capitalised words, and short quotations, in order and each once."""
    found = [name.strip(" ,.") for name in _QUOTED.findall(text) if not name.islower()]
    run: list[re.Match[str]] = []
    for word in [*_WORD.finditer(text), None]:
        if word and _continues(word[0], run):
            run.append(word)
        elif run:
            found.append(_name_of(run, text))
            run = []
    return tuple(name for name in dict.fromkeys(found) if terms(name))


def subjects_of(question: str) -> list[str]:
    """The names in a question, each with any remark in brackets that tells it from namesakes."""
    subjects: list[str] = []
    for name in names_in(question):
        remark = _QUALIFIER.match(question, question.find(name) + len(name))
        if not any(name in subject for subject in subjects):
            subjects.append(name + (remark[0] if remark else ""))
    return subjects


def without_tail(title: str) -> str:
    """Strips a title of the site's name or a remark in brackets."""
    return _TITLE_TAIL.sub("", title)


@lru_cache(maxsize=16384)
def title_match(name: str, title: str) -> float:
    """Scores a title from 0 to 1. A name of one word matches only a title that is that word."""
    wanted = set(terms(name))
    readings = ((title, 1), (without_tail(title), 0.95), (title.partition(",")[0], 0.85))
    matches = [0.0]
    for reading, weight in readings:
        words = set(terms(reading))
        shared = len(wanted & words)
        if shared > 1 or (words and words == wanted):
            # A run of capitals often holds more than the name, such as an office or a party.
            matches.append(weight * max(shared / len(wanted | words), 0.6 if words < wanted else 0))
    return max(matches)


def _continues(word: str, run: list[re.Match[str]]) -> bool:
    if word[0].isupper():
        return True
    return bool(run) and (word in _JOINERS or (word[0].isdigit() and run[-1][0] not in _JOINERS))


def _name_of(run: list[re.Match[str]], text: str) -> str:
    while run[-1][0] in _JOINERS:
        run.pop()
    # The first word of a text has its capital anyway.
    if run[0].start() == 0:
        if len(run) == 1:
            return ""
        while run and run[0][0].lower() in STOP_WORDS:
            run.pop(0)
    if all(word[0] in _CALENDAR or word[0][0].isdigit() for word in run):
        return ""
    return _POSSESSIVE.sub("", text[run[0].start() : run[-1].end()])
