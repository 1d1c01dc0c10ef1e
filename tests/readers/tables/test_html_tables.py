import pytest

from doggedly.readers.html.markup import html_to_text


def lines(rows, attributes=""):
    text = html_to_text(f"<table {attributes}>{rows}</table>")
    return [line for line in text.split("\n") if line and not line.startswith("| ---")]


def test_spans_are_repeated_and_levels_merged():
    assert lines(
        "<caption>Fares</caption><tr><th rowspan=2>Day<th colspan=2>Price<tr><th>Adult<th>Child"
        "<tr><td rowspan=2>Monday<td>£6<td>£3<tr><td colspan=2>£4"
    ) == [
        "Table: Fares",
        "| Day | Price Adult | Price Child |",
        "| Monday | £6 | £3 |",
        "| Monday | £4 | £4 |",
    ]


def test_keys_in_header_cells_are_no_header():
    assert lines(
        "<tr><th>Name<td>Orla<tr><th colspan=2>Figures<tr><th>Age<td>41<tr><th>Height<td>170"
    ) == ["|  |  |", "| Name | Orla |", "| Figures |  |", "| Age | 41 |", "| Height | 170 |"]


@pytest.mark.parametrize(
    "header",
    [
        "<thead><tr><td>Gate<td>Keeper</thead>",
        "<thead><th>Gate<th>Keeper</thead>",
        "<tr><td><b>Gate</b><td><b>Keeper</b>",
        "<form><tr><th>Gate<th>Keeper</tr></form>",
    ],
)
def test_every_way_to_mark_a_header_counts(header):
    assert lines(f"{header}<tr><td>North<td>Orla<tr><td>South<td>Teodor")[:2] == [
        "| Gate | Keeper |",
        "| North | Orla |",
    ]


def test_a_span_ends_with_its_group_and_the_foot_comes_last():
    assert lines(
        "<thead><tr><th rowspan=9>Gate<th>Ships</thead><tfoot><tr><th>All<th>7</tfoot>"
        "<tbody><tr><td>North<td>7</tbody>"
    ) == ["| Gate | Ships |", "| North | 7 |", "| All | 7 |"]


def test_another_header_starts_another_table():
    assert lines(
        "<tr><th>Gate<th>Keeper<tr><td>North<td>Orla<tr><th>Boat<th>Port<tr><td>Tern<td>Ely"
    ) == [
        "| Gate | Keeper |",
        "| North | Orla |",
        "| Boat | Port |",
        "| Tern | Ely |",
    ]


@pytest.mark.parametrize("tag", ["th", "td"])
def test_a_small_table_in_a_cell_stays_in_its_row(tag):
    inner = "<table><tr><td>oak</td><td>elm</td></tr></table>"
    assert lines(f"<tr><{tag}>Gate<{tag}>Wood<tr><td>North<td>{inner}")[-1] == "| North | oak elm |"


def test_text_between_the_rows_is_kept():
    assert lines("<p>As of May.</p><tr><th>Gate<th>Ships<tr><td>North<td>7")[0] == "As of May."


@pytest.mark.parametrize(
    ("rows", "attributes"),
    [
        ("<tr><td>Home<td>News<tr><td>Left<td>Right", "role=presentation"),
        ("<tr><td>•<td>One item.", ""),
        (f"<tr><td>Home<td>News<tr><td>Menu<td>{'<p>A sentence of the story.</p>' * 60}", ""),
        ("<tr><td>1<td><pre>a = 1</pre><tr><td>2<td><pre>b = 2</pre>", ""),
    ],
    ids=["role", "bullet", "story", "code"],
)
def test_a_table_that_lays_out_a_page_is_not_written_as_one(rows, attributes):
    assert not any(line.startswith("|") for line in lines(rows, attributes))


def test_huge_spans_do_not_multiply_the_text():
    rows = "<tr><th>Gate<th>Ships" + "<tr><td colspan=900 rowspan=900>North<td>7" * 500
    written = lines(rows)
    assert written[:3] == ["|  |  |", "| Gate | Ships |", "| North | 7 |"]
    assert len(written) == 502
