"""What two versions of a document have in common, word for word."""

import re
from collections.abc import Sequence

from doggedly.core.evidence import Document
from doggedly.core.monitors.changes.noise import is_noise
from doggedly.core.run.working_memory import Finding
from doggedly.core.text.passages import SplitDocument, split_document
from doggedly.core.value import Value


class Edit(Value):
    """The facts that are `kept` have their places in the new text, the `disturbed` in the old.

    `fresh` are the new version's spans that the old one did not have, less the noise.
    """

    kept: list[Finding]
    disturbed: list[Finding]
    fresh: list[int]


def edit_between(old: Document | None, facts: Sequence[Finding], new: Document) -> Edit:
    now = split_document(new)
    was = split_document(old or Document(text=""))
    kept, disturbed = [], []
    for fact in facts:
        if moved := _found_again(fact, was, now):
            kept.append(moved)
        else:
            disturbed.append(fact)
    fresh = [at for at in only_in(now, was) if not is_noise(now.sentence(at), now.title_terms)]
    return Edit(kept=kept, disturbed=disturbed, fresh=fresh)


def places_of(split: SplitDocument) -> dict[str, int]:
    """Where each sentence first stands, by its `wording`."""
    return {wording(split, at): at for at in reversed(range(len(split.spans)))}


def only_in(split: SplitDocument, other: SplitDocument) -> list[int]:
    known = places_of(other)
    return [at for at in range(len(split.spans)) if wording(split, at) not in known]


def wording(split: SplitDocument, at: int) -> str:
    return " ".join(split.sentence(at).split())


def spans_under(split: SplitDocument, start: int, end: int) -> list[int]:
    return [at for at, span in enumerate(split.spans) if span.start < end and start < span.end]


def finding_at(split: SplitDocument, spans: Sequence[int], like: Finding) -> Finding:
    start, end = split.spans[spans[0]].start, split.spans[spans[-1]].end
    header = "" if split.headers.get(spans[0]) in spans else split.header(spans[0])
    return Finding(
        start=start,
        end=end,
        claim=split.text[start:end],
        header=header,
        confidence=like.confidence,
        sub_question=like.sub_question,
    )


def _found_again(fact: Finding, was: SplitDocument, now: SplitDocument) -> Finding | None:
    """Finds a quote in the new text. The sentence "Price: 5" is not in "Price: 5 million"."""
    words, under = was.text[fact.start : fact.end].split(), spans_under(was, fact.start, fact.end)
    if not (words and under):
        return None
    opens, closes = fact.start <= was.spans[under[0]].start, fact.end >= was.spans[under[-1]].end
    quote = r"\s+".join(map(re.escape, words))
    for match in re.finditer(rf"{quote}(?!(?<=[0-9A-Za-z])[0-9A-Za-z]|(?<=\d)[.,]\d)", now.text):
        start, end = match.span()
        spans = spans_under(now, start, end)
        if not spans or re.fullmatch(r"[0-9A-Za-z]{2}", now.text[max(start - 1, 0) : start + 1]):
            continue
        if (opens and start > now.spans[spans[0]].start) or (
            closes and end < now.spans[spans[-1]].end
        ):
            continue
        return fact.model_copy(update={"start": start, "end": end, "header": now.header(spans[0])})
    return None
