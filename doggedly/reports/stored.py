"""The snapshots behind a stored report."""

import re
from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy import Connection
from sqlalchemy.exc import NoResultFound

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document
from doggedly.memory.evidence import load_source


def load_documents(
    connection: Connection, run_id: str, source_ids: Iterable[str]
) -> dict[str, Document]:
    """Those of the sources that the run has."""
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
