import json

import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.readers import read_document

TABLE = "| Gate | Width |\n| --- | --- |\n| North | 61,5 |\n| South | 031 |"


def read(text, name="data"):
    return read_document(text.encode(), url=f"file:///{name}").text


@pytest.mark.parametrize("name", ["data", "data.csv"])
@pytest.mark.parametrize(
    "text",
    [
        'Gate,Width\nNorth,"61,5"\nSouth,031',
        '"Gate","Width"\r\n"North","61,5"\r\n\r\n,\r\n"South","031"\r\n',
        "Gate\tWidth\nNorth\t61,5\nSouth\t031\n",
        "Gate;Width\nNorth;61,5\nSouth;031\n",
        "\ufeffsep=;\nGate;Width\nNorth;61,5\nSouth;031\n",
    ],
)
def test_dialects_give_the_same_table(text, name):
    assert read(text, name) == TABLE


def test_a_title_and_empty_columns_are_not_the_header():
    text = "Gates, 2024;;\n\nGate;Width;\nNorth;61,5;\nSouth;031;\n"
    assert read(text, "a.csv") == f"Table: Gates, 2024\n\n{TABLE}"


def test_a_first_row_of_figures_is_no_header():
    assert read("North,61\nSouth,31", "a.csv").startswith("|  |  |\n| --- | --- |\n| North")


def test_prose_with_commas_is_no_table():
    assert "|" not in read("First, close it.\nThen, drain it.\nLast, paint it.")


def test_json_and_json_lines_give_the_same_table():
    records = [{"Gate": "North", "Width": "61,5"}, {"Width": "031", "Gate": "South"}]
    assert read(json.dumps(records, indent=2)) == TABLE
    assert read("\n".join(map(json.dumps, records))) == TABLE


def test_json_values_keep_their_keys_and_their_spelling():
    text = '{"gates": [{"size": {"m": 1.10}, "open": true}], "site": {"tags": ["a", "b"]}}'
    assert read(text).split("\n\n") == [
        "- site.tags: a; b",
        "## gates",
        "| size.m | open |\n| --- | --- |\n| 1.10 | true |",
    ]


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ('Gate,Width\nNorth,"61\nSouth,31', "a.csv", "row 2 never closes"),
        ('{"a": 1}\n{"a": }', "a", "not valid JSON at line 2"),
        ('// note\n{"a": 1}', "a.json", "not valid JSON at line 1"),
        ("[" * 100_000, "a.json", "nested too deeply"),
    ],
    ids=["quote", "syntax", "comment", "depth"],
)
def test_refusals_name_their_cause(text, name, cause):
    with pytest.raises(DoggedlyError, match=cause):
        read(text, name)
