import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.core.evidence import Link
from doggedly.readers import ocr, read_document
from tests.readers.documents import PICTURE, annotation, drawn, pdf, rule, shown

SENTENCE = "The gates are closed at high tide."


def read(*pages):
    return read_document(pdf(*pages), url="file:///page.pdf")


def field(left, top, name, entries, width=150):
    return annotation(left, top, width, 14, f"/Subtype /Widget /T ({name}) {entries}")


def box(left, top, name, state):
    looks = "/AP << /N << /Yes 3 0 R /Off 3 0 R >> >>"
    return field(left, top, name, f"/FT /Btn /V /{state} /AS /{state} {looks}", width=12)


def test_a_forms_values_stand_beside_their_labels():
    page = [
        drawn(50, 100, "Name of the group:"),
        drawn(50, 130, "Town:"),
        drawn(50, 160, "PIN:"),
        field(200, 119, "town", "/FT /Ch /Ff 131072 /Opt [[(h) (Hale)] [(w) (Weir)]] /V (w)"),
        field(200, 89, "name", "/FT /Tx /V (Weirside Allotments)"),
        field(200, 149, "pin", "/FT /Tx /Ff 8192 /V (4471)"),
        field(200, 300, "unseen", "/FT /Tx /F 2 /V (draft)"),
    ]
    words = " ".join(read(page).text.replace("|", " ").split())
    assert words.endswith("Name of the group: Weirside Allotments Town: Weir PIN:")


def test_boxes_say_whether_they_are_ticked():
    labels = drawn(66, 100, "We have a bank account", "We have applied before")
    text = read([labels, box(50, 89, "bank", "Yes"), box(50, 102, "before", "Off")]).text
    assert text == "[x] We have a bank account\n\n[ ] We have applied before"


def test_a_value_under_its_label_follows_it():
    page = [drawn(50, 100, "What is the money for?"), drawn(50, 200, "Who will spend it?")]
    text = read([*page, field(50, 106, "aim", "/FT /Tx /V (A tank)")]).text
    assert text.split("\n\n") == ["What is the money for?", "A tank", "Who will spend it?"]


@pytest.mark.parametrize(
    ("pieces", "typed"),
    [
        (["שעות"[::-1], "24", "פתוח"[::-1]], "פתוח 24 שעות"),
        (["מאז"[::-1], "Koha 21", "המערכת היא"[::-1]], "המערכת היא Koha 21 מאז"),
        (["ريال"[::-1], "1,250.75", "الرسوم"[::-1]], "الرسوم 1,250.75 ريال"),
        (["%15", "الخصم"[::-1]], "الخصم 15%"),
        ([f"({'بسته'[::-1]})", "کتابخانه"[::-1]], "کتابخانه (بسته)"),
        (["The sign says", "שלום עולם"[::-1], "in blue."], "The sign says שלום עולם in blue."),
    ],
)
def test_right_to_left_text_comes_in_the_order_in_which_it_is_typed(pieces, typed):
    assert read([shown(500, 100, " ".join(pieces))]).text == typed


def test_a_right_to_left_table_starts_at_the_right():
    rows = [("פריט", "נכנס", "יצא"), ("ספרים", "120", ""), ("מפות", "", "45")]
    page = [
        shown(500 - 100 * x, 100 + 14 * y, cell if cell.isdigit() else cell[::-1])
        for y, cells in enumerate(rows)
        for x, cell in enumerate(cells)
    ]
    lines = read(page).text.split("\n")
    assert [lines[0], *lines[2:]] == [f"| {' | '.join(cells)} |" for cells in rows]


def test_struck_words_are_marked_and_underlined_ones_are_not():
    line = drawn(50, 100, "Now $89 $59 a year")
    struck = "Now [struck out: $89] $59 a year"
    assert read([line, rule(72, 97, 90, 97), rule(92, 101.5, 110, 101.5)]).text == struck
    corners = "/QuadPoints [72 708 90 708 72 698 90 698]"
    assert read([line, annotation(72, 92, 18, 10, f"/Subtype /StrikeOut {corners}")]).text == struck


@pytest.mark.parametrize(
    "hidden",
    [
        f"q 1 g {drawn(50, 200, 'Never')} Q",
        f"q 3 Tr {drawn(50, 200, 'Never')} Q",
        drawn(700, 9, "No"),
    ],
    ids=["white", "invisible", "off the page"],
)
def test_hidden_text_is_dropped(hidden):
    assert read([drawn(50, 100, SENTENCE), hidden]).text == SENTENCE


def test_white_text_on_paint_and_the_transcript_of_a_scan_are_kept():
    assert read(["0 0 0.5 rg 40 690 300 30 re f 1 g", drawn(50, 100, SENTENCE)]).text == SENTENCE
    transcript = drawn(50, 100, *[SENTENCE] * 4)
    assert read([PICTURE, "3 Tr", transcript]).text.count(SENTENCE) == 4


