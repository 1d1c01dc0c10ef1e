"""The snapshots behind a stored report."""

import re
from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy import Connection, select
from sqlalchemy.exc import NoResultFound

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document
from doggedly.core.progress import Passage, SourceRead
from doggedly.store.runs.evidence import load_source
from doggedly.store.tables.run_tables import facts


def load_documents(
    connection: Connection, run_id: str, source_ids: Iterable[str]
) -> dict[str, Document]:
    """Loads the documents of those of the sources that the run has."""
    documents = {}
    for source_id in source_ids:
        if re.fullmatch(r"S[0-9]{1,9}", source_id):
            with suppress(NoResultFound):
                documents[source_id] = load_source(connection, run_id, int(source_id[1:])).document
    return documents


def load_text(connection: Connection, run_id: str, source_id: str) -> str:
    if document := load_documents(connection, run_id, [source_id]).get(source_id):
        return document.text
    cause = f"There is no source {source_id} of a run {run_id}."
    raise DoggedlyError(ErrorKind.NOT_FOUND, cause, "Use an id from the report's sources.")


def load_passage(connection: Connection, run_id: str, fact_id: str, context: int | None) -> Passage:
    number = int(fact_id[1:]) if re.fullmatch(r"F[0-9]{1,9}", fact_id) else 0
    fact = connection.execute(select(facts).filter_by(run_id=run_id, number=number)).first()
    if fact is None:
        cause = f"There is no fact {fact_id!r:.40} of a run {run_id!r:.100}."
        raise DoggedlyError(ErrorKind.NOT_FOUND, cause, "Use an id from the report's facts.")
    snapshot = load_source(connection, run_id, fact.source)
    document, text = snapshot.document, snapshot.document.text
    reach = len(text) if context is None else max(context, 0)
    first, last = max(fact.start - reach, 0), min(fact.end + reach, len(text))
    return Passage(
        fact_id=fact_id,
        source=SourceRead(
            id=f"S{fact.source}",
            url=snapshot.url,
            title=document.title,
            published=document.published,
            fetched_at=snapshot.fetched_at,
        ),
        page=document.page_at(fact.start),
        before=text[first : fact.start],
        quote=text[fact.start : fact.end],
        after=text[fact.end : last],
        whole=last - first == len(text),
    )
