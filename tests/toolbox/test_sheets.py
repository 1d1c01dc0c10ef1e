import csv
import io

import pytest

from doggedly.readers import read_document
from doggedly.toolbox.sheets import engine
from doggedly.toolbox.sheets.engine import MOST_ROWS, File, Job, answer


def ask(rows, sql):
    written = io.StringIO()
    csv.writer(written).writerows(rows)
    text = read_document(written.getvalue().encode(), url="file:///sales.csv").text
    return answer(Job(files=(File(name="sales", title="sales.csv", text=text),), sql=sql))


def last_row(reply):
    assert not reply.error
    return reply.text.splitlines()[-1].strip("| ").split(" | ")


def amounts(*texts):
    return [["Port", "Amount"], *([f"P{at}", text] for at, text in enumerate(texts))]


@pytest.mark.parametrize(
    ("texts", "total"),
    [
        (["1,234.50", "$29", "(370)", "-$3.50", "n/a", "—"], "890"),
        (["12%", "0.5 %", "−2%"], "10.5"),
        (["1.234,5", "0,25 €", "1.000"], "2234.75"),
        (["1,234", "1,000"], "2234"),
        (["1 234", "1'000", "1,00,000"], "102234"),
        (["$1.2M", "$300k", "1e3"], "1501000"),
        (["0.1"] * 1000, "100"),
    ],
)
def test_numbers_add_up_as_people_write_them(texts, total):
    reply = ask(amounts(*texts), "SELECT sum(amount) FROM sales")
    assert last_row(reply) == [total] and not reply.caveats


@pytest.mark.parametrize(
    ("rows", "caveat"),
    [
        (amounts("1", "2", "3", "4", "soon"), "“soon”"),
        (amounts("$1", "€2"), "mixes $ and €"),
        ([*amounts("1", "2"), ["Total", "70"]], "may be totals"),
    ],
)
def test_a_sum_that_may_be_wrong_says_why(rows, caveat):
    assert caveat in ask(rows, "SELECT sum(amount) FROM sales").caveats[0]


def test_text_is_not_added_up_and_codes_keep_their_zeros():
    assert "not a number" in ask(amounts("5 m", "3 km"), "SELECT sum(amount) FROM sales").error
    assert last_row(ask(amounts("02134", "90210"), "SELECT min(amount) FROM sales")) == ["02134"]


def test_a_firm_called_total_is_no_total():
    rows = [["Brand", "Year", "Sales"], ["Esso", 2023, 500], ["Total", 2023, 731], ["BP", 2023, 90]]
    assert last_row(ask(rows, "SELECT sum(sales) FROM sales")) == ["1321"]


def test_rows_of_totals_are_not_counted_twice():
    rows = [*amounts("1", "2"), ["Subtotal", "3"], ["Q", "4"], ["Subtotal", "4"], ["Total", "7"]]
    reply = ask(rows, "SELECT sum(amount), count(*), sum(amount) / 2 FROM sales")
    assert last_row(reply) == ["7", "3", "3.5"] and "without its rows of totals" in reply.text


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 3, 1, 2), (3, 2, 1, 0)])
def test_a_long_row_counts_once(order):
    review = " ".join(f"Sentence {n} is about a | bar." for n in range(90))
    rows = [["Port", "Stars", "Cost", "Review"]]
    rows += [["Quillby", n, 10 + n, review if n % 3 else "Fine."] for n in range(1, 7)]
    rows = [[row[at] for at in order] for row in rows]
    reply = ask(rows, "SELECT count(*), sum(stars), sum(cost), max(length(review)) FROM sales")
    assert last_row(reply) == ["6", "21", "81", str(len(review))]


def test_a_wide_table_is_one_table():
    rows = [["Port", *(f"Week {n}" for n in range(120))]]
    rows += [[f"P{at}", *(at * 1000 + n for n in range(120))] for at in (1, 2, 3)]
    assert last_row(ask(rows, "SELECT sum(week_0), sum(week_119) FROM sales")) == ["6000", "6357"]


def test_the_description_has_types_and_samples():
    assert ask(amounts("$1,200", "$5"), None).text == (
        "sales (sales.csv; 2 rows): port (text: P0 | P1), amount (number in $: 1200 | 5)."
    )


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("ATTACH DATABASE 'other.db' AS other", "Only a SELECT"),
        ("VACUUM INTO 'copy.db'", "Only a SELECT"),
        ("PRAGMA database_list", "Only a SELECT"),
        ("SELECT * FROM sales, pragma_database_list", "Only a SELECT"),
        ("DELETE FROM sales", "Only a SELECT"),
        ("SELECT load_extension('other') FROM sales", "Only a SELECT"),
        ("SELECT * FROM sales; SELECT 1", "one statement"),
        ("SELECT 'Quillby made a profit.'", "none of the tables"),
        ("", "none of the tables"),
        ("SELECT zeroblob(2000000) FROM sales", "too big"),
        ("SELECT cost FROM sales", "There are: port, amount"),
        (
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n",
            "over",
        ),
    ],
)
def test_only_a_bounded_select_runs(sql, cause, tmp_path, monkeypatch):
    (folder := tmp_path / "empty").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(engine, "QUERY_SECONDS", 0.2)
    assert cause in ask(amounts("1", "2"), sql).error
    assert not list(folder.iterdir())


def test_a_result_with_too_many_rows_says_so():
    reply = ask(amounts(*map(str, range(500))), "SELECT * FROM sales")
    assert last_row(reply) == [f"P{MOST_ROWS - 1}", str(MOST_ROWS - 1)]
    assert "more rows" in reply.caveats[0]
