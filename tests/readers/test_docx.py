import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.readers import archives, read_document
from tests.readers.documents import docx

STYLES = (
    '<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>'
    '<w:style w:styleId="Step"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
    '<w:style w:styleId="C"><w:name w:val="Source Code"/></w:style>'
)
NUMBERING = (
    '<w:abstractNum w:abstractNumId="7"><w:lvl w:ilvl="0"><w:start w:val="3"/>'
    '<w:numFmt w:val="decimal"/></w:lvl><w:lvl w:ilvl="1"><w:numFmt w:val="bullet"/></w:lvl>'
    '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>'
)


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def paragraph(text, style="", settings=""):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{settings}</w:pPr>{run(text)}</w:p>'


def cell(text, settings=""):
    return f"<w:tc><w:tcPr>{settings}</w:tcPr>{paragraph(text)}</w:tc>"


def read(data):
    return read_document(data, url="file:///notes.txt")


def test_headings_lists_and_code():
    body = [
        paragraph("Gates", "berschrift2"),
        paragraph("Close them.", "Step"),
        paragraph("Slowly.", "Step", '<w:numPr><w:ilvl w:val="1"/></w:numPr>'),
        paragraph("Drain the lock.", "Step"),
        paragraph("if surge:", "C"),
        paragraph("    close()", "C"),
    ]
    document = read(docx("".join(body), styles=STYLES, numbering=NUMBERING))
    assert document.title == "Gates"
    assert document.text.split("\n\n") == [
        "## Gates",
        "3. Close them.",
        "- Slowly.",
        "4. Drain the lock.",
        "```\nif surge:\n    close()\n```",
    ]


def test_merged_cells_stay_under_their_headers():
    rows = [
        cell("Site") + cell("Size", '<w:gridSpan w:val="2"/>'),
        cell("North", '<w:vMerge w:val="restart"/>') + cell("61") + cell("20"),
        cell("", "<w:vMerge/>") + cell("31") + cell("9"),
    ]
    table = "".join(f"<w:tr>{row}</w:tr>" for row in rows)
    assert read(docx(f"<w:tbl>{table}</w:tbl>")).text == (
        "| Site | Size | Size |\n| --- | --- | --- |\n| North | 61 | 20 |\n| North | 31 | 9 |"
    )


def test_tracked_changes_are_accepted_and_footnotes_follow():
    changed = (
        f"<w:p>{run('It has ')}<w:del>{run('five')}</w:del><w:ins>{run('nine.')}</w:ins>"
        '<w:r><w:footnoteReference w:id="5"/></w:r></w:p>'
    )
    notes = f'<w:footnote w:id="5">{paragraph("As of May.")}</w:footnote>'
    assert read(docx(changed, footnotes=notes)).text == "It has nine.[1]\n\n[1] As of May."


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (docx(paragraph("a" * 1_000_000)), "inflates to more than 1 MB"),
        (docx(paragraph("Gates"))[:-30], "damaged"),
        (docx("<w:p>"), "damaged"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(data, cause, monkeypatch):
    monkeypatch.setattr(archives, "LARGEST_PART", 1_000_000)
    with pytest.raises(DoggedlyError, match=cause):
        read(data)
