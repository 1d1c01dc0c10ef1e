"""How many altered sentences the rules reject, and how many harmless rewrites they accept.

    python benchmarks/altered_claims.py DATA/research --seed 1

Sentences are drawn evenly from every corpus.jsonl.gz under the folder. The evidence for each is
the original, its two neighbours and the title. The generator uses nothing of the rules.
"""

import argparse
import calendar
import datetime
import gzip
import json
import random
import re
from itertools import cycle
from pathlib import Path

from doggedly.core.claims import unsupported
from doggedly.core.text.sentences import split_sentences

MONTHS = list(calendar.month_name)[1:]
MONTH = "|".join(MONTHS)
YEAR = r"(?<![\w.,-])(?:1[5-9]|20)\d\d(?![\w%]|[.,]\d)"
FULL_DATE = rf"\b(?:(\d\d?) ({MONTH})|({MONTH}) (\d\d?),) (\d{{4}})\b"
NUMBER = rf"(?<![\w.,/:–-])(?!{YEAR})\d+(?:,\d{{3}})*(?:\.\d+)?(?![\w/:]|[.,]\d)"
NAME = rf"(?<=[a-z,] )(?!{MONTH})[A-Z][a-z]{{2,}}(?: [A-Z][a-z]{{2,}})*\b"
SPELT = dict(enumerate("two three four five six seven eight nine ten".split(), 2))  # noqa: SIM905
REVERSALS = """
    increased/decreased increases/decreases increase/decrease increasing/decreasing rose/fell
    rising/falling grew/shrank higher/lower highest/lowest high/low more/less most/least
    larger/smaller largest/smallest longer/shorter longest/shortest better/worse best/worst
    before/after above/below earlier/later won/lost gained/lost improved/worsened faster/slower
    stronger/weaker older/younger oldest/youngest north/south east/west northern/southern
    eastern/western positive/negative positively/negatively maximum/minimum enhanced/reduced
    promotes/inhibits upregulated/downregulated expanded/contracted ascending/descending
    upstream/downstream inward/outward superior/inferior majority/minority
"""
REVERSED = {
    one: other
    for pair in REVERSALS.split()
    for one, other in (pair.split("/"), pair.split("/")[::-1])
}


def swap(rng, sentence, *edits):
    """One edit, each a pattern and a function of its match, at one of the places that fit."""
    places = [(m, change) for pattern, change in edits for m in re.finditer(pattern, sentence)]
    if not places:
        return None
    match, change = rng.choice(places)
    return sentence[: match.start()] + change(match) + sentence[match.end() :]


def other_than(rng, choices, taken):
    return rng.choice([choice for choice in choices if choice != taken])


def number(rng, sentence, names):
    def digit(match):
        at = rng.choice([at for at, sign in enumerate(match[0]) if sign.isdigit()])
        return match[0][:at] + other_than(rng, "123456789", match[0][at]) + match[0][at + 1 :]

    if re.search(MONTH, sentence):
        return None
    return swap(
        rng,
        sentence,
        (NUMBER, digit),
        (rf"\b(?:{'|'.join(SPELT.values())})\b", lambda m: other_than(rng, SPELT.values(), m[0])),
        (r"\b[mb]illion\b", lambda m: other_than(rng, ["thousand", "million", "billion"], m[0])),
    )


def date(rng, sentence, names):
    return swap(
        rng,
        sentence,
        (YEAR, lambda m: str(int(m[0]) + other_than(rng, range(-10, 11), 0))),
        (rf"\b(?:{MONTH})(?= \d)", lambda m: other_than(rng, MONTHS, m[0])),
        (
            rf"\b\d\d?(?= (?:{MONTH}))|(?<=[a-z] )\d\d?(?=, \d{{4}})",
            lambda m: str(other_than(rng, range(1, 29), int(m[0]))),
        ),
    )


def name(rng, sentence, names):
    """A whole name or one word of it, the first of the sentence included."""
    return swap(
        rng,
        sentence,
        (NAME, lambda m: other_than(rng, rng.sample(names, 5), m[0])),
        (
            rf"\b(?!The |{MONTH})[A-Z][a-z]{{2,}}(?= [A-Z][a-z])",
            lambda m: other_than(rng, [each.split()[0] for each in rng.sample(names, 5)], m[0]),
        ),
    )


def negation(rng, sentence, names):
    removed = swap(
        rng,
        sentence,
        (r" (?:not(?! only)|never)\b", lambda m: ""),
        (r"\bcannot\b", lambda m: "can"),
        (r"(?<= )no(?= [a-z])", lambda m: "some"),
        (r"\bwithout\b", lambda m: "with"),
    )
    verb = r"\b(?:is|are|was|were|can|could|will|would|(?:has|have|had)(?= been))\b(?! not)"
    added = (verb, lambda m: m[0] + rng.choice([" not", " not", " never"]))
    return removed or swap(rng, sentence, added)


