"""A guess at a text's language, from its script and its commonest words."""

import re
from collections import Counter
from functools import lru_cache

# None of the foreign words is common in English.
_MARKERS = {
    "en": "the and that with from this were are has have had been which not it its by their than "
    "they he she his who or but does did can there these those after when between about into",
    "de": "der die das und ist nicht ein eine einer einen einem mit von für auf im dem des wurde "
    "wurden sind zu zum zur bei um nach aus über sich auch als wird hatte etwa rund sie seit bis",
    "fr": "le les une est et dans qui que pas au aux avec sont été ont il elle cette ce sur pour "
    "du des de la en",
    "es": "el los las una es y que por para con del fue se su más como entre de la en",
    "pt": "os uma é não foi em com dos das da na ao pelo pela que de para",
    "it": "il gli della delle di che è sono nel nella una con del ha",
    "nl": "het een van zijn niet voor werd ook op naar bij heeft de en",
    "vi": "và của là có không được trong với cho các những một này đã năm tháng ngày người từ đến "
    "vào khoảng triệu tỷ nghìn tăng giảm",
    "other": "och att är og ikke er på się jest nie że oraz bir ve ile yang dan untuk dengan "
    "adalah ja oli että",
}
_ALSO_ELSEWHERE = frozenset("a an in is was of to on for as at be no will".split())  # noqa: SIM905
_NAME_PARTICLE = re.compile(r"\b(?:(?:de|del|della|la|le|van|von|da|di|du|y|el) )+(?=[A-Z])|et al")
_ASIDE = re.compile(r'\([^()]*\)|["“„«][^"“”„«»]*["”“»]|\S*[/@]\S*')
_ENGLISH_ENDING = re.compile(r"[a-z]{3,}(?:ed|ly|ing|ous|ness|ity|[^aeiou]es)")
_SCRIPTS = {
    "zh": (re.compile("[\u3400-\u9fff]"), 2),
    "ja": (re.compile("[\u3040-\u30ff]"), 0.5),
    "ko": (re.compile("[\uac00-\ud7af]"), 2),
    "ru": (re.compile("[\u0400-\u04ff]"), 5),
    "other": (re.compile("[\u0370-\u03ff]{2}|[\u0530-\u1dff]"), 4),
}
_VIETNAMESE_LETTER = re.compile("[\u1ea0-\u1ef9ơưđ]")

DECIMAL_COMMA = frozenset({"de", "fr", "es", "pt", "it", "nl", "vi", "ru"})


@lru_cache(maxsize=4096)
def language_of(text: str) -> str:
    """A two-letter code, "other", or nothing where the text is too short to tell."""
    return _likeliest(_ASIDE.sub(" ", text)) or _likeliest(text)


def _likeliest(text: str) -> str:
    # Half points, so that a word of several languages counts for less than a word of one.
    scores = Counter({"en": 0})
    for position, word in enumerate(re.findall(r"[^\W\d_]+", _NAME_PARTICLE.sub(" ", text))):
        if word.islower() or (position == 0 and word.istitle()):
            scores.update(_votes(word.lower()))
    if not text.isascii():
        for language, (script, letters_a_word) in _SCRIPTS.items():
            scores[language] += round(2 * len(script.findall(text)) / letters_a_word)
    language, score = scores.most_common(1)[0]
    return language if score >= 2 else ""


@lru_cache(maxsize=50_000)
def _votes(word: str) -> tuple[str, ...]:
    languages = tuple(code for code, words in _MARKERS.items() if f" {word} " in f" {words} ")
    if languages:
        return languages * 2
    if word in _ALSO_ELSEWHERE or _ENGLISH_ENDING.fullmatch(word):
        return ("en",)
    if _VIETNAMESE_LETTER.search(word):
        return ("vi", "vi")
    return ("other",) if re.search("[à-ž]", word) else ()
