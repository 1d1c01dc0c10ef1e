"""Each record of a table stays one row, whatever its alignment and wherever the page ends."""

import pytest

from tests.readers.documents import drawn, row
from tests.readers.pdf_layout.test_pdf_tables import LEDGER, XS, grid, read, rows_in

HEADER = ("Date", "Details", "Paid")
PLACES = (50, 130, 340)
LINES = ("Hire of the village hall for the", "Spring Fair and its stalls")


@pytest.mark.parametrize("drop", [0, 6, 12], ids=["top", "middle", "bottom"])
def test_a_wrapped_cell_is_one_row_however_its_neighbours_are_aligned(drop):
    page = [row(100, *zip(PLACES, HEADER, strict=True), font="B")]
    for y, day in ((116, "2 May"), (144, "9 May")):
        page += [drawn(50, y + drop, day), drawn(130, y, *LINES), drawn(340, y + drop, "24.00")]
    whole = " ".join(LINES)
    assert rows_in(read(page).text) == [
        HEADER,
        ("2 May", whole, "24.00"),
        ("9 May", whole, "24.00"),
    ]


def test_names_that_stand_close_do_not_merge_columns_that_are_filled_in_turn():
    rows = [("Item", "Money out", "Money in", "Balance"), *LEDGER[1:]]
    assert rows_in(read(grid(rows, xs=(50, 260, 312, 420))).text) == rows


def test_widely_spaced_rows_with_blank_cells_run_on():
    text = read(grid(LEDGER, pitch=28), grid(LEDGER[1:], pitch=28)).text
    assert rows_in(text) == LEDGER * 2


def test_a_table_without_a_header_gets_none_on_its_next_page():
    rows = [(name, "Pilot", "Leeds") for name in ("Ann", "Bo", "Cy", "Di", "Ed", "Flo")]
    text = read(grid(rows[:3]), grid(rows[3:])).text
    assert [each for each in rows_in(text) if any(each)] == rows


def test_a_subheading_at_the_foot_of_a_page_stays_in_its_table():
    text = read([*grid(LEDGER), drawn(50, 160, "Grants:", font="B")], grid(LEDGER[1:])).text
    assert rows_in(text) == [*LEDGER, LEDGER[0], ("Grants:", "", "", ""), *LEDGER[1:]]


def test_a_cell_that_a_page_cuts_is_joined():
    first = [HEADER, ("1 May", "Tea", "3.00"), ("2 May", LINES[0], "24.00")]
    rest = [("3 May", "Milk", "1.50"), ("4 May", "Cups", "9.00")]
    second = [drawn(130, 80, LINES[1]), *grid(rest, xs=PLACES)]
    assert ("2 May", " ".join(LINES), "24.00") in rows_in(read(grid(first, xs=PLACES), second).text)


def test_a_label_that_wraps_at_the_top_of_a_page_is_no_subheading():
    label = ("Grants from the parish, net of what was", "repaid in the course of", "the year")
    second = [drawn(50, 76, *label), row(100, (XS[2], "10.00"), (XS[3], "1,905.00"))]
    text = read(grid(LEDGER), [*second, *grid(LEDGER[1:], top=114)]).text
    assert rows_in(text)[4:6] == [LEDGER[0], (" ".join(label), "", "10.00", "1,905.00")]


def test_labels_and_values_side_by_side_are_no_header():
    rows = [("Name:", "Ada", "Town:", "Hull"), ("Phone:", "", "Fee:", "40.50")]
    assert rows_in(read(grid(rows)).text) == [("",) * 4, *rows]


def test_first_records_with_blanks_and_no_figures_are_not_the_header():
    rows = [("Export", "", "yes", "yes"), ("Sign-on", "", "", "yes"), ("Seats", "1", "5", "20")]
    names = ("Feature", "Free", "Pro", "Team")
    page = [row(86, *zip(XS, names, strict=True), font="B"), *grid(rows)]
    assert rows_in(read(page).text) == [names, *rows]
