"""How far a fact or a sentence can be trusted, from its evidence. docs/reports.md has the rule."""

import re
from collections.abc import Mapping, Set

from doggedly.core.agreement.corroboration import Agreement
from doggedly.core.evidence import Snapshot
from doggedly.core.papers import doi_in
from doggedly.core.report import Row, Section, Sentence
from doggedly.core.run.working_memory import Fact, WorkingMemory
from doggedly.core.urls import host_of, in_domain

START = 0.5
VERBATIM = 0.15
# A restated claim has passed the checks, and gets this much of its analyzer's own guess.
RESTATED = 0.1
SECOND_PUBLISHER, THIRD_PUBLISHER = 0.15, 0.1
OF_RECORD, OPEN_TO_ALL = 0.1, -0.15
OLD, OLD_YEARS = -0.05, 10
DOUBTED = -0.2
DISPUTED_SHARE = 0.5
RETRACTED = 0.05
INFERRED_SHARE = 0.85
HIGHEST = 0.95

_OFFICIAL = re.compile(r"\.(?:gov|edu|mil|int|europa\.eu|(?:gov|gouv|gob|go|edu|ac)\.[a-z]{2})$")
_OPEN_SITES = """
    blogspot.com facebook.com instagram.com linkedin.com medium.com quora.com reddit.com
    substack.com tiktok.com tumblr.com twitter.com wordpress.com x.com youtube.com
    """.split()  # noqa: SIM905


def confidence_of(fact: Fact, memory: WorkingMemory, agreement: Agreement) -> float:
    source, publishers = memory.sources[fact.source], agreement.publishers[fact.id]
    if source.document.retracted:
        return RETRACTED
    year = (source.document.published or "")[:4]
    level = START + (VERBATIM if fact.claim == fact.quote else RESTATED * fact.confidence)
    if publishers > 1:
        level += SECOND_PUBLISHER
    if publishers > 2:
        level += THIRD_PUBLISHER
    level += _reputation(source)
    if year.isdecimal() and memory.spec.today.year - int(year) > OLD_YEARS:
        level += OLD
    if fact.source in memory.brief.doubted:
        level += DOUBTED
    return round(min(level, HIGHEST) * (DISPUTED_SHARE if fact.id in agreement.disputed else 1), 2)


def weighed(section: Section, levels: Mapping[str, float], disputed: Set[str]) -> Section:
    """Gives each sentence and cell the confidence of the weakest fact that it cites."""

    def weigh(sentence: Sentence) -> Sentence:
        if not sentence.fact_ids:
            return sentence
        level = min(levels[id] for id in sentence.fact_ids)
        level = round(level * (INFERRED_SHARE if sentence.inference else 1), 2)
        marks = {"confidence": level, "disputed": not disputed.isdisjoint(sentence.fact_ids)}
        return sentence.model_copy(update=marks)

    table = section.table
    if table:
        rows = (Row(label=row.label, cells=tuple(map(weigh, row.cells))) for row in table.rows)
        table = table.model_copy(update={"rows": tuple(rows)})
    sentences = tuple(map(weigh, section.sentences))
    return section.model_copy(update={"sentences": sentences, "table": table})


def _reputation(source: Snapshot) -> float:
    if any(in_domain(source.url, site) for site in _OPEN_SITES):
        return OPEN_TO_ALL
    is_paper = source.document.doi or doi_in(source.url)
    is_own = source.url.startswith("file:")
    return OF_RECORD if is_paper or is_own or _OFFICIAL.search(host_of(source.url)) else 0
