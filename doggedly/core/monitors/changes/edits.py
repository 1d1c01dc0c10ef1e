"""Which watched facts still stand in a new version of a document, and which text is fresh."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from doggedly.core.evidence import Document
from doggedly.core.extractive.answers import finding_in
from doggedly.core.monitors.changes.noise import is_noise
from doggedly.core.monitors.changes.pairing import Versions, versions_of, wording
from doggedly.core.run.working_memory import Finding
from doggedly.core.text.passages import SplitDocument
from doggedly.core.value import Value


class Edit(Value):
    """The facts that are `kept` have their places in the new text, the `disturbed` in the old.

    `fresh` are the new version's spans that the old one did not have, less the noise.
    """

    kept: list[Finding]
    disturbed: list[Finding]
    fresh: list[int]


def edit_between(old: Document | None, facts: Sequence[Finding], new: Document) -> Edit:
    versions = versions_of(old, new)
    now, kept, disturbed = versions.now, [], []
    for fact in facts:
        if moved := _found_again(fact, versions):
            kept.append(moved)
        else:
            disturbed.append(fact)
    unknown = (at for at in range(len(now.spans)) if at not in versions.known)
    fresh = [at for at in unknown if not is_noise(now.sentence(at), now.title_terms)]
    return Edit(kept=kept, disturbed=disturbed, fresh=fresh)


def spans_under(split: SplitDocument, start: int, end: int) -> range:
    first = bisect_right(split.spans, start, key=lambda span: span.end)
    return range(first, bisect_left(split.spans, end, key=lambda span: span.start))


def finding_at(split: SplitDocument, spans: Sequence[int], like: Finding) -> Finding:
    found = finding_in(split, spans, like.confidence)
    header = "" if split.headers.get(spans[0]) in spans else found.header
    return found.model_copy(update={"header": header, "sub_question": like.sub_question})


def _found_again(fact: Finding, versions: Versions) -> Finding | None:
    """Finds a quote in the new text. The sentence "Price: 5" is not in "Price: 5 million"."""
    was, now = versions.was, versions.now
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
        if _is_same_matter(versions, under[0], spans[0]):
            place = {"start": start, "end": end, "header": now.header(spans[0])}
            return fact.model_copy(update=place)
    return None


def _is_same_matter(versions: Versions, one: int, other: int) -> bool:
    """Whether a new span with the words of a quote is the old one's, and not another heading's."""
    if wording(versions.was, one) != wording(versions.now, other):
        return not versions.are_apart(one, other)
    found = versions.same.get(one)
    return found is not None and versions.now.contexts[found] == versions.now.contexts[other]
