from pathlib import Path

import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.readers import read_document
from doggedly.readers.sheets.workbook import Sheet
from tests.readers.office.files import relations, zipped

HERE = Path(__file__).parent
SHOPS = """\
# Shops

Table: Shops in 2024

| Shop | Opened | Share | Revenue | Note | Double |
| --- | --- | --- | --- | --- | --- |
| Eastgate | 15 Mar 2024 | 12.5% | $1,234.50 | Is [struck out: not] 40 m^2 | 2469 |
| Quayside | 15 Mar 2024 | 4.0% | ($86.46) | [struck out: Closed] | #DIV/0! |"""


def read(data):
    return read_document(data, url="file:///download")


def xlsx(rows, after="", settings="", members=None):
    listed = '<sheets><sheet name="S" r:id="a"/></sheets>'
    return zipped(
        {
            "xl/workbook.xml": f'<workbook xmlns:r="x/relationships">{listed}{settings}</workbook>',
            "xl/_rels/workbook.xml.rels": '<all><Relationship Id="a" Target="sheet.xml"/></all>',
            "xl/sheet.xml": f"<worksheet><sheetData>{rows}</sheetData>{after}</worksheet>",
        }
        | (members or {})
    )


def ods(rows):
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "content.xml": f'<all><table name="S">{rows}</table></all>'})


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_workbook_reads_as_displayed(suffix):
    """The files also have a hidden sheet, row and column, and a date merged over both rows."""
    document = read((HERE / f"shops.{suffix}").read_bytes())
    assert document.text == SHOPS
    assert [(link.url, link.text) for link in document.links] == [
        ("https://example.com/eastgate", "Eastgate")
    ]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_workbook_that_is_cut_short_is_refused(suffix):
    data = (HERE / f"shops.{suffix}").read_bytes()
    with pytest.raises(DoggedlyError, match="damaged or incomplete"):
        read_document(data[: len(data) // 2], url=f"file:///shops.{suffix}")


def test_an_old_workbook_with_a_password_is_refused():
    data = bytearray((HERE / "shops.xls").read_bytes())
    second_record = data.index(b"\x09\x08\x10\x00") + 20
    data[second_record : second_record + 2] = b"\x2f\x00"  # the record that asks for a password
    with pytest.raises(DoggedlyError, match="needs a password"):
        read(bytes(data))


@pytest.mark.parametrize(
    ("value", "settings", "shown"),
    [
        ("<v/>", "", "[formula with no saved result]"),
        ("<v>0</v>", '<calcPr fullCalcOnLoad="1"/>', "[formula with no saved result]"),
        ("<v>0</v>", "", "0"),
    ],
)
def test_a_formula_that_was_never_calculated_says_so(value, settings, shown):
    data = xlsx(f"<row><c><v>7</v></c><c><f>A1-7</f>{value}</c></row>", settings=settings)
    assert read(data).text.endswith(f"| 7 | {shown} |")


def test_a_huge_range_costs_only_its_filled_cells():
    corners = '<row><c><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row>'
    merged = '<mergeCells><mergeCell ref="A1:XFD1048575"/></mergeCells>'
    assert read(xlsx(corners, merged)).text == "# S\n\n1\n\n2"
    blank = (
        '<table-row number-rows-repeated="1048000"><table-cell number-columns-repeated="16384"/>'
    )
    filled = "<table-row><table-cell><p>End</p></table-cell></table-row>"
    assert read(ods(f"{blank}</table-row>{filled}")).text == "# S\n\nEnd"


def test_repeats_that_make_too_much_text_are_refused():
    cell = f'<table-cell number-columns-repeated="16384"><p>{"word " * 200}</p></table-cell>'
    with pytest.raises(DoggedlyError, match=r"more than .* characters"):
        read(ods(f'<table-row number-rows-repeated="1048000">{cell}</table-row>'))


def test_a_binary_workbook_is_refused_by_name():
    relation = '<all><Relationship Type="x/officeDocument" Target="xl/workbook.bin"/></all>'
    with pytest.raises(DoggedlyError, match=r"Save it as \.xlsx"):
        read(zipped({"_rels/.rels": relation, "xl/workbook.bin": "\x83\x01"}))


def test_the_header_of_an_excel_table_may_be_figures():
    rows = "".join(f"<row><c><v>{n}</v></c><c><v>{n * 2}</v></c></row>" for n in (10, 1, 3))
    table = '<tablePart xmlns:r="x/relationships" r:id="table"/>'
    members = {"xl/_rels/sheet.xml.rels": relations(table="t.xml"), "xl/t.xml": '<t ref="A1:B3"/>'}
    assert read(xlsx(rows, table, members=members)).text.startswith("# S\n\n| 10 | 20 |\n| --- |")


def test_a_span_that_is_stated_too_wide_and_a_zero_without_text():
    """Both are in the files that pandas writes."""

    def cell(text, more=""):
        return f"<table-cell {more}><p>{text}</p></table-cell>"

    wide = 'number-columns-spanned="4"'
    rows = [
        cell("") + cell("2023", wide) + cell("") + cell("2024", wide),
        cell("") + (cell("In") + cell("Out")) * 2,
        cell("Vans") + cell("", 'value="0"') + cell("2") + cell("3") + cell("4"),
    ]
    lines = read(ods("".join(f"<table-row>{row}</table-row>" for row in rows))).text.split("\n")
    assert lines[-3] == "|  | 2023 In | 2023 Out | 2024 In | 2024 Out |"
    assert lines[-1] == "| Vans | 0 | 2 | 3 | 4 |"


def test_a_long_sheet_reports_progress_while_its_cells_are_read(monkeypatch):
    steps = []
    monkeypatch.setattr("doggedly.readers.progress._listener", lambda: steps.append(1))
    sheet = Sheet("S")
    for row in range(20_000):
        sheet.put(row, 0, "1", is_bold=False)
    assert len(steps) == 2
