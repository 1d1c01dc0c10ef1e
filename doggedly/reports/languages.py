"""The language of a question, and Doggedly's own words in it."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

# Frequent words of questions. Unlike in `core.claims`, names and loanwords cannot outvote them.
_COMMON = {
    "en": "the what which who how why when where is are was were does do did of and in to for with",
    "de": "der die das den dem ein eine und ist sind wie was wer wo wann warum welche welcher"
    " welches von für mit im hat wurde vergleiche funktioniert funktionieren",
    "fr": "le la les un une des du de et est sont que quel quelle quels quelles qui comment"
    " pourquoi combien où quand dans pour en comparez",
    "es": "el la los las un una del de y es son que qué cuál cuáles quién cómo por cuánto cuántos"
    " cuándo dónde en para compara",
    "vi": "là gì của và có không bao nhiêu như thế nào ở đâu tại sao những các được khi sánh về",
}
_KANA = re.compile("[\u3040-\u30ff]")
_HAN = re.compile("[\u4e00-\u9fff]")


def language_of(question: str) -> str:
    """Guesses a question's language among those of `words.toml`, or else English."""
    words = re.findall(r"\w+", unicodedata.normalize("NFC", question).casefold())
    votes = {
        language: sum(map(common.split().count, words)) for language, common in _COMMON.items()
    }
    votes["es"] += question.count("¿")
    best = max(votes, key=votes.__getitem__)
    # "What is 青藏铁路?" only names something Chinese.
    if not votes[best] or not re.match(r"[¿\s]*[A-Za-zÀ-ỹ]", question):
        if _KANA.search(question):
            return "ja"
        if _HAN.search(question):
            return "zh"
    return best


def translated(english: str, language: str) -> str:
    return _words().get(english, {}).get(language, english)


@cache
def _words() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
