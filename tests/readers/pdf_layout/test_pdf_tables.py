from itertools import product

import pytest

from doggedly.readers import read_document
from tests.readers.documents import drawn, pdf, row, rule

XS = (50, 260, 340, 420)
LEDGER = [
    ("Item", "Paid out", "Paid in", "Balance"),
    ("Hall hire", "240.00", "", "1,760.00"),
    ("Raffle", "", "315.00", "2,075.00"),
    ("Insurance", "180.00", "", "1,895.00"),
]


def read(*pages):
    return read_document(pdf(*pages), url="file:///table.pdf")


def grid(rows, top=100, xs=XS, pitch=14):
    return [row(top + pitch * at, *zip(xs, cells, strict=False)) for at, cells in enumerate(rows)]


def rows_in(text):
    lines = [line for line in text.split("\n") if line.startswith("| ") and "---" not in line]
    return [tuple(cell.strip() for cell in line.split("|")[1:-1]) for line in lines]


@pytest.mark.parametrize("order", ["by row", "by column"])
def test_a_blank_cell_keeps_its_column(order):
    by_column = [
        row(100 + 14 * y, (XS[x], LEDGER[y][x])) for x, y in product(range(4), range(len(LEDGER)))
    ]
    assert rows_in(read(grid(LEDGER) if order == "by row" else by_column).text) == LEDGER


def test_a_column_that_is_blank_all_the_way_down_stays():
    rows = [LEDGER[0], LEDGER[1], LEDGER[3]]
    assert rows_in(read(grid(rows)).text) == rows


def test_a_statement_is_one_table_with_its_title_units_and_years():
    page = [
        drawn(50, 50, "Statement of Income", size=14, font="B"),
        drawn(50, 68, "\\(In millions\\)"),
        drawn(338, 86, "Year ended June 30,"),
        row(100, (335, "2024"), (415, "2023")),
        row(114, (50, "Revenue:")),
        row(128, (60, "Tolls"), (310, "$"), (332, "5,363"), (390, "$"), (412, "4,869")),
        row(142, (60, "Fees from the moorings, net of what was repaid")),
        row(154, (70, "to their holders"), (337, "\\(120"), (358, "\\)"), (426, "95")),
        row(168, (50, "Costs:")),
        row(182, (60, "Dredging"), (421, "410")),
    ]
    text = read(page).text
    assert text.split("\n\n")[:2] == ["# Statement of Income", "Table: (In millions)"]
    assert rows_in(text) == [
        ("", "Year ended June 30, 2024", "Year ended June 30, 2023"),
        ("Revenue:", "", ""),
        ("Tolls", "$5,363", "$4,869"),
        ("Fees from the moorings, net of what was repaid to their holders", "(120)", "95"),
        ("Costs:", "", ""),
        ("Dredging", "", "410"),
    ]


@pytest.mark.parametrize(
    "groups",
    [
        [row(86, (225, "Apples"), (368, "Pears"))],
        [row(86, (200, "Apples"), (340, "Pears")), rule(198, 89, 300, 89), rule(338, 89, 440, 89)],
    ],
    ids=["centred", "underlined"],
)
def test_a_header_that_spans_is_repeated_over_its_columns(groups):
    rows = [("Farm", "Early", "Late", "Soft", "Hard"), ("Hale", "12.0", "14.5", "", "9.25")]
    text = read([*groups, *grid(rows, xs=(50, 200, 270, 340, 410))]).text
    assert rows_in(text) == [
        ("Farm", "Apples Early", "Apples Late", "Pears Soft", "Pears Hard"),
        rows[1],
    ]


def test_a_first_record_of_words_is_not_part_of_the_header():
    rows = [("Feature", "Basic", "Pro"), ("Colour", "Red", "Blue"), ("Price", "10.50", "12.75")]
    assert rows_in(read(grid(rows)).text) == rows


def test_bold_numbers_may_name_columns():
    rows = [("Depth", "10", "20"), ("Hale", "1.5", "2.5"), ("Weir", "3.0", "4.5")]
    header = row(86, *zip(XS, rows[0], strict=False), font="B")
    assert rows_in(read([header, *grid(rows[1:])]).text) == rows


def test_the_first_line_of_one_name_does_not_span():
    text = read([row(88, (340, "Money")), *grid(LEDGER)]).text
    assert rows_in(text)[0] == ("Item", "Paid out", "Money Paid in", "Balance")


