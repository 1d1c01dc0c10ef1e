"""Analysis and writing without a model: the rules pick sentences, and the report quotes them."""

from collections.abc import Iterable, Mapping, Sequence

from doggedly.core.evidence import Document
from doggedly.core.extractive.answers import (
    Ranked,
    answering_quotes,
    finding_in,
    meets_aim,
    rank_facts,
    unfound_subjects,
)
from doggedly.core.extractive.comparison import empty_cells, filled_cells
from doggedly.core.extractive.leads import source_about
from doggedly.core.extractive.question import with_plain_question
from doggedly.core.extractive.second_source import without_second_sources
from doggedly.core.report import Criterion, Section
from doggedly.core.run.working_memory import Fact, Finding, WorkingMemory, forbids
from doggedly.core.sources.named import without_sources
from doggedly.core.text.passages import (
    Relevance,
    best_passages,
    opening_of,
    passage_around,
    split_document,
)
from doggedly.core.text.sentences import split_sentences
from doggedly.core.text.terms import count_words, listed_things, terms
from doggedly.core.writing.draft import ANSWERED, Draft, quoted, unmet_criteria

PASSAGES_PER_AIM = 10
SHORT_PAGE_SPANS = 8
REPORT_WORDS = 400
MOST_SECTIONS = 7
INTRODUCED_SECTIONS = 2
LEAST_SCORE = 0.12
LEAST_SHARE_OF_BEST = 0.35
# With no answer, a passage is shown only if it has this much of the question.
RELATED_COVERAGE = 0.3
SAME_PASSAGE_OVERLAP = 0.8


def pick_findings(
    document: Document, aims: Iterable[str], rarity: Mapping[str, float] | None = None
) -> list[Finding]:
    """The passages that best match each aim, with the sentences that introduce them."""
    page = split_document(document)
    taken: set[int] = set()
    picked: list[tuple[range, float]] = []
    for aim in dict.fromkeys(aims):
        if (plain := without_sources(aim)) != aim:
            aim = plain if terms(plain) else document.title
        scores = Relevance(aim, [page], rarity).scores(page)
        picked += best_passages(page, scores, PASSAGES_PER_AIM, taken)
    # A page that was reached by a lead may share no word with the question, and still answer it.
    count = len(page.spans)
    places = [*([min(1, count - 1)] if count else []), *(found[0] for found, _ in picked[:3])]
    context = [opening_of(page, at) for at in places]
    context += range(count if count <= SHORT_PAGE_SPANS else 0)
    for at in context:
        if at is not None and at not in taken and page.spans[at].kind == "prose":
            picked.append((passage_around(page, at, taken), 0))
            taken.update(picked[-1][0])
    return [finding_in(page, spans, round(0.3 + 0.5 * min(score, 1), 2)) for spans, score in picked]


def compose(memory: WorkingMemory) -> Draft:
    """A report made of quotes, grouped by the place they come from."""
    if filled_cells(memory):
        return _beside_a_table(memory)
    memory = without_second_sources(with_plain_question(memory))
    question = memory.spec.goal.question
    ranking = rank_facts(memory, question)
    answer = answering_quotes(memory, ranking)
    judged = [_judge(criterion, memory) for criterion in unmet_criteria(memory)]
    parts = [_judge(Criterion(text=text, met=False), memory) for text in _parts_of(question)]
    wanted = [*answer, *(one for _, support in (*judged, *parts) for one in support)]
    for aim in memory.directions:
        wanted += [one for one in rank_facts(memory, aim).facts[:4] if one.score >= LEAST_SCORE]
    for thing in listed_things(question):
        source = source_about(thing, memory)
        about = [one for one in ranking.facts if one.fact.source == source]
        wanted += sorted(about, key=lambda one: (not one.opens_section, one.fact.start))[:1]
    related = any(ranking.relevance.coverage(o.context) >= RELATED_COVERAGE for o in ranking.facts)
    floor = max(LEAST_SCORE, LEAST_SHARE_OF_BEST * ranking.facts[0].score) if ranking.facts else 0
    extra = [one for one in ranking.facts if one.score >= floor] if answer or related else []
    # An example that only asks the same question does not answer it.
    extra = [one for one in extra if not (question.endswith("?") and question in one.fact.quote)]
    words = (memory.spec.persona and memory.spec.persona.words) or REPORT_WORDS
    return Draft(
        answer=" ".join(one.fact.quote for one in answer) or None,
        answer_fact_ids=tuple(one.fact.id for one in answer),
        sections=_sections(_within_length(wanted, extra, ranking.facts, words), memory),
        criteria=tuple(criterion for criterion, _ in judged),
        unanswered=tuple(part.text for part, _ in parts if answer and not part.met),
        gaps=_gaps(memory, (criterion for criterion, _ in judged), answered=bool(answer)),
    )


