import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.core.evidence import Document
from doggedly.core.urls import canonical_url
from doggedly.library.feeds import has_own_page, is_feed, parse_feed

URL = "https://news.example/feed"
RSS = """<?xml version="1.0" encoding="{encoding}"?><!-- made by hand -->
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel>
<title>News</title>{items}</channel></rss>"""
ITEM = """<item><title>Marée &amp; ebb</title><link>/ebb</link><description>Short.</description>
<pubDate>Tue, 03 Oct 2023 10:00:00 GMT</pubDate><content:encoded><![CDATA[<p>The <b>whole</b>
text.</p><script>x()</script><ul><li>A point</li></ul>]]></content:encoded></item>"""


def rss(items, encoding="utf-8"):
    return RSS.format(items=items, encoding=encoding).encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_an_rss_item_is_a_document_with_its_own_link_and_date(encoding):
    data = rss(ITEM, encoding)
    assert is_feed(data)
    (entry,) = parse_feed(data, URL)

    assert entry.url == "https://news.example/ebb" and has_own_page(entry.url)
    text = "The whole text.\n\n- A point"
    assert entry.document == Document(text=text, title="Marée & ebb", published="2023-10-03")


def test_an_atom_entry():
    data = b"""<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>urn:1</id><title>Ebb</title>
    <link rel="edit" href="/edit"/><link href="https://b.example/1"/><summary>1 &lt; 2</summary>
    <updated>2024-01-02T00:00:00Z</updated><author><name>Desk</name></author></entry></feed>"""
    (entry,) = parse_feed(data, URL)

    assert is_feed(data) and entry.url == "https://b.example/1"
    assert entry.document == Document(
        text="1 < 2", title="Ebb", authors=["Desk"], published="2024-01-02"
    )


def test_entries_without_a_page_of_their_own_stay_apart_and_keep_their_address():
    links = ["", "", "file:///notes.txt", "/changes#1", "/changes#2"]
    items = [f"<item><title>T{n}</title><link>{link}</link></item>" for n, link in enumerate(links)]
    urls = [entry.url for entry in parse_feed(rss("".join(items)), URL)]

    assert len(set(map(canonical_url, urls))) == 5
    assert all(url.startswith("https://news.example/") and not has_own_page(url) for url in urls)
    assert [entry.url for entry in parse_feed(rss(ITEM + "".join(items)), URL)][1:] == urls


def test_a_feed_that_is_cut_off_gives_what_it_has_and_an_empty_one_says_so():
    assert len(parse_feed(rss(ITEM).removesuffix(b"</channel></rss>"), URL)) == 1
    with pytest.raises(DoggedlyError, match="no entries"):
        parse_feed(rss(""), URL)


@pytest.mark.parametrize("data", [b"", b"Write <rss> first.", b"<html><rss>", b"<feedback>"])
def test_other_things_are_not_feeds(data):
    assert not is_feed(data)
