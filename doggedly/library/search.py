"""Searches indexed files. SQL shortlists documents by BM25; passages and names set the order."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Float, Row, case, cast, func, select

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Hit
from doggedly.core.text.terms import terms as terms_of
from doggedly.core.value import Value
from doggedly.library.names import FileNames
from doggedly.library.writer import IndexedPassage, paths_digest, unpack
from doggedly.store.database import Database
from doggedly.store.tables.library_tables import corpora, documents, members, postings, sources
from doggedly.store.tables.run_tables import snapshots

_K1, _B = 1.2, 0.75
_SHORTLIST = 80
_MOST_QUERY_TERMS = 64
_LONGEST_SNIPPET = 1500
# A page with several good passages is about the subject; one with a single one mentions it.
_PASSAGE_WEIGHTS = (1.0, 0.3, 0.15)
_DOCUMENT_WEIGHT = 0.5
_TITLE_WEIGHT = 0.3
_NAME_WEIGHT = 0.5
_NAMED_SHORTLIST = 20
_CORPORA_KEPT = 8

_IN_CORPUS = postings.join(members, members.c.document == postings.c.document)


class Corpus(Value):
    """A fixed set of documents. `skipped` names each file that could not be read, and why."""

    id: str
    documents: int
    skipped: tuple[str, ...] = ()


class _Match(NamedTuple):
    score: float
    snapshot_id: str
    passage: IndexedPassage


class Library:
    def __init__(self, database: Database) -> None:
        self._database = database
        # A corpus never changes.
        self._names = lru_cache(_CORPORA_KEPT)(self._load_names)

    def corpus(self, corpus_id: str) -> Corpus:
        with self._database.read() as connection:
            return Corpus.model_validate(_corpus(connection, corpus_id), from_attributes=True)

    def latest_corpus(self, paths: Sequence[Path]) -> Corpus | None:
        """What these paths, in any order, held when they were last indexed together."""
        query = select(corpora).join(sources).where(sources.c.paths_digest == paths_digest(paths))
        with self._database.read() as connection:
            row = connection.execute(query).first()
        return Corpus.model_validate(row, from_attributes=True) if row else None

    def search(self, corpus_id: str, query: str, limit: int) -> list[Hit]:
        names = self._names(corpus_id)
        with self._database.read() as connection:
            corpus = _corpus(connection, corpus_id)
            named = names.scores(query, partial(_passages_with, connection, corpus_id))
            found = _passages_with(connection, corpus_id, terms_of(query))
            rarest = sorted(found, key=lambda term: (found[term], term))[:_MOST_QUERY_TERMS]
            weights = {term: _idf(found[term], corpus.passage_count) for term in rarest}
            best_named = heapq.nlargest(_NAMED_SHORTLIST, named, key=lambda number: named[number])
            shortlist = dict.fromkeys(best_named, 0.0)
            if weights:
                shortlist |= _shortlist(connection, corpus, weights, max(_SHORTLIST, 2 * limit))
            matches = _by_passages(connection, corpus, weights, shortlist, named)
            return [_hit(connection, match) for match in heapq.nlargest(limit, matches)]

    def rarity(self, corpus_id: str, terms: Iterable[str]) -> dict[str, float]:
        """The IDF of each term, always positive and highest for one that never occurs.

        It counts passages, so it also tells terms apart in a corpus of one long document.
        """
        wanted = list(terms)
        with self._database.read() as connection:
            total = _corpus(connection, corpus_id).passage_count
            found = _passages_with(connection, corpus_id, wanted)
        return {term: _idf(found.get(term, 0), total) for term in wanted}

    def snapshot_id(self, corpus_id: str, url: str) -> str | None:
        query = (
            select(documents.c.snapshot_id)
            .join(members)
            .where(members.c.corpus_id == corpus_id, members.c.url == url)
        )
        with self._database.read() as connection:
            found: str | None = connection.scalar(query)
        return found

    def _load_names(self, corpus_id: str) -> FileNames:
        with self._database.read() as connection:
            corpus = _corpus(connection, corpus_id)
            query = select(members.c.document, members.c.url).filter_by(corpus_id=corpus.id)
            return FileNames({row.document: row.url for row in connection.execute(query)})


def _corpus(connection: Connection, corpus_id: str) -> Row[Any]:
    row = connection.execute(select(corpora).where(corpora.c.id == corpus_id)).first()
    if row is None:
        raise DoggedlyError(
            ErrorKind.NOT_FOUND,
            f"The indexed files {corpus_id} are not in this database.",
            "Give the client and its workers the same DOGGEDLY_DATABASE_URL.",
        )
    return row


def _idf(passages: int, total: int) -> float:
    return math.log(1 + (total - passages + 0.5) / (passages + 0.5))


def _passages_with(connection: Connection, corpus_id: str, terms: Iterable[str]) -> dict[str, int]:
    query = (
        select(postings.c.term, func.sum(postings.c.passage_count))
        .select_from(_IN_CORPUS)
        .where(members.c.corpus_id == corpus_id, postings.c.term.in_(set(terms)))
        .group_by(postings.c.term)
    )
    return {term: int(count) for term, count in connection.execute(query)}


def _shortlist(
    connection: Connection, corpus: Row[Any], weights: dict[str, float], size: int
) -> dict[int, float]:
    frequency = cast(postings.c.frequency, Float)
    damping = _K1 * (1 - _B) + cast(members.c.length, Float) * (_K1 * _B / corpus.mean_length)
    weight = case(weights, value=postings.c.term)
    score = func.sum(weight * frequency * (_K1 + 1) / (frequency + damping)).label("score")
    query = (
        select(postings.c.document, score)
        .select_from(_IN_CORPUS)
        .where(members.c.corpus_id == corpus.id, postings.c.term.in_(weights))
        .group_by(postings.c.document)
        .order_by(score.desc(), postings.c.document)
        .limit(size)
    )
    return {number: float(total) for number, total in connection.execute(query)}


def _by_passages(
    connection: Connection,
    corpus: Row[Any],
    weights: dict[str, float],
    shortlist: dict[int, float],
    named: dict[int, float],
) -> list[_Match]:
    occurrences = defaultdict(list)
    for term, number, packed in connection.execute(
        select(postings.c.term, postings.c.document, postings.c.passages).where(
            postings.c.term.in_(weights), postings.c.document.in_(shortlist)
        )
    ):
        occurrences[number].append((weights[term], packed))
    mean_length = corpus.mean_length * corpus.documents / corpus.passage_count
    # The longer the documents, the more of them hold a query's words by chance.
    name_weight = _NAME_WEIGHT * math.sqrt(corpus.passage_count / corpus.documents)
    matches = []
    for number, snapshot_id, packed_passages, title in connection.execute(
        select(documents.c.number, documents.c.snapshot_id, documents.c.passages, snapshots.c.title)
        .join(snapshots)
        .where(documents.c.number.in_(shortlist))
    ):
        passages = list(unpack(packed_passages, 3))
        scores = [0.0] * len(passages)
        for weight, packed in occurrences[number]:
            for at, count in unpack(packed, 2):
                damping = _K1 * (1 - _B + _B * passages[at][2] / mean_length)
                scores[at] += weight * count * (_K1 + 1) / (count + damping)
        best = heapq.nlargest(len(_PASSAGE_WEIGHTS), scores)
        # A short document is not marked down for the passages that it does not have.
        shares = _PASSAGE_WEIGHTS[: len(best)]
        score = (
            sum(each * share for each, share in zip(best, shares, strict=True)) / sum(shares)
            + _DOCUMENT_WEIGHT * shortlist[number]
            + _TITLE_WEIGHT * sum(weights.get(term, 0) for term in set(terms_of(title)))
            + name_weight * named.get(number, 0)
        )
        matches.append(_Match(score, snapshot_id, IndexedPassage(*passages[scores.index(best[0])])))
    return matches


def _hit(connection: Connection, match: _Match) -> Hit:
    start, end, _ = match.passage
    snippet = func.substr(snapshots.c.text, start + 1, min(end - start, _LONGEST_SNIPPET))
    query = select(
        snapshots.c.url, snapshots.c.title, snapshots.c.published, snippet.label("snippet")
    ).where(snapshots.c.id == match.snapshot_id)
    return Hit.model_validate(connection.execute(query).one(), from_attributes=True)
