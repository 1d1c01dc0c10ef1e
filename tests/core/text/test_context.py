import pytest

from doggedly.core.claims import unsupported
from doggedly.core.evidence import Document
from doggedly.core.text.context import parts_of
from doggedly.core.text.passages import Relevance, best_passages, context_at, split_document
from tests.core.pages import excerpt

PLANS = """# Pricing

## Basic

$9 a month

### Limits

Not included:

- Single sign-on. Nor its logs.
- Backups

Ask us.

## Pro

$29 a month"""

HEADER = "| | 2024 | 2023 |"
ACCOUNTS = f"""## Balance sheet

The firm grew. It has two mills.

Weir Mills Ltd

Table: At 31 March (Millions)

{HEADER}
| --- | --- | --- |
| Assets |  |  |
| Current assets |  |  |
| Cash | 410 | 385 |
| Total current assets | 410 | 385 |
| Buildings | 1,900 | 1,850 |
| Total assets | 2,310 | 2,235 |
| Loans | 700 | 640 |
| Equity |  |  |
| Of which: |  |  |
| Shares | 50 | 50 |"""
TABLE = "Balance sheet > Weir Mills Ltd > At 31 March (Millions)"


def context(text, quote):
    return context_at(Document(text=text), text.index(quote))


@pytest.mark.parametrize(
    ("quote", "expected"),
    [
        ("$9", "Pricing > Basic"),
        ("Nor its logs", "Pricing > Basic > Limits > Not included:"),
        ("Backups", "Pricing > Basic > Limits > Not included:"),
        ("Ask us", "Pricing > Basic > Limits"),
        ("$29", "Pricing > Pro"),
    ],
)
def test_a_quote_stands_under_the_path_of_its_headings(quote, expected):
    assert context(PLANS, quote) == expected


@pytest.mark.parametrize(
    ("row", "groups"),
    [
        ("Cash", ["Assets", "Current assets"]),
        ("Total current", ["Assets", "Current assets"]),
        ("Buildings", ["Assets"]),
        ("Total assets", ["Assets"]),
        ("Loans", []),
        ("Shares", ["Equity", "Of which:"]),
    ],
)
def test_a_row_has_its_caption_sub_headings_and_header(row, groups):
    found = context(ACCOUNTS, f"| {row}")

    assert found == " > ".join([TABLE, *groups, HEADER])
    assert all(part in ACCOUNTS for part in parts_of(found))


@pytest.mark.parametrize(
    ("above", "expected"),
    [
        ("It rained. Yields were as follows:", "Yields were as follows: > "),
        ("It rained. Yields fell (in tonnes).", "Yields fell (in tonnes). > "),
        ("It rained all year.", ""),
        ("- Pears", ""),
    ],
)
def test_only_a_line_that_introduces_a_table_is_its_caption(above, expected):
    text = f"{above}\n\n| Crop | Yield |\n| --- | --- |\n| Plums | 8 |"
    assert context(text, "| Plums") == f"{expected}| Crop | Yield |"


def test_a_table_without_a_header_gives_its_rows_none():
    assert context("|  |  |\n| --- | --- |\n| Born | 1901 |\n| Died | 1977 |", "| Died") == ""


def best(text, question):
    page = split_document(Document(text=text))
    passages = best_passages(page, Relevance(question, [page]).scores(page), 9, set())
    return [page.sentence(passage[0]) for passage, _ in passages]


def test_an_outer_heading_tells_equal_sections_apart():
    boats = [("Skua", 9), ("Petrel", 14), ("Tern", 11)]
    text = "\n\n".join(f"# {name}\n\n## Speed\n\nIt runs at {n} knots." for name, n in boats)
    assert best(text, "speed of the Petrel")[0] == "It runs at 14 knots."


def test_a_header_or_sub_heading_is_never_a_passage_of_its_own():
    found = best(ACCOUNTS, "current assets in 2024")
    assert found[0].startswith("| Total current assets")
    assert not {HEADER, "| Current assets |  |  |"} & set(found)


def test_a_model_is_shown_the_whole_context_of_what_it_is_shown():
    filler = "\n".join(f"| Mill {n} | {n} | {n} |" for n in range(200))
    page = split_document(Document(text=ACCOUNTS.replace("| Cash", f"{filler}\n| Cash")))
    shown = map(page.sentence, excerpt(page, "cash", 400))

    assert {"Balance sheet", "Table: At 31 March (Millions)", HEADER} < set(shown)


def test_units_in_the_context_support_a_claim():
    evidence = ["| Cash | 410 | 385 |", *parts_of(context(ACCOUNTS, "| Cash"))]

    assert not unsupported("Weir Mills had cash of 410 million in 2024.", evidence)
    assert unsupported("Weir Mills had cash of 410 billion in 2024.", evidence)


def test_struck_words_are_not_quoted_alone_and_support_nothing():
    quote = "The kettle costs [struck out: $89. Really.] $59 today."
    text = f"{quote}\n\n[struck out: The kettle is blue.] [struck out: Or red]."

    assert len(split_document(Document(text=text)).spans) == 1
    assert unsupported("The kettle costs $89 today.", [quote])
    assert unsupported("The kettle costs [struck out: $70] $59 today.", [quote])
    assert not unsupported("The kettle costs $59 today.", [quote])
    assert not unsupported(quote, [quote])


@pytest.mark.parametrize(
    ("row", "claim", "inference", "holds"),
    [
        ("| Cash | $410 | $385 |", "Cash was $410 million in 2024.", False, True),
        ("| Cash | $410 | $385 |", "Cash was €410 million in 2024.", False, False),
        ("| Cash | $410 | $385 |", "Cash was $410 billion in 2024.", False, False),
        ("| Cash | $410 | $385 |", "Cash was $420 million in 2024.", False, False),
        ("| Cash spent | (1,577) | (1,373) |", "Cash spent was $1.58 billion.", False, True),
        ("| Cash spent | (1,577) | (1,373) |", "Cash spent rose $204 million.", True, True),
        ("| Cash spent | (1,577) | (1,373) |", "Cash spent rose $240 million.", True, False),
    ],
)
def test_the_scale_of_a_table_applies_to_its_money(row, claim, inference, holds):
    evidence = [row, "| (Millions) | 2024 | 2023 |"]
    assert (not unsupported(claim, evidence, inference=inference)) == holds


def test_a_nested_item_stands_under_the_items_around_it():
    text = "Systems:\n\n- Linux\n\n- Not supported:\n\n  - Windows\n\n- macOS"

    assert context(text, "Windows") == "Systems: > Not supported:"
    assert context(text, "macOS") == "Systems:"


def test_a_record_with_blanks_is_no_sub_heading():
    text = "| Name | Extension |\n| --- | --- |\n| Bob Ray |  |\n| Di Fox | 14 |"

    assert context(text, "| Di") == "| Name | Extension |"
    assert best(text, "Bob Ray")[0] == "| Bob Ray |  |"


@pytest.mark.parametrize(("caption", "group"), [("Debts", "Current: > "), ("Gifts", "")])
def test_a_sub_heading_holds_where_its_table_runs_on(caption, group):
    top = f"{HEADER}\n| --- | --- | --- |"
    first = f"Table: Debts\n\n{top}\n| Current: |  |  |\n| Tax | 1 | 2 |"
    text = f"{first}\n\nTable: {caption}\n\n{top}\n| Rent | 3 | 4 |"

    assert context(text, "| Rent") == f"{caption} > {group}{HEADER}"
