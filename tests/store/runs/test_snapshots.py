"""What is stored with a snapshot, and what makes it the same one."""

from datetime import UTC, datetime

from doggedly.core.evidence import Document, Link, Snapshot
from doggedly.store.runs.http_cache import has_same_bytes, save_latest
from doggedly.store.runs.snapshots import load_snapshot, save_snapshots

URL = "https://example.org/"


def page(text="The fare is 4 euros.", token=None, readers="new"):
    links = [Link(url=f"{URL}fares?token={token}", text="Fares")] if token else []
    document = Document(text=text, links=links, page_starts=(0,), ocr_pages=(1,))
    return Snapshot(url=URL, document=document, fetched_at=datetime.now(UTC), readers=readers)


def test_new_tokens_in_links_make_no_new_snapshot(database):
    first, second = page(token="a"), page(token="b")
    with database.write() as connection:
        save_snapshots(connection, [first])
        save_snapshots(connection, [second])
        assert load_snapshot(connection, second.id) == first


def test_a_text_from_before_links_were_kept_gets_them_once(database):
    released, linked = page(readers=""), page(token="a")
    with database.write() as connection:
        for each in (released, linked, page(token="b", readers="newer"), released):
            save_snapshots(connection, [each])
        stored = load_snapshot(connection, released.id)
    assert (stored.document, stored.fetched_at) == (linked.document, released.fetched_at)
    assert stored.readers == "newer"


def test_the_surest_sign_tells_whether_other_readers_read_the_same_bytes(database):
    old, new = page("25 g", readers="old"), page("25 µg")

    def same(before, after):
        with database.write() as connection:
            save_latest(connection, old, *before)
            save_latest(connection, new, *after)
            save_latest(connection, new, *after)  # as when two monitors watch it
            return has_same_bytes(connection, URL, old.sha256, new.sha256)

    assert same(('"1"', None, None), ('"1"', "Monday", "abc"))
    assert same((None, None, "abc"), (None, None, "abc"))
    assert not same(('"1"', "Monday", None), ('"2"', "Monday", "abc"))
    assert not same(('"1"', None, "abc"), ('"1"', None, "abd"))
    assert not same((None, None, None), (None, None, "abc"))