def test_wrapped_cells_of_words_are_one_row():
    page = [
        row(100, (50, "Drug"), (150, "Use"), (320, "Warning"), font="B"),
        row(
            120, (50, "Aspirin"), (150, "Pain and fever in adults with"), (320, "Not for children")
        ),
        row(132, (150, "no history of ulcers")),
        row(152, (50, "Insulin"), (320, "Keep it cold, and away from")),
        row(164, (320, "the light")),
    ]
    assert rows_in(read(page).text) == [
        ("Drug", "Use", "Warning"),
        ("Aspirin", "Pain and fever in adults with no history of ulcers", "Not for children"),
        ("Insulin", "", "Keep it cold, and away from the light"),
    ]


def test_rules_give_the_cells_and_a_merged_one_is_repeated():
    rules = [rule(x, 88, x, 168) for x in (45, 145, 245, 345)]
    rules += [rule(145 if y == 138 else 45, y, 345, y) for y in (88, 108, 138, 168)]
    upright = "BT /B 6 Tf 0 1 -1 0 260 694 Tm (Crop) Tj ET"
    cells = [
        row(102, (50, "Region"), (150, "Farm"), font="B"),
        drawn(150, 120, "Hale", "Bridge"),
        drawn(250, 120, "Pears"),
        drawn(50, 141, "North"),
        row(152, (150, "Moor"), (250, "Plums")),
    ]
    assert rows_in(read([*rules, *cells, upright]).text) == [
        ("Region", "Farm", "Crop"),
        ("North", "Hale Bridge", "Pears"),
        ("North", "Moor", "Plums"),
    ]


def test_a_table_has_its_header_and_units_on_its_next_page_too():
    first = [drawn(50, 684, "\\(In thousands\\)"), *grid(LEDGER[:3], top=700)]
    more = [LEDGER[3], ("Stamps", "12.00", "", "1,883.00")]
    document = read(first, grid(more))
    start = document.page_starts[1]
    assert rows_in(document.text[:start]) == LEDGER[:3]
    assert document.text[start:].startswith("Table: (In thousands)\n\n| Item |")
    assert rows_in(document.text[start:]) == [LEDGER[0], *more]


def test_a_table_may_start_its_next_page_with_a_sub_heading():
    more = [LEDGER[3], ("Stamps", "12.00", "", "1,883.00")]
    text = read(grid(LEDGER[:3], top=700), [drawn(50, 86, "April", font="B"), *grid(more)]).text
    assert rows_in(text)[3:] == [LEDGER[0], ("April", "", "", ""), *more]


def test_a_header_alone_at_the_foot_of_a_page_goes_to_its_rows():
    other = [("Gate", "Width", "Height", "Weight"), ("North", "61.0", "20.5", "3300")]
    text = read([*grid(other), *grid(LEDGER[:1], top=740)], grid(LEDGER[1:])).text
    assert rows_in(text) == other + LEDGER


def test_a_table_under_a_new_heading_does_not_take_the_last_ones_header():
    rows = [("North", "61.0", "20.5", "3300"), ("South", "31.5", "18.0", "900")]
    text = read(grid(LEDGER, top=700), [drawn(50, 70, "Gates", font="B"), *grid(rows)]).text
    assert rows_in(text)[-3:] == [("", "", "", ""), *rows]


def test_a_new_header_starts_a_new_table():
    first = [("", "2024", "2023"), ("Tolls", "5,363", "4,869"), ("Fees", "120", "95")]
    second = [("", "2022", "2021"), ("Tolls", "4,100", "3,950")]
    text = read([*grid(first), *grid(second, top=156)]).text
    assert [rows_in(block) for block in text.split("\n\n")] == [first, second]


def test_a_table_in_one_column_of_a_page_leaves_the_other_alone():
    left = [f"the left column goes on with line {name}" for name in "abcdefgh"]
    right = [f"and the right one then has line {name}" for name in "abc"]
    rows = [("Gate", "Width"), ("North", "61.0"), ("South", "31.5")]
    page = [drawn(50, 100, *left), *grid(rows, xs=(320, 420), pitch=12)]
    text = read([*page, drawn(320, 136, "Table 1: Gates."), drawn(320, 160, *right)]).text
    assert rows_in(text) == rows
    assert "Table: Table 1: Gates.\n" in text
    assert " ".join(left) in text


def test_a_list_is_no_table():
    items = [("1.", "Open the gates"), ("2.", "Wait for the tide"), ("3.", "Close the gates")]
    assert "|" not in read(grid(items, xs=(50, 80), pitch=20)).text
