"""Text that changes on a page without anything having happened: stamps, counters and adverts."""

import re

from doggedly.core.claims import dates_in
from doggedly.core.text.terms import terms

_CLOCK = re.compile(
    r"\b\d{1,2}:\d\d(?::\d\d)?(?: ?[ap]\.?m\b\.?)?(?: ?(?-i:[A-Z]{1,3}T|UTC|Z)\b)?"
    r"|\b(?:\d+|an?) (?:sec|min|hour|day|week|month|year)\w* ago\b|\b(?:to|yester)day\b"
    r"|\bjust now\b|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b",
    re.IGNORECASE,
)
_TO_THE_SECOND = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d")
_STAMP_WORDS = """
    last updated update modified edited revised reviewed checked generated retrieved accessed posted
    published refreshed rendered cached built synced current date time page article site content
    information post entry version revision stand aktualisiert zuletzt
"""
_COUNTER = re.compile(
    r"\d[\d,.]*[km]? (?:page ?views?|views?|comments?|shares?|likes?|reads|replies|min(?:ute)? read"
    r"|(?:people|users|readers|visitors) (?:are |have )?"
    r"(?:online|reading|viewing|(?:viewed|liked|shared|bookmarked)\b.*\bthis))\b"
    r"|\b(?:viewed|read|shared|liked) \d[\d,.]* times|\b(?:views|comments|likes|visits):? \(?\d",
    re.IGNORECASE,
)
_LONGEST_COUNTER = 7
_BOILERPLATE = re.compile(
    r"^\W*(?:(?:advert(?:isement)?|ad|sponsored(?: \w+)?|promot(?:ed|ion)|related(?: \w+)?|trending"
    r"|(?:paid|partner|branded) (?:content|post|feature)|from our (?:sponsor|partner)s?"
    r"|see also|read (?:more|next|also)|share(?: this)?)\s*(?:[:|–—-]\s|\W*$)|sponsored by\b|©)"
    r"|\ball rights reserved\b|\b(?:we|site|website) uses? cookies\b|\bour newsletter\b"
    r"|\bclick here\b|\byou (?:may|might) also (?:like|enjoy)\b"
    r"|\bfor (?:\d+ (?:hours|days)|a limited time) only\W*$|\bwhile (?:stocks|supplies) last\b"
    r"|^(?:readers|customers|viewers) who (?:liked|read|bought|viewed)\b.* also\b",
    re.IGNORECASE,
)
_CALL = re.compile(
    r"\W*(?:subscribe|sign (?:up|in)|log in|buy|shop|order|book|get|try|save|join|follow|download"
    r"|discover|enjoy|claim|grab|donate|register|support|start|win|upgrade|don.t miss)\b",
    re.IGNORECASE,
)
_PITCH = re.compile(
    r"\b(?:now|today|free|your?|our|us|deals?|offers?|sale)\b|% off|!", re.IGNORECASE
)
_SELLS = re.compile(r"[$€£]\d|\b(?:inbox|newsletter|discount|coupon|free trial)\b", re.IGNORECASE)
_TO_THE_READER = re.compile(r"\byour?\b.*[!?]$|\d% off\b.*!", re.IGNORECASE)


def is_noise(sentence: str, title_terms: frozenset[str]) -> bool:
    if _BOILERPLATE.search(sentence) or _TO_THE_READER.search(sentence):
        return True
    if _CALL.match(sentence) and (
        _SELLS.search(sentence) or len(set(_PITCH.findall(sentence.lower()))) > 1
    ):
        return True
    if _COUNTER.search(sentence) and len(set(terms(sentence)) - title_terms) <= _LONGEST_COUNTER:
        return True
    return _is_stamp(sentence, title_terms)


def _is_stamp(sentence: str, title_terms: frozenset[str]) -> bool:
    """A time, with no word but those that speak of the page itself."""
    words = set(terms(sentence)) - title_terms
    if len(words) > 14 or sentence.startswith("|"):
        return False
    rest = sentence
    for date in dates_in(sentence):
        if date.month:
            rest = rest[: date.start].ljust(date.end) + rest[date.end :]
    rest = _CLOCK.sub(" ", rest)
    # With a full stop, "The law was revised in May 2020." is about the law.
    own = frozenset[str]() if sentence.endswith(".") else title_terms
    others = set(terms(rest)).difference(terms(_STAMP_WORDS), own)
    return rest != sentence and len(others) <= (2 if _TO_THE_SECOND.search(sentence) else 0)
