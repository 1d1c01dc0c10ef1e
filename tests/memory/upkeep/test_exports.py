"""What an export of memory carries. tests/compatibility imports those of releases."""

from contextlib import closing
from datetime import UTC, datetime

from doggedly.core.evidence import Document, Link, Snapshot
from doggedly.memory.episodic import note_pages
from doggedly.memory.upkeep.exports import export_home, import_home
from doggedly.store.database import Database
from doggedly.store.runs.snapshots import load_snapshot, save_snapshots


def test_a_snapshot_keeps_its_links_recognised_pages_and_readers(database, tmp_path):
    links = [Link(url="https://example.org/fares", text="Fares")]
    document = Document(text="The fare is 4 euros.", links=links, page_starts=(0,), ocr_pages=(1,))
    now, file = datetime.now(UTC), tmp_path / "memory.jsonl.gz"
    page = Snapshot(url="https://example.org/", document=document, fetched_at=now, readers="9")
    with database.write() as connection:
        save_snapshots(connection, [page])
        note_pages(connection, "ferries", [(page, now)])
    with database.read() as connection:
        export_home(connection, file, "ferries")

    with closing(Database(f"sqlite:///{tmp_path}/other.db")) as other, other.write() as connection:
        import_home(connection, file, None)
        assert load_snapshot(connection, page.id) == page
