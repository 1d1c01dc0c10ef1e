import pytest

from doggedly.core.errors import DoggedlyError
from tests.readers.office.files import blocks, read, xml, zipped

METADATA = (
    '<dc:title>Hill Bees</dc:title><dc:date>2021-04</dc:date><dc:creator id="a">Ann van Lee'
    '</dc:creator><meta refines="#a" property="file-as">van Lee, Ann</meta>'
    '<dc:creator o:role="ill">Bo Li</dc:creator>'
)


def chapter(body):
    head = '<head><title/><link rel="stylesheet" href="look.css"/></head>'
    return f'<?xml version="1.0"?><html>{head}<body>{body}</body></html>'


def book(members):
    items = "".join(f'<item id="{each}" href="{each}%20.xhtml"/>' for each in "ab")
    package = (
        f"<metadata>{METADATA}</metadata><manifest>{items}"
        '<item id="n" href="nav.xhtml" properties="nav"/><item id="o" href="toc.ncx"/></manifest>'
        '<spine toc="o"><itemref idref="b"/><itemref idref="a"/></spine>'
    )
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": xml("container", '<rootfile full-path="book/all.opf"/>'),
        "book/all.opf": xml("package", package),
        "book/look.css": ".draft { display: none }",
        "book/a .xhtml": chapter('<h1 id="x">Food</h1><h2>Honey</h2><p>It needs 18 kg.</p>'),
        "book/b .xhtml": chapter('<p>It is cold.</p><p class="draft">It is warm.</p>'),
    }
    return read(zipped(parts | members))


NAVIGATION = chapter(
    '<nav><ol><li><a href="b%20.xhtml">Winter</a>'
    '<ol><li><a href="a%20.xhtml#x">2. Food</a></li></ol></li></ol></nav>'
)
OLD_NAVIGATION = xml(
    "ncx",
    '<navPoint><navLabel><text>Winter</text></navLabel><content src="b%20.xhtml"/><navPoint>'
    '<navLabel><text>2. Food</text></navLabel><content src="a%20.xhtml"/></navPoint></navPoint>',
)


@pytest.mark.parametrize(
    "contents", [{"book/nav.xhtml": NAVIGATION}, {"book/toc.ncx": OLD_NAVIGATION}], ids=["3", "2"]
)
def test_chapters_follow_the_spine_and_nest_as_the_contents_do(contents):
    assert blocks(book(contents)) == [
        "# Winter",
        "It is cold.",
        "## 2. Food",
        "### Honey",
        "It needs 18 kg.",
    ]


def test_the_record():
    document = book({})
    assert (document.title, document.published) == ("Hill Bees", "2021-04")
    assert [(name.family, name.given) for name in document.names] == [("van Lee", "Ann")]
    assert len(document.authors) == 1


def test_locked_chapters_are_refused_but_a_locked_font_is_no_matter():
    def locked(name):
        return {"META-INF/encryption.xml": xml("encryption", f'<CipherReference URI="{name}"/>')}

    assert "18 kg" in book(locked("book/font.otf")).text
    with pytest.raises(DoggedlyError, match="DRM"):
        book(locked("book/a%20.xhtml"))


def test_a_note_mark_does_not_join_a_figure():
    page = chapter('<p>It was 1990<a epub:type="noteref" href="#n">1</a>.</p>')
    assert "It was 1990[1]." in blocks(book({"book/b .xhtml": page}))