def _parts_of(question: str) -> list[str]:
    """Lists the questions in a text that has several."""
    sentences = (question[span.start : span.end] for span in split_sentences(question))
    asked = [text for text in sentences if text.endswith(("?", "？")) and terms(text)]
    return asked if len(asked) > 1 else []


def _beside_a_table(memory: WorkingMemory) -> Draft:
    """The table is the report. A criterion that is one of its columns is met when that is full."""
    comparison, filled, empty = memory.brief.comparison, filled_cells(memory), empty_cells(memory)
    criteria = []
    for criterion in unmet_criteria(memory):
        if comparison and criterion.text in comparison.attributes:
            ids = (fact.id for (_, what), (fact, _) in filled.items() if what == criterion.text)
            met = all(what != criterion.text for _, what in empty)
            criteria.append(criterion.model_copy(update={"met": met, "fact_ids": tuple(ids)}))
        else:
            criteria.append(_judge(criterion, memory)[0])
    if not memory.spec.goal.criteria:
        every = tuple(dict.fromkeys(fact.id for fact, _ in filled.values()))
        criteria.insert(0, Criterion(text=ANSWERED, met=not empty, fact_ids=every))
    return Draft(criteria=tuple(criteria))


def _judge(criterion: Criterion, memory: WorkingMemory) -> tuple[Criterion, list[Ranked]]:
    if criterion.kind == "constraint" and forbids(criterion.text):
        return criterion, []
    ranking = rank_facts(memory, criterion.text)
    support = [one for one in ranking.facts if meets_aim([one], criterion.text, ranking)][:2]
    verdict = {"met": bool(support), "fact_ids": tuple(one.fact.id for one in support)}
    return criterion.model_copy(update=verdict), support


def _gaps(
    memory: WorkingMemory, criteria: Iterable[Criterion], *, answered: bool
) -> tuple[str, ...]:
    unjudged = (each.text for each in criteria if each.kind == "constraint" and not each.met)
    return (
        *([] if answered else ["No passage that was read answers the question itself."]),
        *(f"Nothing was found about {name}." for name in unfound_subjects(memory)),
        *(f"Without a model, this constraint cannot be checked: {text}" for text in unjudged),
    )


def _within_length(
    wanted: Sequence[Ranked], extra: Sequence[Ranked], every: Sequence[Ranked], words_left: int
) -> list[Ranked]:
    """Each of the first places gets its opening sentence, which says what the place is about."""
    openings = {_place(one): one for one in every if one.opens_section}
    chosen: list[Ranked] = []
    said: list[set[str]] = []

    def take(one: Ranked) -> None:
        nonlocal words_left
        words, content = count_words(one.fact.quote), set(terms(one.fact.quote))
        repeated = any(len(content & s) >= SAME_PASSAGE_OVERLAP * len(content | s) for s in said)
        if not repeated and (words <= words_left or not chosen):
            chosen.append(one)
            said.append(content)
            words_left -= words

    for one in wanted:
        take(one)
    for one in extra:
        places = {_place(other) for other in chosen}
        if _place(one) in places or len(places) < MOST_SECTIONS:
            take(one)
            if one in chosen and _place(one) in openings and len(places) <= INTRODUCED_SECTIONS:
                take(openings[_place(one)])
    return chosen


def _place(one: Ranked) -> tuple[int, str]:
    return one.fact.source, one.heading


def _sections(chosen: Sequence[Ranked], memory: WorkingMemory) -> tuple[Section, ...]:
    places: dict[tuple[int, str], list[Fact]] = {}
    for one in chosen:
        places.setdefault(_place(one), []).append(one.fact)
    return tuple(
        Section(
            heading=heading or memory.sources[source].document.title or "Findings",
            sentences=tuple(quoted(fact) for fact in sorted(facts, key=lambda fact: fact.start)),
            style="bullets",
        )
        for (source, heading), facts in places.items()
    )
