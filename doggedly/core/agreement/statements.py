"""A sentence as it is compared with another source's: its words, names and figures in order."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from doggedly.core.claims import Date, Quantity, dates_in, quantities_in
from doggedly.core.text.sentences import split_sentences, without_struck
from doggedly.core.text.terms import terms

Figure = Date | Quantity

_FOOTNOTE = re.compile(r"\[ ?\d{1,3} ?\]")
_WORD = re.compile(r"[^\W_]+")
_OPENING_VERB = re.compile(r"\w+ (?:by|as|to|in|on|at) ")
_LONGEST_WORDS = 80


class Token(NamedTuple):
    """`key` is a stem, or for a figure its unit. `lead` has the stop words just before it."""

    key: str
    kind: Literal["word", "name", "figure"]
    lead: tuple[str, ...]
    figure: Figure | None = None

    @property
    def value(self) -> str:
        if isinstance(self.figure, Date):
            return f"{self.figure.year}-{self.figure.month}-{self.figure.day}"
        return f"{self.figure.value:.10g}{self.key}" if self.figure else self.key


class Statement(NamedTuple):
    text: str
    tokens: tuple[Token, ...]
    keys: frozenset[str]
    names: frozenset[str]
    figures: tuple[Figure, ...]

    @property
    def years(self) -> set[int]:
        return {each.year for each in self.figures if isinstance(each, Date) and each.year}

    def gives(self, figure: Figure) -> bool:
        """Whether it states this figure. A year alone does not give a day in that year."""
        if isinstance(figure, Date):
            return any(isinstance(own, Date) and figure.includes(own) for own in self.figures)
        return any(same_figure(figure, own) for own in self.figures)


@lru_cache(maxsize=4096)
def statements_in(text: str) -> tuple[Statement, ...]:
    """Splits text into statements, leaving out code and runs too long to be a sentence."""
    spans = (span for span in split_sentences(text) if span.kind != "code")
    sentences = (text[span.start : span.end] for span in spans)
    found = (statement_of(each) for each in sentences if len(each.split()) <= _LONGEST_WORDS)
    return tuple(each for each in found if each.tokens)


def same_figure(one: Figure, other: Figure) -> bool:
    """Whether two figures agree. Either may be the less exact."""
    if isinstance(one, Date):
        return isinstance(other, Date) and (one.includes(other) or other.includes(one))
    return isinstance(other, Quantity) and one.agrees_with(other)


def statement_of(sentence: str) -> Statement:
    text = _FOOTNOTE.sub(" ", without_struck(sentence))
    figures: list[Figure] = [*dates_in(text), *quantities_in(text)]
    figures.sort(key=lambda figure: figure.start)
    tokens: list[Token] = []
    lead: list[str] = []
    position, opens_with_verb = 0, _OPENING_VERB.match(text)
    for figure in [*figures, None]:
        for word in _WORD.findall(text, position, figure.start if figure else len(text)):
            if not (stems := terms(word)):
                lead.append(word.lower())
            is_name = (word[0].isupper() or word[0].isdigit()) and (tokens or not opens_with_verb)
            for stem in stems:
                tokens.append(Token(stem, "name" if is_name else "word", tuple(lead)))
                lead = []
        if figure:
            key = "#date" if isinstance(figure, Date) else f"#{figure.unit}"
            tokens.append(Token(key, "figure", tuple(lead), figure))
            lead, position = [], max(position, figure.end)
    keys = frozenset(token.key for token in tokens)
    names = frozenset(token.key for token in tokens if token.kind == "name")
    return Statement(text, tuple(tokens), keys, names, tuple(figures))
