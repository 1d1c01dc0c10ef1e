import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.readers import ocr, read_document
from doggedly.readers.formats import pdf as pdf_format
from tests.readers.documents import FI, PICTURE, drawn, pdf

LEFT = [
    "The barrier was built across the mouth",
    "of the river after the flood, and it has",
    "nine gates of steel that rest on the bed",
]
RIGHT = [
    "until a surge is forecast, when they are",
    "raised one after the other by the crew",
    "that keeps watch in the tower all night.",
]


def read(data):
    return read_document(data, url="https://example.com/download", content_type="text/html")


@pytest.mark.parametrize("order", ["by column", "right first", "across"])
def test_columns_are_read_in_turn_however_they_were_drawn(order):
    left = [drawn(50, 100 + 12 * at, line) for at, line in enumerate(LEFT)]
    right = [drawn(260, 100 + 12 * at, line) for at, line in enumerate(RIGHT)]
    across = [line for pair in zip(left, right, strict=True) for line in pair]
    lines = {"by column": left + right, "right first": right + left, "across": across}[order]
    document = read(pdf([drawn(150, 60, "The tidal barrier at work", size=18), *lines]))
    assert document.text == f"# The tidal barrier at work\n\n{' '.join(LEFT + RIGHT)}"
    assert document.title == "The tidal barrier at work"


def test_a_sentence_runs_on_past_a_footnote_and_the_margins_and_keeps_its_page():
    def page(number, *content):
        return [drawn(50, 30, f"Harbour Review 12, page {number}"), *content]

    first = [drawn(50, 100, "It is old. " + LEFT[0], *LEFT[1:]), drawn(50, 600, "A note.", size=7)]
    document = read(pdf(page(1, *first), page(2, drawn(50, 100, *RIGHT), drawn(300, 770, "2"))))
    assert document.text == f"It is old.\n\nA note.\n\n{' '.join(LEFT + RIGHT)}"
    pages = [document.page_at(document.text.index(x)) for x in ("A note", "bed", "until a")]
    assert pages == [1, 1, 2]


def test_a_blank_page_is_counted():
    document = read(pdf([], [drawn(50, 100, "Gates close.")], [], [drawn(50, 99, "Pumps hum.")]))
    assert [document.page_at(document.text.index(x)) for x in ("Gates", "Pumps")] == [2, 4]


def test_ligatures_are_spelt_out_and_only_a_compound_keeps_its_hyphen():
    lines = [
        f"The {FI}rst long-term plan was a signi{FI}-",
        "cant step, and the second one, a long-",
        "term plan too, dealt with both pre-",
        "and post-war walls along the river.",
    ]
    assert read(pdf([drawn(50, 100, *lines)])).text == (
        "The first long-term plan was a significant step, and the second one, a long-term plan "
        "too, dealt with both pre- and post-war walls along the river."
    )


def test_an_exponent_is_not_run_into_its_number():
    line = (
        "BT /R 10 Tf 50 700 Td (It holds 10) Tj /R 7 Tf 4 Ts (6) Tj /R 10 Tf 0 Ts ( litres.) Tj ET"
    )
    assert read(pdf([line])).text == "It holds 10^6 litres."


def test_headings_paragraphs_and_a_table():
    rows = [("Gate", "Width", "Weight"), ("North", "61.0", "3300"), ("South", "31.5", "900")]
    cells = [
        drawn(50 + 80 * x, 200 + 12 * y, cell)
        for y, row in enumerate(rows)
        for x, cell in enumerate(row)
    ]
    prose = [drawn(50, 100, *LEFT[:2], "nine gates."), drawn(62, 136, "They are painted blue.")]
    text = read(pdf([drawn(50, 84, "Gates", font="B"), *prose, *cells])).text
    assert text.split("\n\n") == [
        "# Gates",
        f"{LEFT[0]} {LEFT[1]} nine gates.",
        "They are painted blue.",
        "| Gate | Width | Weight |\n| --- | --- | --- |\n"
        "| North | 61.0 | 3300 |\n| South | 31.5 | 900 |",
    ]


KEYS = f"/O <{'1' * 64}> /U <{'2' * 64}>"
LOCK = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 {KEYS} >>"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf([PICTURE]), "scanned"),
        (pdf([PICTURE, drawn(50, 20, "Downloaded from the archive")]), "scanned"),
        (pdf([]), "without text"),
        (pdf([drawn(50, 100, *LEFT)], trailer=LOCK), "encrypted"),
        (pdf([drawn(50, 100, *LEFT)])[:90], "damaged"),
        (pdf([], [], []), "3 pages; the limit is 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(data, cause, monkeypatch):
    monkeypatch.setattr(pdf_format, "MOST_PAGES", 2)
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    with pytest.raises(DoggedlyError, match=cause) as raised:
        read(data)
    assert raised.value.kind is ErrorKind.UNREADABLE
