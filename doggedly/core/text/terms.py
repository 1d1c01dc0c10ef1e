"""The words of a text as lexical search and ranking compare them.

In a language written without spaces, the terms are pairs of neighbouring characters.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

import Stemmer

STOP_WORDS = frozenset(
    """
    a about above after again against all also am an and any are aren as at be because been before
    being below between both but by can cannot could couldn did didn do does doesn doing don down
    during each few for from further had hadn has hasn have haven having he her here hers herself
    him himself his how i if in into is isn it its itself just many may me might more most much must
    my myself no nor not of off on once only or other our ours ourselves out over own s same shall
    she should shouldn so some such t than that the their theirs them themselves then there these
    they this those through to too under until up very was wasn we were weren what when where
    whether which while who whom whose why will with would wouldn you your yours yourself yourselves
    """.split()  # noqa: SIM905
)

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, whose particles are joined to their words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7af\U00020000-\U0002fa1f"
)
# Indic vowel signs are no letters to `\w`, but belong to their word.
_INDIC = "\u0900-\u0963\u0970-\u0dff"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|(\d+(?:\.\d+)+|(?:[^\W_{_UNSPACED}]|[{_INDIC}])+)")
_ASCII_TOKEN = re.compile(r"\d+(?:\.\d+)+|[a-z0-9]+")
_ACCENT = re.compile("[\u0300-\u036f\u00ad]")
_THOUSANDS_COMMA = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_CONTRACTION = re.compile(r"['’](?<=\w.)(?:ll|re|ve|d|m)\b")
_STROKED_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_STROKED = re.compile(f"[{''.join(map(chr, _STROKED_LETTERS))}]")
_LIST = re.compile(r"\b(?:[\w.+#-]{1,40}, ){1,9}[\w.+#-]+,? (?:and|or) [\w+#-]+")
_LONGEST_TERM = 40

_HAN_AND_KANA, _THAI = "\u3040-\u30ff\u3400-\u9fff", "\u0e00-\u0eff"
_PAIR = re.compile(f"[{_HAN_AND_KANA}{_THAI}]{{2}}")
_COUNTED_WORD = re.compile(
    rf"[{_HAN_AND_KANA}]{{1,2}}|[{_THAI}]{{1,4}}|[^\s{_HAN_AND_KANA}{_THAI}]+"
)
# What the stop words are to English: words that ask, and words that only tie others together.
_ASKING = re.compile(
    "[为為]什[么麼]|是?什[么麼](?:时候|時候)?|怎[么麼][样樣]?|如何|[有是]?多少|在?哪[里裡个個些儿年]?"
    "|[请請][问問]|是否|是?[谁誰]|[吗嗎呢]"
    "|どの[くぐ]らい|どのよう[なに]|どれ[くぐ]らい|どうして|いくら|いくつ|いつ|どこ|なぜ|何(?=[でをがの])"
    "|(?:でしょう|です|し?ました|し?ます)か"
    "|เท่าไหร่|เท่าไร|อะไร|ที่ไหน|เมื่อไหร่|เมื่อไร|อย่างไร|ทำไม|ใคร|หรือไม่"
)
# "大坝有多高" is answered by "大坝高…", so here the neighbours close up.
_HOW = re.compile("有多(?!少)")
_PARTICLES = frozenset("的了是在有和与與のはがをにでとへも")


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order and with repeats."""
    folded = _CONTRACTION.sub("", _THOUSANDS_COMMA.sub("", _fold(text)))
    if folded.isascii():
        return [_stem(word) for word in _ASCII_TOKEN.findall(folded) if word not in STOP_WORDS]
    found: list[str] = []
    for run, word in _TOKEN.findall(folded):
        if run:
            found.extend(run[start : start + 2] for start in range(max(len(run) - 1, 1)))
        elif word not in STOP_WORDS:
            found.append(_stem(word))
    return found


def root(term: str) -> str:
    """Cuts a stem shorter, so that "director" meets "directed"."""
    return term[:5]


def keywords(text: str) -> str:
    """The text without its stop words, as a query."""
    words = (word.strip(".,;:!?") for word in text.split())
    return " ".join(word for word in words if word.lower() not in STOP_WORDS) or text


def listed_things(text: str) -> list[str]:
    """The items of a list of single words, as in "asyncio, threading and multiprocessing"."""
    listed = _LIST.search(text)
    return [word for word in re.findall(r"[\w.+#-]+", listed[0]) if terms(word)] if listed else []


def wanted_terms(text: str, occurs: Callable[[str], bool]) -> list[str]:
    """The terms of a question, less the pairs that are no words.

    A pair that straddles two words occurs nowhere, and so would count as the rarest term of all.
    """
    words = terms(_ASKING.sub(" ", _HOW.sub("", text))) or terms(text)
    pairs = {word for word in words if _PAIR.fullmatch(word)}
    known = _PARTICLES.union(*filter(occurs, pairs))
    straddling = {
        pair
        for pair in pairs
        if not occurs(pair) and (known.issuperset(pair) or not _PARTICLES.isdisjoint(pair))
    }
    return [word for word in words if word not in straddling and word not in _PARTICLES]


def count_words(text: str) -> int:
    """Counts words. Where no space parts them, they are taken to be of a usual length."""
    return len(_COUNTED_WORD.findall(text))


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    plain = unicodedata.normalize("NFC", plain)
    return plain.translate(_STROKED_LETTERS) if _STROKED.search(plain) else plain


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    # A stemmer cannot be shared between threads, and a new one costs under a microsecond.
    return str(Stemmer.Stemmer("english", 0).stemWord(word[:_LONGEST_TERM]))
