"""What is known about remembered facts. Deleting a fact deletes its rows here."""

from sqlalchemy import Column, ForeignKey, Index, Integer, Table, Text

from doggedly.store.tables.fact_tables import memories
from doggedly.store.tables.run_tables import metadata


def _fact(name: str, *, index: bool = False) -> Column[int]:
    key = ForeignKey(memories.c.id, ondelete="CASCADE")
    return Column(name, Integer, key, primary_key=True, index=index)


# An `entity` is the key of a name, and is the same for its spellings.
mentions = Table(
    "memory_mentions",
    metadata,
    _fact("memory"),
    Column("entity", Text, primary_key=True),
    Column("collection", Text, nullable=False),
    Index(None, "collection", "entity", "memory"),
)

relations = Table(
    "memory_relations",
    metadata,
    _fact("memory"),
    Column("number", Integer, primary_key=True),
    Column("subject", Text, nullable=False),
    Column("predicate", Text, nullable=False),
    Column("object", Text, nullable=False),
)

# Each pair is stored both ways round.
contradictions = Table(
    "memory_contradictions", metadata, _fact("memory"), _fact("rival", index=True)
)
