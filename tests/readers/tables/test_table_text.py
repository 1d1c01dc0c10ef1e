import pytest

from doggedly.readers.tables import table_text


def written(grid, **options):
    """Writes a grid given as lines of cells apart by ";", and gives it back in that form."""
    text = table_text([line.split(";") for line in grid.split("\n")], **options)
    lines = [line for line in text.split("\n") if line and not line.startswith("| ---")]
    return "\n".join(
        ";".join(cell.strip() for cell in line[1:-1].split("|")) if line[0] == "|" else line
        for line in lines
    )


@pytest.mark.parametrize(
    "grid",
    [
        "Gate;Width\nNorth;61\nSouth;31",
        "Gate;2023;2024\nNorth;61;62\nSouth;31;30",
        ";10;20\nNorth;61;62\nSouth;31;30",
        "Year;Ships\n2023;61\n2024;31",
        "Gate;Opened\nNorth;12 May 1931\nSouth;3 June 1950",
        "Term;Meaning\nLock;A chamber that lifts boats\nWeir;A low dam across a river",
        "Plan;1 year;2 years\nBasic;$10;$18\nPro;$20;$36",
        "Gate;Width;Depth\nNorth;n/a;—\nSouth;31;4\nEast;30;5",
    ],
)
def test_an_unmarked_header_is_recognised(grid):
    assert written(grid) == grid


@pytest.mark.parametrize(
    "grid",
    [
        "North;61\nSouth;31",
        "North;Orla;Quillby\nSouth;Teodor;Farthing\nEast;Ines;Weirside",
        "Founded;1931\nEmployees;1,840",
        "Type;Private company\nFounded;1931\nSeat;Quillby",
        "Name:;Orla\nAge:;41",
        "North;12 May 1931;open\nSouth;3 June 1950;shut",
        "North;5 kg;oak\nSouth;7.5 kg;elm",
        "North;1931;1950\nSouth;1940;1962",
        "North;n/a;4\nSouth;31;5\nEast;30;6",
    ],
)
def test_a_first_row_of_data_is_no_header(grid):
    assert written(grid) == ";" * grid.split("\n")[0].count(";") + "\n" + grid


def test_what_the_source_marks_decides():
    assert written("Size;10\nSmall;3", header_rows=1) == "Size;10\nSmall;3"
    assert written("Name;Orla\nAge;41", header_rows=0) == ";\nName;Orla\nAge;41"


@pytest.mark.parametrize("marked", [None, 1, 4])
def test_levels_make_one_name_and_titles_and_units_the_caption(marked):
    grid = (
        "Results;Results;Results\n;Year to May 31,;Year to May 31,\n;2025;2024\n"
        ";(Millions);(Millions)\nSales;583;519\nCosts;400;380"
    )
    assert written(grid, header_rows=marked, caption="Table 2.") == (
        "Table: Table 2. Results (Millions)\n"
        ";Year to May 31, 2025;Year to May 31, 2024\nSales;583;519\nCosts;400;380"
    )


def test_units_stay_in_the_corner():
    grid = "(Millions);2025;2024\nSales;583;519"
    assert written(grid) == grid


def test_a_row_across_the_table_is_a_subheading():
    assert written(";2025;2024\nAssets;Assets;Assets\nCash;5;6") == ";2025;2024\nAssets;;\nCash;5;6"


def test_equal_cells_are_no_subheading():
    grid = "a;b;a and b\ntrue;true;true\nfalse;true;false\n0;0;0"
    assert written(grid, header_rows=1) == grid


def test_signs_join_their_figures_and_spacers_go():
    grid = (
        ";;2025;2025;;;2024;2024;\nSales;;$;58,300;;;$;51,950;\n"
        "Interest;;(860;(860;);;;(910;)\nMargin;;;4.1;%;;;(2.0;)%"
    )
    assert (
        written(grid)
        == ";2025;2024\nSales;$58,300;$51,950\nInterest;(860);(910)\nMargin;4.1%;(2.0)%"
    )


@pytest.mark.parametrize(
    "grid",
    [
        "Item;Debit;Credit\nRent;40;\nSale;;70",
        "Item;Unit;2025\nSales;$;40\nCosts;$;70",
        "Item;Paid;Note\nRent;40;\nFuel;70;",
    ],
)
def test_columns_with_names_of_their_own_stay(grid):
    assert written(grid) == grid


def test_ragged_rows_lose_nothing():
    assert written("Gate;Width\nNorth;61;wide\nSouth;31") == "Gate;Width;\nNorth;61;wide\nSouth;31;"


def test_a_repeated_header_goes_and_each_part_keeps_its_title():
    grid = "East\nGate;Width\nOld;61\nWest\nGate;Width\nNew;31"
    assert written(grid) == "Gate;Width\nEast;\nOld;61\nWest;\nNew;31"


def test_a_long_row_is_cut_in_its_place_and_each_part_names_it():
    notes = " ".join(f"Coat {number} was green." for number in range(90))
    _, *parts, last = written(f"Gate;Notes\nNorth;{notes}\nSouth;None", header_rows=1).split("\n")
    assert last == "South;None"
    assert all(part.startswith("North;Coat") and len(part) < 900 for part in parts)
    assert " ".join(part.removeprefix("North;") for part in parts) == notes


def test_a_wide_table_is_cut_into_several_that_name_their_rows():
    names = [f"Reading {number}" for number in range(200)]
    text = table_text([["Gate", *names], ["North", *map(str, range(200))]])
    found = {}
    for table in text.split("\n\n"):
        header, _, row = (line[2:-2].split(" | ") for line in table.split("\n"))
        assert row[0] == "North"
        found.update(zip(header[1:], row[1:], strict=True))
    assert found == {name: str(number) for number, name in enumerate(names)}


def test_a_blank_grid_gives_nothing():
    assert table_text([]) == table_text([["", " "], []]) == ""


def test_figures_after_a_second_header_stand_under_it():
    grid = ";2025;2025\n;Cost;Value\nBonds;5;6\n;2024;2024\n;Cost;Value\nBonds;3;4"
    assert written(grid) == ";2025 Cost;2025 Value\nBonds;5;6\n;2024 Cost;2024 Value\nBonds;3;4"


def test_a_second_date_across_the_columns_keeps_their_names():
    grid = ";May 2025;May 2025\n;Cost;Value\nBonds;5;6\n;May 2024;May 2024\nBonds;3;4"
    assert written(grid).split("\n")[2:] == [";May 2024 Cost;May 2024 Value", "Bonds;3;4"]


@pytest.mark.parametrize(
    ("top", "names"),
    [
        (";2025;;2024;\n;H1;H2;H1;H2", ";2025 H1;2025 H2;2024 H1;2024 H2"),
        (";;Fiscal;;\n;2025;2024;2023;2022", ";Fiscal 2025;Fiscal 2024;Fiscal 2023;Fiscal 2022"),
        (";;Restated;;\n;2025;2024;2023;2022", ";2025;Restated 2024;2023;2022"),
        ("Item;A;B;C;D\n;-;$;%;$", "Item;A;B $;C %;D $"),
    ],
)
def test_a_name_that_is_not_merged_heads_only_the_columns_that_it_must_mean(top, names):
    assert written(f"{top}\nSales;1;2;3;4") == f"{names}\nSales;1;2;3;4"
