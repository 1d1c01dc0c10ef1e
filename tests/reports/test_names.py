"""The parts of authors' names, from a catalogue's record to the citation exports."""

import json
from datetime import UTC, datetime

from lxml import etree

from doggedly.core.evidence import Document, Name, Snapshot
from doggedly.core.papers import described
from doggedly.reports import render
from doggedly.search.backends import pubmed
from doggedly.store.database import Database
from doggedly.store.runs.snapshots import load_snapshot, save_snapshots
from tests.reports.samples import report, source

NAMES = (
    Name(family="van der Berg", given="Jan"),
    Name(family="King", given="Martin L", suffix="Jr"),
    Name(family="World Tide Council"),
)
AUTHORS = ("Jan van der Berg", "Martin L King Jr", "World Tide Council")


def test_a_catalogues_names_are_stored_with_their_parts(tmp_path):
    record = """<PubmedArticle><AuthorList>
    <Author><LastName>van der Berg</LastName><ForeName>Jan</ForeName></Author>
    <Author><LastName>King</LastName><ForeName>Martin L</ForeName><Suffix>Jr</Suffix></Author>
    <Author><CollectiveName>World Tide Council</CollectiveName></Author>
    </AuthorList></PubmedArticle>"""
    document = described(Document(text="Tides."), pubmed._hit(etree.fromstring(record)))
    snapshot = Snapshot(url="https://a.example/", document=document, fetched_at=datetime.now(UTC))
    database = Database(f"sqlite:///{tmp_path}/test.db")
    with database.write() as connection:
        save_snapshots(connection, [snapshot])
        stored = load_snapshot(connection, snapshot.id).document
    database.close()
    assert (stored.authors, stored.names) == (AUTHORS, NAMES)


def test_each_export_has_the_parts_that_are_known_and_guesses_no_others():
    paper = source("beta", authors=(*AUTHORS, "Ana Núñez Rey"), names=NAMES)
    cited = report(sources=[source("alpha"), paper])
    assert (
        "author = {van der Berg, Jan and King, Jr, Martin L and {World Tide Council}"
        " and Ana Núñez Rey},"
    ) in render(cited, "bibtex")
    assert [line[6:] for line in render(cited, "ris").splitlines() if line[:2] == "AU"] == [
        *("van der Berg, Jan", "King, Martin L, Jr", "World Tide Council", "Ana Núñez Rey")
    ]
    assert json.loads(render(cited, "csl-json"))[0]["author"] == [
        {"family": "van der Berg", "given": "Jan"},
        {"family": "King", "given": "Martin L", "suffix": "Jr"},
        {"literal": "World Tide Council"},
        {"literal": "Ana Núñez Rey"},
    ]
    assert "Jan van der Berg, Martin L King Jr, World Tide Council" in render(cited, "markdown")