def test_raised_cents_and_note_marks_are_told_apart():
    up, down = "/R 6 Tf 4 Ts", "/R 10 Tf 0 Ts"
    line = f"BT {down} 50 700 Td ($49) Tj {up} (99) Tj {down} ( a year) Tj {up} (3) Tj ET"
    assert read([line]).text == "$49.99 a year[3]"


def test_a_symbol_fonts_private_code_is_its_symbol():
    line = "BT /R 10 Tf 50 700 Td (Take 25 ) Tj /S 10 Tf (m) Tj /R 10 Tf (g daily) Tj ET"
    assert read([line]).text == "Take 25 μg daily"


def test_a_tick_in_wingdings_is_not_a_letter():
    assert read([drawn(50, 100, "Backups"), drawn(95, 100, "ü", font="W")]).text == "Backups ✓"


def test_links_to_the_web_are_kept_once():
    def link(url):
        return annotation(72, 90, 24, 12, f"/Subtype /Link /A << /S /URI /URI ({url}) >>")

    page = [
        drawn(50, 100, SENTENCE),
        link("https://example.org/gates"),
        link("mailto:a@example.org"),
    ]
    assert read(page, page).links == (Link(url="https://example.org/gates", text="gates"),)


def test_headings_nest_by_size_and_number_and_are_otherwise_siblings():
    headings = [("Barrier", 18), ("1 Gates", 12), ("1.1 Steel", 12), ("2 Pumps", 12), ("Notes", 12)]
    page = [
        drawn(50, 60 + 60 * at, text, size=size, font="B")
        + drawn(50, 85 + 60 * at, SENTENCE).join("\n\n")
        for at, (text, size) in enumerate(headings)
    ]
    found = [block for block in read(page).text.split("\n\n") if block[0] == "#"]
    assert found == ["# Barrier", "## 1 Gates", "### 1.1 Steel", "## 2 Pumps", "## Notes"]


def test_only_the_scanned_pages_are_recognised(monkeypatch):
    cells = [("Gate", "Width"), ("North", "61.0"), ("South", "31.5")]
    phrases = [
        ocr.Phrase(text, 200 + 400 * x, 300 + 40 * y, 290 + 400 * x, 330 + 40 * y)
        for y, texts in enumerate(cells)
        for x, text in enumerate(texts)
    ]
    monkeypatch.setattr(ocr, "is_installed", lambda: True)
    monkeypatch.setattr(ocr, "recognise", lambda picture: phrases)
    document = read([drawn(50, 100, SENTENCE)], [PICTURE])
    assert document.ocr_pages == (2,)
    assert document.page_at(document.text.index("| South | 31.5 |")) == 2
    monkeypatch.setattr(ocr, "MOST_PAGES", 1)
    with pytest.raises(DoggedlyError, match="2 scanned pages; the limit is 1"):
        read([PICTURE], [PICTURE])


def test_a_scan_names_the_extra_that_reads_it(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    with pytest.raises(DoggedlyError, match=r"doggedly\[ocr\]"):
        read([PICTURE])


def test_scanned_pages_that_were_not_read_are_listed(monkeypatch):
    pages = [drawn(50, 100, SENTENCE)], [PICTURE], []
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    assert read(*pages).unread_pages == (2,)
    monkeypatch.setattr(ocr, "is_installed", lambda: True)
    monkeypatch.setattr(ocr, "recognise", lambda picture: [])
    assert read(*pages).unread_pages == ()


def test_bullets_that_are_drawn_as_shapes_start_items():
    dots = [f"40 {y} 3.5 3.5 re f" for y in (701, 689)]
    assert read([*dots, drawn(50, 100, "Milk 2", "Eggs 12")]).text == "- Milk 2\n\n- Eggs 12"


def test_a_listing_keeps_its_lines_and_a_typed_letter_is_prose():
    listing = ["for gate in gates:", "    width    = gate.width", "    total   += width"]
    assert read([drawn(50, 100, *listing, font="M")]).text == (
        "```\nfor gate in gates:\n    width = gate.width\n    total += width\n```"
    )
    letter = ["The gates are closed at", "high tide (twice a day)."]
    assert read([drawn(50, 100, *letter, font="M")]).text == " ".join(letter)


def test_a_minus_on_the_right_of_a_figure_in_hebrew_is_its_sign():
    assert "-25" in read([shown(500, 100, "םולש םולש"), shown(500, 112, "25-")]).text


def test_words_stay_whole_on_a_page_that_looks_vertical():
    # Letters that are drawn one by one, in narrow columns, make it look so.
    letters = [
        drawn(left + 6 * at, 100 + 12 * line, letter, font="M")
        for line in range(30)
        for left in (50, 400)
        for at, letter in enumerate("often")
    ]
    assert read(letters).text.count("often") == 60


def test_a_centred_title_is_read_before_the_heading_below_it_on_the_left():
    page = [
        drawn(250, 80, "Note 15 on the contingencies", font="B"),
        drawn(50, 100, "Claims about the telephones", font="B"),
        drawn(50, 120, *[f"{SENTENCE} " * 3] * 3),
    ]
    assert read(page).text.startswith("# Note 15 on the contingencies\n\n## Claims about")
