import io

import pytest
from PIL import Image, ImageDraw, ImageFont

from doggedly.core.errors import DoggedlyError
from doggedly.readers import ocr, read_document

LINES = ["The ferry leaves at nine.", "A ticket costs $68.90."]


@pytest.fixture(autouse=True)
def _small_pages(monkeypatch):
    monkeypatch.setattr(ocr, "LONGEST_SIDE", 800)


def picture(lines=LINES, mode="RGB", paper="white"):
    drawn = Image.new(mode, (800, 736), paper)
    for at, line in enumerate(lines):
        ImageDraw.Draw(drawn).text((60, 300 + 42 * at), line, "black", ImageFont.load_default(32))
    return drawn


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_a_page_is_read_from_its_top_however_it_lies(degrees):
    first, second = ocr.recognise(picture().rotate(degrees, expand=True))
    assert [first.text, second.text] == LINES
    assert first.left < 70 < 350 < first.right and first.top < 320 < first.bottom < second.bottom


def test_columns_of_prose_are_read_in_turn_and_a_tables_rows_across(monkeypatch):
    def phrases(top, *rows):
        return [
            ocr.Phrase(text, 300 * column, top + 20 * at, 300 * column + 290, top + 20 * at + 22)
            for at, row in enumerate(rows)
            for column, text in enumerate(row)
        ]

    prose = phrases(0, "ae", "bf", "cg", "dh")
    table = phrases(200, ["Fares", "5,363 $"], ["Fuel", "(370)"], ["Crew", "410"])
    stamp = ocr.Phrase("arXiv 2021", 700, 0, 720, 300)
    monkeypatch.setattr(ocr, "_read", lambda _: ([*prose, stamp, *table], 1))
    texts = [each.text for each in ocr.recognise(picture())]
    assert texts == [*"abcdefgh", "Fares", "5,363", "Fuel", "(370)", "Crew", "410"]


def test_a_picture_without_a_background_is_read_and_marked():
    document = read_document(saved(picture(mode="RGBA", paper=(0, 0, 0, 0)), "PNG"), url="a")
    assert (document.text.split(), document.ocr_pages) == (" ".join(LINES).split(), (1,))


def test_each_frame_of_a_tiff_is_a_page():
    first, second = (picture([line]) for line in LINES)
    document = read_document(saved(first, "TIFF", save_all=True, append_images=[second]), url="a")
    assert document.ocr_pages == (1, 2)
    assert document.page_at(document.text.index("$68.90")) == 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [(saved(picture([]), "JPEG"), "no text"), (saved(picture(), "PNG")[:200], "damaged")],
    ids=["blank", "cut short"],
)
def test_a_picture_that_cannot_be_read_says_why(data, cause):
    with pytest.raises(DoggedlyError, match=cause):
        read_document(data, url="a")


def test_without_the_extra_the_cause_names_it_and_the_version_differs(monkeypatch):
    assert ocr.version()
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    assert not ocr.version()
    with pytest.raises(DoggedlyError) as raised:
        read_document(saved(picture(), "PNG"), url="a")
    assert raised.value.cause == "It is a picture. Install doggedly[ocr] to read it."