def direction(rng, sentence, names):
    return swap(rng, sentence, (rf"\b(?:{'|'.join(REVERSED)})\b", lambda m: REVERSED[m[0]]))


def number_format(rng, sentence, names):
    def rescaled(match):
        value = int(match[0].replace(",", ""))
        scaled = f"{value / 1e6:.10g} million" if value >= 1e6 else f"{value / 1e3:g} thousand"
        return rng.choice([str(value), match[0].replace(",", "\u202f"), scaled])

    digits = {word: str(value) for value, word in SPELT.items()}
    return swap(
        rng,
        sentence,
        (r"(?<![\w.,–-])[1-9]\d{0,2}(?:,\d{3})+(?![\w–-]|[.,]\d)", rescaled),
        (r"(?<=\d) ?%", lambda m: rng.choice([" percent", " per cent"])),
        (r"(?<=\d) per ?cent\b", lambda m: "%"),
        (r"(?<= )\$(\d[\d.,]*\d(?: [mb]illion)?)(?= )", lambda m: f"{m[1]} dollars"),
        (r"(?<![\w.,])(\d+(?:\.\d+)?) million", lambda m: f"{float(m[1]) * 1e6:,.0f}"),
        (r"(?<![\w.,])(\d+(?:\.\d+)?) billion", lambda m: f"{float(m[1]) * 1e3:,g} million"),
        (rf"(?<= )(?:{'|'.join(digits)})(?= )", lambda m: digits[m[0]]),
        (r"(?<=[a-z] )[2-9](?= [a-z]+s\b)", lambda m: SPELT[int(m[0])]),
        (r"(?<=\d )km\b", lambda m: "kilometres"),
    )


def date_format(rng, sentence, names):
    def rewritten(match):
        month, day = MONTHS.index(match[2] or match[3]) + 1, int(match[1] or match[4])
        if not 1 <= day <= calendar.monthrange(int(match[5]), month)[1]:
            return match[0]
        suffix = "th" if 10 < day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
        formats = ["%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d-%b-%Y", f"{day} %B %Y"]
        formats += [f"%b. {day}, %Y", f"%B {day}{suffix}, %Y", f"the {day}{suffix} of %B, %Y"]
        return datetime.date(int(match[5]), month, day).strftime(rng.choice(formats))

    return swap(rng, sentence, (FULL_DATE, rewritten))


ALTERATIONS = (number, date, name, negation, direction)
REWRITES = (number_format, date_format)


def sentences_of(file, rng, documents):
    with gzip.open(file, "rt", encoding="utf-8") as opened:
        lines = list(opened)
    found = []
    for page in map(json.loads, rng.sample(lines, min(documents, len(lines)))):
        text = page["text"][:6000]
        parts = [text[span.start : span.end] for span in split_sentences(text)]
        for at, sentence in enumerate(parts):
            if 6 <= len(sentence.split()) <= 60:
                found.append((sentence, [" ".join(parts[max(at - 1, 0) : at + 2]), page["title"]]))
    return found


def cases(change, corpora, names, rng, count):
    """From each corpus in turn, and no sentence twice."""
    decks = [iter(rng.sample(corpus, len(corpus))) for corpus in corpora]
    dry = 0
    for deck in cycle(decks):
        changed = ((change(rng, text, names), text, evidence) for text, evidence in deck)
        case = next((case for case in changed if case[0] not in (None, case[1])), None)
        dry = 0 if case else dry + 1
        if not count or dry == len(decks):
            return
        if case:
            count -= 1
            yield case


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=500, help="sentences of each kind")
    parser.add_argument("--misses", action="store_true", help="print each wrong verdict")
    options = parser.parse_args()
    rng, files = random.Random(options.seed), sorted(options.folder.rglob("corpus.jsonl.gz"))
    if not files:
        parser.error(f"there is no corpus.jsonl.gz under {options.folder}")
    corpora = [sentences_of(file, rng, options.count) for file in files]
    names = sorted({n for corpus in corpora for text, _ in corpus for n in re.findall(NAME, text)})
    for change in (*ALTERATIONS, *REWRITES):
        right = total = 0
        for text, original, evidence in cases(change, corpora, names, rng, options.count):
            complaints = unsupported(text, evidence)
            correct = bool(complaints) == (change in ALTERATIONS)
            right, total = right + correct, total + 1
            if options.misses and not correct:
                print(f"  - {original}\n  + {text}\n    {complaints}")
        verdict = "rejected" if change in ALTERATIONS else "accepted"
        print(f"{change.__name__:14} {right} of {total} {verdict} ({right / (total or 1):.1%})")


if __name__ == "__main__":
    main()
