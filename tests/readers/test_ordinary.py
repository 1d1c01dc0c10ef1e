"""Small files of the kinds that people bring. Each stands for a way to misread one."""

import json
from pathlib import Path

import pytest

from doggedly.core.text.passages import context_at
from doggedly.readers import read_document

FOLDER = Path(__file__).with_name("ordinary")
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))


def read(name):
    return read_document((FOLDER / name).read_bytes(), url=f"https://example.org/{name}")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_a_file_reads_as_a_person_sees_it(case):
    text = " ".join(read(case["file"]).text.replace("|", " ").split())

    for wanted in case["must_contain"]:
        assert any(each in text for each in ([wanted] if isinstance(wanted, str) else wanted)), text
    assert not [each for each in case["must_not_contain"] if each in text]


@pytest.mark.parametrize(
    ("name", "row", "expected"),
    [
        ("ledger.pdf", "| Raffle", {"Paid out": "", "Paid in": "315.00", "Balance": "2,075.00"}),
    ],
)
def test_a_figure_stands_under_its_header(name, row, expected):
    document = read(name)
    start = document.text.index(row)
    header = context_at(document, start).split(" > ")[-1]
    cells = zip(header.split("|"), document.text[start:].split("\n")[0].split("|"), strict=True)

    assert expected.items() <= {name.strip(): cell.strip() for name, cell in cells}.items()


def test_a_price_stands_under_its_plan():
    document = read("pricing-cards.html")
    plans = [context_at(document, document.text.index(price)) for price in ("$9", "$24", "$60")]

    assert [plan.split(" > ")[-1] for plan in plans] == ["Basic", "Premium", "Scale"]
