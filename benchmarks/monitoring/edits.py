"""The edits of the monitoring benchmark. They import no rule or word list of the product.

Each takes a sentence and gives another, or the same if it does not apply.
"""

import re
from random import Random
from textwrap import shorten


def _pairs(listed: str) -> dict[str, str]:
    one_way = dict(pair.strip().split("=") for pair in listed.split(","))
    return {other: one for one, other in one_way.items()} | one_way


SYNONYMS = _pairs(
    """film=movie, located=situated, began=started, founded=established, known as=referred to as,
    also=additionally, approximately=roughly, including=such as, released=issued, called=named,
    however=nevertheless, showed=demonstrated, shown=demonstrated, used=employed, large=big,
    several=a number of, many=numerous, important=significant, caused=brought about, study=analysis,
    disease=illness, patients=sufferers, found=observed, reported=described, written=authored,
    received=obtained, won=earned, famous=renowned, primarily=mainly, currently=at present,
    during=in the course of, before=prior to, after=following, because=since, due to=owing to,
    band=group, company=firm, author=writer, served as=worked as, created=devised, built=erected,
    features=has, starring=featuring, part of=a component of, associated with=linked to,
    increased=went up, reduced=lowered, common=widespread, main=principal, former=one-time,
    identified=recognised, suggest=indicate, children=youngsters, directed=helmed, small=modest,
    novel=book, song=track, based on=drawn from, member of=participant in, area=region"""
)
ANTONYMS = _pairs(
    """increased=decreased, increase=decrease, higher=lower, largest=smallest, won=lost, best=worst,
    first=last, north=south, eastern=western, most=least, before=after, common=uncommon, high=low,
    successful=unsuccessful, effective=ineffective, positive=negative, severe=mild, public=private,
    oldest=youngest, likely=unlikely, major=minor, active=inactive, popular=unpopular,
    accepted=rejected, included=excluded, similar=different, known=unknown, joined=left,
    married=divorced, professional=amateur, urban=rural, acute=chronic, domestic=foreign,
    male=female, natural=artificial, ancient=modern, temporary=permanent, simple=complex,
    confirmed=refuted, required=optional, sensitive=resistant, local=global, praised=criticised,
    symptomatic=asymptomatic, specific=general, fictional=real, useful=useless, easy=difficult"""
)
MONTHS = "January February March April May June July August September October November December"
SPELT = "zero one two three four five six seven eight nine ten eleven twelve"
OPENINGS = ("Notably, ", "In fact, ", "As it happens, ", "It is worth noting that ", "Indeed, ")
ADVERTS = (
    "Sponsored: the mattress that 40,000 sleepers swear by.",
    "Flights to Lisbon from £{n}. Terms apply.",
    "Love {title}? Members save {n}% on books and prints.",
    "Shop {title} gifts, with free delivery on orders over ${n}.",
    "Readers who liked {title} also enjoyed these {n} stories.",
    "Support independent writing for as little as ${n} a month.",
    "Hungry? Dinner at the door in {n} minutes.",
    "Get the latest on {title} in your inbox every morning.",
    "Compare {n} car insurers in one go and switch in minutes.",
    "The {title} collector's poster is back in stock for {n} hours only.",
    "Paid content: what {n} experts wish people knew about {title}.",
    "Thousands have switched to a {n}-month broadband plan with no set-up fee.",
    # The rules were not fitted to the last three adverts or the last stamp. Keep it so.
    "A new podcast takes {n} minutes to tell the story of {title}.",
    "Doctors are stunned by this {n}-second morning habit.",
    "Solar panels could cut household bills by {n}% this winter.",
)
STAMPS = (
    "Last updated {day} {month} 2026, {hour}:{n} GMT",
    "This page was last edited on {day} {month} 2026, at {hour}:{n}.",
    "Updated {hour} hours ago",
    "{n}{day} views · {hour} comments",
    "Snapshot taken 2026-03-{day}T{hour}:{n}:00Z",
    "Served in 0.{n} seconds by node {hour}.",
    "{title}, as of {month} {day}, 2026",
    "Fact-checked by the desk on {day} {month} 2026.",
    "{n} people bookmarked {title} this week.",
    "Archived copy no. {n}{day}, captured in {month} 2026.",
)
_MONTH = MONTHS.replace(" ", "|")
_NUMBER = r"(?<![\w\[.,/-])\d+(?:,\d{3})*(?:\.\d+)?(?![\w\]/-]|[.,]\d)"
_SMALL_FIRST = r"^(The|A|An|It|He|She|They|This|These|His|Her|Its|In|We|There|Our)\b"


