"""What memory holds, as it is shown to its owner."""

from collections import Counter

from sqlalchemy import ColumnElement, Connection, Table, func, select, union_all

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.memory.relations import entity_key
from doggedly.core.value import Value
from doggedly.memory.forget import within
from doggedly.memory.graph import facts_about, relations_in
from doggedly.memory.semantic.facts import Remembered, load_remembered, recallable
from doggedly.store.tables.memory_tables import (
    contradictions,
    episodes,
    memories,
    memory_runs,
    mentions,
    relations,
)

_LARGEST_ID = 2**31 - 1


class Relation(Value):
    subject: str
    predicate: str
    object: str
    fact: int


class FactRecord(Value):
    """`replaces` are the facts that were merged into this one, or that it superseded."""

    fact: Remembered
    runs: tuple[str, ...]
    replaces: tuple[Remembered, ...]
    contradicts: tuple[Remembered, ...]
    relations: tuple[Relation, ...]


class Entity(Value):
    name: str
    relations: tuple[Relation, ...]
    facts: tuple[Remembered, ...]


class Named(Value):
    name: str
    relations: int


def load_fact(connection: Connection, collection: str | None, id: int) -> Remembered:
    ids = [id] if 0 < id <= _LARGEST_ID else []
    for fact in load_remembered(connection, ids, within(memories, collection)):
        return fact
    fix = "Find its id with `doggedly memory search`."
    raise DoggedlyError(ErrorKind.NOT_FOUND, f"No fact {id} is remembered.", fix)


def load_record(connection: Connection, collection: str | None, id: int) -> FactRecord:
    fact = load_fact(connection, collection, id)
    used = select(memory_runs.c.run_id).filter_by(memory=id).order_by(memory_runs.c.run_id)
    heir = (memories.c.duplicate_of == id) | (memories.c.superseded_by == id)
    replaced = connection.scalars(select(memories.c.id).where(heir))
    rivals = connection.scalars(select(contradictions.c.rival).filter_by(memory=id))
    return FactRecord(
        fact=fact,
        runs=tuple(connection.scalars(used)),
        replaces=tuple(load_remembered(connection, sorted(replaced))),
        contradicts=tuple(load_remembered(connection, sorted(rivals))),
        relations=tuple(_relations(connection, [fact])),
    )


def load_entity(connection: Connection, collection: str, name: str) -> Entity:
    facts, key = facts_about(connection, collection, name), entity_key(name)
    if not facts:
        cause = f"No fact in the collection {collection} names {name!r}."
        raise DoggedlyError(ErrorKind.NOT_FOUND, cause, "Try `doggedly memory search`.")
    current = [fact for fact in facts if not (fact.duplicate_of or fact.superseded_by)]
    related = _relations(connection, current)
    own = (each for each in related if key in (entity_key(each.subject), entity_key(each.object)))
    return Entity(name=name, relations=tuple(own), facts=tuple(facts))


def most_related(connection: Connection, collection: str, limit: int) -> list[Named]:
    current = (memories.c.collection == collection) & recallable(private=True)
    subjects = select(relations.c.subject.label("name")).join(memories).where(current)
    objects = select(relations.c.object.label("name")).join(memories).where(current)
    ends = union_all(subjects, objects).subquery()
    query = select(ends.c.name, func.count()).group_by(ends.c.name)
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    query = query.order_by(func.count().desc(), ends.c.name).limit(2 * max(limit, 0))
    for name, count in connection.execute(query):
        counts[spellings.setdefault(entity_key(name), name)] += count
    return [Named(name=name, relations=count) for name, count in counts.most_common(limit)]


def count_all(connection: Connection, collection: str | None) -> dict[str, int]:
    def count(table: Table, *conditions: ColumnElement[bool]) -> int:
        query = select(func.count()).select_from(table).where(*conditions)
        return connection.scalar(query) or 0

    ours = within(memories, collection)
    ids = select(memories.c.id).where(ours)
    entities = select(func.count(mentions.c.entity.distinct())).where(within(mentions, collection))
    return {
        "facts": count(memories, ours),
        "merged": count(memories, ours, memories.c.duplicate_of.is_not(None)),
        "superseded": count(memories, ours, memories.c.superseded_by.is_not(None)),
        "contradictions": count(contradictions, contradictions.c.memory.in_(ids)) // 2,
        "entities": connection.scalar(entities) or 0,
        "relations": count(relations, relations.c.memory.in_(ids)),
        "episodes": count(episodes, within(episodes, collection)),
    }


def fact_ids(connection: Connection, collection: str | None) -> list[int]:
    query = select(memories.c.id).where(within(memories, collection))
    return list(connection.scalars(query.order_by(memories.c.id)))


def _relations(connection: Connection, facts: list[Remembered]) -> list[Relation]:
    return [
        Relation(fact=id, **triple._asdict())
        for id, triples in relations_in(connection, facts).items()
        for triple in triples
    ]
