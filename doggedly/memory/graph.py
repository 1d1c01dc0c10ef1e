"""Entities and relations, each tied to a remembered fact, and the leads that they give."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, select

from doggedly.core.memory.relations import Triple, entity_key, graph_of
from doggedly.core.text.terms import terms
from doggedly.memory.semantic.facts import Remembered, load_remembered, portions, recallable
from doggedly.store.database import insert_new
from doggedly.store.runs.snapshots import load_snapshot
from doggedly.store.tables.memory_tables import memories, mentions, relations

# Of an entity's facts only the newest are read, so that a much-named one costs no more.
_FACTS_READ = 100
_MOST_NAMES = 6
_MOST_NEIGHBOURS = 5
_FACTS_A_NEIGHBOUR = 3


class GraphLead(NamedTuple):
    """`via` relates one of the names to an entity, and `fact` says more of that entity."""

    via: Remembered
    fact: Remembered


def draw_graph(connection: Connection, ids: Sequence[int]) -> None:
    """Replaces what the graph holds of these facts."""
    for some in portions(ids):
        for table in (mentions, relations):
            connection.execute(delete(table).where(table.c.memory.in_(some)))
    facts = sorted(load_remembered(connection, ids), key=lambda fact: fact.snapshot_id)
    for snapshot_id, on_page in groupby(facts, lambda fact: fact.snapshot_id):
        document = load_snapshot(connection, snapshot_id).document
        named, related = [], []
        for fact in on_page:
            entities, triples = graph_of(fact.claim, document)
            row = {"memory": fact.id, "collection": fact.collection}
            named += [row | {"entity": entity} for entity in sorted(entities)]
            related += [
                {"memory": fact.id, "number": number, **triple._asdict()}
                for number, triple in enumerate(triples)
            ]
        insert_new(connection, mentions, named)
        insert_new(connection, relations, related)


def facts_about(
    connection: Connection, collection: str, name: str, *conditions: ColumnElement[bool]
) -> list[Remembered]:
    """Loads the facts that name an entity, the newest first."""
    query = (
        select(mentions.c.memory)
        .join(memories)
        .where(mentions.c.collection == collection, mentions.c.entity == entity_key(name))
        .where(*conditions)
        .order_by(mentions.c.memory.desc())
    )
    return load_remembered(connection, connection.scalars(query.limit(_FACTS_READ)).all())


def relations_in(connection: Connection, facts: Iterable[Remembered]) -> dict[int, list[Triple]]:
    found: dict[int, list[Triple]] = {fact.id: [] for fact in facts}
    query = select(relations).where(relations.c.memory.in_(found)).order_by(relations.c.number)
    for row in connection.execute(query):
        found[row.memory].append(Triple(row.subject, row.predicate, row.object))
    return found


def leads_from(
    connection: Connection, collection: str, names: Sequence[str], question: str, *, private: bool
) -> list[GraphLead]:
    """Facts one hop from the names. Those with more of the question's words come first."""
    wanted, start = set(terms(question)), set(map(entity_key, names))

    def about(name: str) -> list[Remembered]:
        return facts_about(connection, collection, name, recallable(private))

    def fit(fact: Remembered) -> int:
        return len(wanted.intersection(terms(fact.claim)))

    near = [fact for name in names[:_MOST_NAMES] for fact in about(name)]
    triples = relations_in(connection, near)
    neighbours: dict[str, tuple[str, Remembered]] = {}
    for via in sorted(near, key=fit, reverse=True):
        for subject, _, object in triples[via.id]:
            for here, there in ((subject, object), (object, subject)):
                if entity_key(here) in start and entity_key(there) not in start:
                    neighbours.setdefault(entity_key(there), (there, via))
    leads = []
    for name, via in list(neighbours.values())[:_MOST_NEIGHBOURS]:
        further = sorted((f for f in about(name) if f.id not in triples), key=fit, reverse=True)
        leads += [GraphLead(via, fact) for fact in further[:_FACTS_A_NEIGHBOUR]]
    return leads
