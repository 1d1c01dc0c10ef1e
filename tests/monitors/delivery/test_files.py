import asyncio
from datetime import timedelta

import feedparser
import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.monitors.delivery import atom
from doggedly.monitors.delivery.sender import require_usable
from doggedly.monitors.delivery.targets import parse_target
from doggedly.reports.changes import render_notice
from doggedly.settings import Settings
from tests.monitors.delivery.notices import NOON, check, failure, notice, revision, send


def numbered(number):
    return notice(id=f"tolls-{number}", created_at=NOON + timedelta(hours=number))


async def test_each_notice_is_one_markdown_file_inside_the_folder(tmp_path):
    for id in ("tolls-2", "tolls-2", "../tolls-2"):
        await send(parse_target("markdown", "new/news"), notice(id=id))
    assert (tmp_path / "new/news/tolls-2.md").read_text() == render_notice(notice())
    assert len(list((tmp_path / "new/news").iterdir())) == 2


async def test_a_feed_keeps_the_newest_and_ignores_repeats(tmp_path, monkeypatch):
    monkeypatch.setattr(atom, "_MOST_ENTRIES", 5)
    target, file = parse_target("atom", "feeds/tolls.xml"), tmp_path / "feeds/tolls.xml"
    await asyncio.gather(*(send(target, numbered(n)) for n in (3, 1, 6, 2, 5, 4)))
    written = file.read_bytes()
    feed = feedparser.parse(written)
    assert (feed.bozo, feed.version) == (False, "atom10")
    assert [entry.updated_parsed.tm_hour for entry in feed.entries] == [18, 17, 16, 15, 14]
    assert feed.feed.updated == feed.entries[0].updated and feed.feed.id and feed.feed.author
    for repeat in (6, 1):
        await send(target, numbered(repeat))
    assert file.read_bytes() == written


async def test_page_text_stays_text_in_a_feed(tmp_path):
    text = "<script>go()</script> \x00\uffff]]> €7"
    await send(parse_target("atom", "feed.xml"), notice(check(revision(text))))
    [entry] = feedparser.parse((tmp_path / "feed.xml").read_bytes(), sanitize_html=False).entries
    assert "&lt;script&gt;go()" in entry.content[0].value and "€7" in entry.content[0].value


@pytest.mark.parametrize("kind", ["atom", "markdown"])
@pytest.mark.parametrize("content", ["", "notes", '<feed xmlns="http://www.w3.org/2005/Atom"/>'])
async def test_a_foreign_file_is_left_alone(tmp_path, kind, content):
    (tmp_path / "mine").write_text(content)
    target = parse_target(kind, "mine")
    with pytest.raises(DoggedlyError, match="is not a f"):
        await require_usable(Settings(), target)
    assert (await failure(target)).kind in ("usage", "rejected")
    assert [file.read_text() for file in tmp_path.iterdir()] == [content]
