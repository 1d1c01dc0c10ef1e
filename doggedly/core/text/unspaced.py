"""Languages written without spaces, whose terms are pairs of neighbouring characters."""

import re
from collections.abc import Callable

from doggedly.core.text.terms import terms

_HAN_AND_KANA, _THAI = "\u3040-\u30ff\u3400-\u9fff", "\u0e00-\u0eff"
_PAIR = re.compile(f"[{_HAN_AND_KANA}{_THAI}]{{2}}")
_WORD = re.compile(rf"[{_HAN_AND_KANA}]{{1,2}}|[{_THAI}]{{1,4}}|[^\s{_HAN_AND_KANA}{_THAI}]+")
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
    """Where no space parts them, words are taken to be of a usual length."""
    return len(_WORD.findall(text))
