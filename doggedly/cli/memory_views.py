"""Remembered facts, in words."""

from collections.abc import Iterable

from doggedly.client.memory import MemoryStats
from doggedly.memory.inspection import Entity, FactRecord, Relation
from doggedly.memory.semantic.facts import Remembered
from doggedly.memory.upkeep.exports import Moved
from doggedly.reports.printable import one_line
from doggedly.reports.wording import counted


def describe_facts(facts: Iterable[Remembered]) -> str:
    return "\n".join(map(_fact, facts))


def describe_shown(shown: FactRecord | Entity) -> str:
    relations = "\n".join(map(_relation, shown.relations))
    if isinstance(shown, Entity):
        return _sections({"Relations": relations, "Facts": describe_facts(shown.facts)})
    parts = {
        "Fact": _fact(shown.fact),
        "Quote": one_line(shown.fact.quote),
        "Under": one_line(shown.fact.context),
        "Runs": ", ".join(shown.runs),
        "Replaces": describe_facts(shown.replaces),
        "Contradicts": describe_facts(shown.contradicts),
        "Relations": relations,
    }
    return _sections(parts)


def describe_stats(stats: MemoryStats) -> str:
    store = stats.store
    indexed = "cannot be reached" if store.indexed is None else counted(store.indexed, "fact")
    rows = stats.model_dump(exclude={"store"}) | {
        "collections": ", ".join(f"{name} ({n})" for name, n in store.collections.items())
        or "none",
        "embedded": f"{store.embedded} of {store.facts}, by {store.model or 'no model'}",
        "index": f"{store.index}: {indexed}",
    }
    return "\n".join(f"{name.capitalize():<16}{value}" for name, value in rows.items())


def describe_moved(moved: Moved) -> str:
    return ", ".join(counted(n, name.removesuffix("s")) for name, n in moved.model_dump().items())


def _fact(fact: Remembered) -> str:
    notes = (
        fact.url,
        fact.published and f"dated {fact.published}",
        f"read {fact.checked_at:%Y-%m-%d}",
        fact.duplicate_of and f"merged into {fact.duplicate_of}",
        fact.superseded_by and f"superseded by {fact.superseded_by}",
    )
    origin = one_line(", ".join(note for note in notes if isinstance(note, str)))
    return f"{fact.id:>6}  {one_line(fact.claim)}\n        {origin}"


def _relation(relation: Relation) -> str:
    words = one_line(f"{relation.subject} | {relation.predicate} | {relation.object}")
    return f"{relation.fact:>6}  {words}"


def _sections(parts: dict[str, str]) -> str:
    return "\n\n".join(f"{title}\n{text}" for title, text in parts.items() if text)