def revise(text: str, chance: Random) -> str:
    # A number in square brackets is a reference.
    figures = list(re.finditer(_NUMBER, re.sub(r"\[.*?\]", lambda m: " " * len(m[0]), text)))
    if not figures:
        return text
    figure = chance.choice(figures)
    digits = figure[0].replace(",", "")
    places, value = len(digits.partition(".")[2]), float(digits)
    is_year = len(figure[0]) == 4 and 1000 < value < 2100
    steps = chance.randint(1, 3 if is_year else max(2, int(value * 10**places / 8)))
    value += steps / 10**places * (-1 if value > 20 else 1)
    written = f"{value:{',' if ',' in figure[0] else ''}.{places}f}"
    return text[: figure.start()] + written + text[figure.end() :]


def reverse(text: str, chance: Random) -> str:
    if " not " in text and " not only " not in text:
        return text.replace(" not ", " ", 1)
    turned = _swap(text, ANTONYMS, chance, 1)
    if turned != text and chance.random() < 0.6:
        return turned
    negation = chance.choice(["not", "not", "never", "no longer"])
    verb = r"\b(is|are|was|were|can|may|will|could|should|(?:has|have|had)(?= been))\b"
    return re.sub(verb, rf"\1 {negation}", text, count=1)


def synonyms(text: str, chance: Random) -> str:
    return _swap(text, SYNONYMS, chance, 4)


def clause_order(text: str, chance: Random) -> str:
    leading = r"((?:In|On|At|After|During|Since|Although|While|When|From|For|As) [^,]+), (\D.+)\."
    # If this is two sentences, a clause would move from one to the other, and change both.
    is_one = not re.search(r"[.!?][\"”)]? +(?:[\[\]\d, ]+ )?[A-Z]", text)
    trailing = r"(.+?),? ((?:in|on|during|since|because|after) [^,()]+)\."
    if is_one and (match := re.fullmatch(leading, text)):
        return f"{_capital(match[2])}, {match[1][0].lower()}{match[1][1:]}."
    if is_one and (match := re.fullmatch(trailing, text)):
        return f"{_capital(match[2])}, {_small(match[1])}."
    return text if text.startswith(OPENINGS) else chance.choice(OPENINGS) + _small(text)


def split(text: str, _: Random) -> str:
    text = re.sub(r"(?:,? and|, which|, who) (is|was|has|had) ", r". It \1 ", text, count=1)
    return re.sub(r"; (\w)(?![^(]*\))", lambda m: f". {m[1].upper()}", text, count=1)


def merge(one: str, other: str) -> str:
    return f"{one.removesuffix('.')}, and {_small(other)}"


def number_format(text: str, _: Random) -> str:
    for pattern, other in (
        (rf"({_MONTH}) (\d\d?), (\d{{4}})", r"\2 \1 \3"),
        (rf"(\d\d?) ({_MONTH}) (\d{{4}})", r"\2 \1, \3"),
        (r"(?<=\d),(?=\d{3}\b)", ""),
        (r"(?<=\d) ?%", " per cent"),
        (r"(\d+(?:\.\d+)?) million", lambda m: f"{float(m[1]) * 1e6:,.0f}"),
        (rf"\b({'|'.join(SPELT.split()[2:])})(?= )", lambda m: str(SPELT.split().index(m[1]))),
        (r"(?<=[a-z] )([2-9])(?= [a-z])", lambda m: SPELT.split()[int(m[1])]),
    ):
        if (changed := re.sub(pattern, other, text)) != text:
            return changed
    return text


def typography(text: str, _: Random) -> str:
    return re.sub(r'"([^"]+)"', r"“\1”", text).replace("'", "’").replace("–", "-")


def filled(template: str, title: str, chance: Random) -> str:
    day, hour, n = chance.randint(10, 28), chance.randint(10, 23), chance.randint(10, 59)
    month = chance.choice(MONTHS.split())
    title = shorten(title, 60, placeholder="")
    return template.format(title=title, day=day, hour=hour, n=n, month=month)


def _swap(text: str, words: dict[str, str], chance: Random, most: int) -> str:
    found = list(re.finditer(rf"(?<![\w-])(?:{'|'.join(words)})(?![\w-])", text))
    for match in sorted(chance.sample(found, min(most, len(found))), key=lambda m: -m.start()):
        text = text[: match.start()] + words[match[0]] + text[match.end() :]
    return text


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _small(text: str) -> str:
    return re.sub(_SMALL_FIRST, lambda m: m[1].lower(), text)
