"""English words that point one way or the other."""

from functools import cache

from doggedly.core.text.terms import terms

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


def poles_of(word: str) -> frozenset[int]:
    """A number for each axis that the word is on, with opposite signs for the opposite poles."""
    return _poles().get(word) or _poles().get("".join(terms(word)) + "-", frozenset())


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
