import os
import subprocess
import sys
from pathlib import Path

import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.library.folders import index_sources
from doggedly.library.search import Library
from doggedly.readers.parsers import ParserLostError, Parsers
from doggedly.readers.source import READABLE
from doggedly.store.database import Database
from doggedly.store.runs.snapshots import load_snapshot
from tests.readers.documents import drawn, pdf

GATES = "The tidal barrier has nine steel gates, which close whenever a storm surge is forecast."


@pytest.fixture
def database(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/test.db")
    yield database
    database.close()


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "notes", {"gates.md": f"# Gates\n\n{GATES}", "a/b c.txt": "Pumps hum."})


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def index(database, *paths):
    """The corpus, and how many files had to be read."""
    progress = [(0, 0)]
    corpus = index_sources(database, paths, lambda *step: progress.append(step))
    assert progress[-1][0] == progress[-1][1]
    return corpus, progress[-1][1]


def test_files_become_snapshots(database, folder):
    corpus, read = index(database, Path("notes"), folder / "gates.md")
    assert (corpus.documents, corpus.skipped, read) == (2, (), 2)
    library = Library(database)
    (hit,) = library.search(corpus.id, "pump", 5)
    assert (hit.url, hit.title) == ((folder / "a/b c.txt").as_uri(), "b c")
    with database.read() as connection:
        snapshot = load_snapshot(connection, library.snapshot_id(corpus.id, hit.url))
    assert snapshot.document.text == "Pumps hum."
    assert library.latest_corpus([folder / "gates.md", folder]) == corpus


def test_a_snapshot_keeps_its_pages(database, tmp_path):
    pages = pdf([drawn(50, 100, "Gates close.")], [drawn(50, 100, "Pumps hum.")])
    corpus, _ = index(database, write(tmp_path / "papers", {"a.pdf": pages}))
    snapshot_id = Library(database).snapshot_id(corpus.id, (tmp_path / "papers/a.pdf").as_uri())
    with database.read() as connection:
        assert load_snapshot(connection, snapshot_id).document.page_starts == (0, 14)


def test_only_changes_are_read_and_an_earlier_corpus_stays_as_it_was(database, folder):
    library = Library(database)
    before, _ = index(database, folder)
    assert index(database, folder) == (before, 0)
    (folder / "gates.md").touch()
    assert index(database, folder) == (before, 1)

    times = (folder / "gates.md").stat()
    write(folder, {"gates.md": f"# Gates\n\n{GATES.replace('nine', 'five')}"})
    os.utime(folder / "gates.md", ns=(times.st_atime_ns, times.st_mtime_ns))
    (folder / "a/b c.txt").unlink()
    after, read = index(database, folder)
    assert (after.documents, read) == (1, 1)
    assert library.latest_corpus([folder]) == after
    assert "five" in library.search(after.id, "gates", 5)[0].snippet
    assert not library.search(after.id, "pumps", 5)
    assert "nine" in library.search(before.id, "gates", 5)[0].snippet
    assert library.search(before.id, "pumps", 5)


def test_a_bad_file_is_named_and_what_is_no_document_is_left_alone(database, folder, tmp_path):
    outside = write(tmp_path / "outside", {"private.txt": "Private."})
    links = "<html><main>" + "<a href='gates.md'>Gates</a>" * 5 + "</main></html>"
    write(folder, {"bad.bin": bytes(range(256)), "logo.png": b"\x89PNG", "app.js": "go()"})
    write(folder, {".hidden.txt": "Hidden.", ".git/notes.txt": "Hidden.", "index.html": links})
    (folder / "file-link.txt").symlink_to(outside / "private.txt")
    (folder / "folder-link").symlink_to(outside)
    os.mkfifo(folder / "pipe.txt")
    corpus, _ = index(database, folder)
    assert corpus.documents == 2
    assert corpus.skipped == (f"notes/bad.bin: It is not {READABLE}.",)
    assert index(database, folder) == (corpus, 0)


def test_a_file_whose_parser_died_is_tried_again(database, folder, monkeypatch):
    read = Parsers.read

    def crash_on_gates(self, data, url):
        if url.endswith("gates.md"):
            raise ParserLostError(ErrorKind.UNREADABLE, "Its parser crashed.")
        return read(self, data, url)

    with monkeypatch.context() as patch:
        patch.setattr(Parsers, "read", crash_on_gates)
        assert index(database, folder)[0].skipped == ("notes/gates.md: Its parser crashed.",)
    corpus, read_again = index(database, folder)
    assert (corpus.documents, corpus.skipped, read_again) == (2, (), 1)


def test_the_source_of_a_page_is_left_out_but_another_version_is_not(database, tmp_path):
    files = {
        "gates.html": f"<html><body><p>{GATES}</p></body></html>",
        "_sources/gates.rst.txt": f".. _top:\n\n{GATES}",
        "other/gates.txt": "Garden gates need paint.",
        "mirror.txt": GATES.replace("nine", "five"),
    }
    corpus, _ = index(database, write(tmp_path / "site", files))
    found = {hit.url.split("/site/")[1] for hit in Library(database).search(corpus.id, "gates", 9)}
    assert found == {"gates.html", "other/gates.txt", "mirror.txt"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("missing", "missing does not exist"), ("bad", "Nothing can be read.*empty.txt: It is empty")],
)
def test_nothing_to_read_is_a_usage_error(database, tmp_path, name, cause):
    write(tmp_path / "bad", {"empty.txt": ""})
    with pytest.raises(DoggedlyError, match=cause) as raised:
        index(database, tmp_path / name)
    assert raised.value.kind is ErrorKind.USAGE
    assert "--source" in raised.value.fix


def test_two_processes_index_at_once(database, tmp_path):
    folder = write(tmp_path / "many", {f"{n}.txt": f"Gate number {n}." for n in range(300)})
    program = (
        "import pathlib; from doggedly.store.database import Database;"
        "from doggedly.library.folders import index_sources;"
        "database = Database('sqlite:///test.db'); print(flush=True); input();"
        "print(index_sources(database, [pathlib.Path('many')]).id)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    both = [subprocess.Popen([sys.executable, "-c", program], **pipes) for _ in range(2)]
    for process in both:
        process.stdout.readline()
    for process in both:
        process.stdin.write("\n")
    ids = [process.communicate()[0].strip() for process in both]
    corpus, read = index(database, folder)
    assert (ids, corpus.documents, read) == ([corpus.id] * 2, 300, 0)
