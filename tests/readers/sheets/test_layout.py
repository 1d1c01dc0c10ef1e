import pytest

from doggedly.readers import read_document


def lines(grid):
    text = read_document(grid.encode(), url="file:///sheet.csv").text
    return [line for line in text.split("\n") if line and not line.startswith("| ---")]


@pytest.mark.parametrize(
    "grid",
    [
        "Gate,Ships\nNorth,7\nSouth,3\n\nBoat,Crew\nTern,4\nGull,2",
        "Gate,Ships,,Boat,Crew\nNorth,7,,Tern,4\nSouth,3,,Gull,2",
    ],
    ids=["below", "beside"],
)
def test_each_table_keeps_its_own_header(grid):
    assert lines(grid) == [
        *("| Gate | Ships |", "| North | 7 |", "| South | 3 |"),
        *("| Boat | Crew |", "| Tern | 4 |", "| Gull | 2 |"),
    ]


def test_blank_rows_and_columns_do_not_end_a_table():
    grid = "Books\n(thousands)\n\n,,2025,,2024\n\nIncome\nSales,,5,,6\n\nTotal,,5,,6\n\nUnaudited."
    assert lines(grid) == [
        "Table: Books (thousands)",
        "|  | 2025 | 2024 |",
        "| Income |  |  |",
        "| Sales | 5 | 6 |",
        "| Total | 5 | 6 |",
        "Unaudited.",
    ]


def test_the_first_of_several_subheadings_is_no_caption():
    assert lines("Assets\nCash,5\nStock,6\n\nDebts\nLoan,7")[:2] == ["|  |  |", "| Assets |  |"]


def test_one_column_is_a_table_under_its_name():
    assert lines("Depth\n4\n5\n6") == ["| Depth |", "| 4 |", "| 5 |", "| 6 |"]


def test_more_lines_of_notes_than_of_data_do_not_hide_the_header():
    notes = "Made by:,Orla\nMade on:,4 May\nPeriod:,April\n"
    assert lines(f"{notes}Gate,Ships,Crew,Tons\nNorth,7,30,900") == [
        "Table: Made by: Orla; Made on: 4 May; Period: April",
        "| Gate | Ships | Crew | Tons |",
        "| North | 7 | 30 | 900 |",
    ]


def test_a_period_at_the_far_end_of_a_title_is_that_of_every_column():
    assert lines("In euros,,,,Spring 2025\n,Sales,Costs,Tax,Profit\n\nNorth,9,5,1,3")[:2] == [
        "Table: In euros Spring 2025",
        "|  | Sales | Costs | Tax | Profit |",
    ]
