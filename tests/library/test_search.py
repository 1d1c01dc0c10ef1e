from datetime import UTC, datetime
from pathlib import Path

import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Document, Snapshot
from doggedly.library.search import Library
from doggedly.library.writer import save_corpus
from doggedly.store.runs.snapshots import save_snapshots

FILLER = "The harbour was busy all through the week, with ships arriving from distant ports. " * 10


@pytest.fixture
def library(database):
    return Library(database)


def corpus_of(database, **texts):
    """Each keyword is a document's title and URL."""
    now = datetime.now(UTC)
    snapshots = [
        Snapshot(url=name, document=Document(title=name, text=text), fetched_at=now)
        for name, text in texts.items()
    ]
    with database.write() as connection:
        save_snapshots(connection, snapshots)
    return save_corpus(database, [Path("notes")], [each.id for each in snapshots], [])


def urls(hits):
    return [hit.url for hit in hits]


def test_words_together_in_a_passage_beat_the_same_words_apart(database, library):
    corpus = corpus_of(
        database,
        apart=f"Cancel it.\n\n{FILLER}\n\nOne task.\n\n{FILLER}\n\nA timeout.\n\n{FILLER}",
        together=f"🌊 {FILLER}\n\n{FILLER}\n\n{FILLER}\n\n# Rule\n\nA timeout cancels the task.",
        unrelated=FILLER,
    )
    hits = library.search(corpus, "How do I cancel tasks after a timeout?", 5)
    assert urls(hits) == ["together", "apart"]
    assert hits[0].snippet == "A timeout cancels the task."
    assert urls(library.search(corpus, "cancel task timeout", 1)) == ["together"]


def test_titles_and_headings_count(database, library):
    corpus = corpus_of(
        database,
        pumps="They move water.",
        mention="Pumps move water.",
        manual="# Other\n\nIt fills the lock.\n\n# drain()\n\nIt empties the lock.",
    )
    assert urls(library.search(corpus, "pump water", 5)) == ["pumps", "mention"]
    assert library.search(corpus, "drain lock", 5)[0].snippet == "It empties the lock."


def test_a_language_without_spaces(database, library):
    corpus = corpus_of(database, a="碳捕集技术可以减少工业排放。", b="量子计算机很快。")
    assert urls(library.search(corpus, "如何减少排放", 5)) == ["a"]


@pytest.mark.parametrize("query", ["", "what is the", "zeppelin", "%'\"\0"])
def test_no_match_is_no_hit(database, library, query):
    assert library.search(corpus_of(database, a=FILLER), query, 5) == []


def test_rarity_is_untouched_by_other_corpora(database, library):
    corpus = corpus_of(database, a="Ship and gate.", b="Ship.", c="Ship.")
    rarity = library.rarity(corpus, ["ship", "gate", "zeppelin"])
    assert 0 < rarity["ship"] < rarity["gate"] < rarity["zeppelin"]
    corpus_of(database, a="Ship and gate.", d="Gate and zeppelin.")
    assert library.rarity(corpus, rarity) == rarity
    assert library.snapshot_id(corpus, "a")
    assert library.snapshot_id(corpus, "d") is None


def test_an_unknown_corpus_is_an_error_and_not_an_empty_result(library):
    assert library.latest_corpus([Path("notes")]) is None
    with pytest.raises(DoggedlyError) as raised:
        library.search("unknown", "gate", 5)
    assert raised.value.kind is ErrorKind.NOT_FOUND


def files_of(database, *names):
    """Files with the same title and text, so that only their names tell them apart."""
    document = Document(title="Report", text=f"Output rose at sea.\n\n{FILLER}")
    snapshots = [
        Snapshot(
            url=Path("/home/ann", name).as_uri(), document=document, fetched_at=datetime.now(UTC)
        )
        for name in names
    ]
    with database.write() as connection:
        save_snapshots(connection, snapshots)
    return save_corpus(database, [Path("notes")], [each.id for each in snapshots], [])


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("North Sea output in FY2021", "NORTHSEA_2021.pdf"),
        ("output of the north in 2022", "NORTHSEA_2022.pdf"),
        ("Baltic output, Q4 2022", "Baltic/2022Q4.pdf"),
        ("Baltic output, Q3 2022", "Baltic/2022Q3.pdf"),
        ("output under the wind plan", "WindFarmPlan.pdf"),
        ("Tromsø", "Tromsø quay.pdf"),
    ],
)
def test_the_names_of_files_and_folders_count(database, library, query, name):
    corpus = files_of(
        database,
        *("NORTHSEA_2021.pdf", "NORTHSEA_2022.pdf", "Baltic/2022Q4.pdf", "Baltic/2022Q3.pdf"),
        *("WindFarmPlan.pdf", "Tromsø quay.pdf", "Northampton_2022.pdf"),
    )
    assert urls(library.search(corpus, query, 1)) == [Path("/home/ann", name).as_uri()]


@pytest.mark.parametrize("query", ["ann", "pdf", "north"])
def test_a_shared_folder_an_extension_or_part_of_a_word_is_no_match(database, library, query):
    assert library.search(files_of(database, "Northampton.pdf", "Leeds.txt"), query, 5) == []
