import gzip
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doggedly.core.text.decoding import clean, decode

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

POLISH = "Środki na świadczenia są wypłacane w ciągu miesiąca."
RUSSIAN = "Сколько стоит аренда квартиры в Москве?"
CHINESE = "北京的房租是多少钱一个月？"
NUMBERS = str(list(range(1000))).encode()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "é",
        "Beba 👨‍🔬 ✅",
        "TOKEN=ab+AOkA6QDp-x",
        "Hi Mom -+Jjo--! x ~{ab~} y",
        "<meta charset='koi8-r'>Привет",
        pytest.param("word " * 300_000 + "€5", id="a sign after 1.5 MB"),
    ],
)
@pytest.mark.parametrize("charset", [None, "iso-8859-1", "shift_jis", "junk"])
def test_utf8_is_read_whatever_its_length_and_label(text, charset):
    assert decode(text.encode(), charset).text == text


@pytest.mark.parametrize("charset", [None, "utf-8", "utf-16"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["What does a café pay?", RUSSIAN])
def test_unicode_is_read_with_or_without_a_byte_order_mark(text, encoding, charset):
    assert clean(decode(text.encode(encoding), charset).text) == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "It costs €5 a month."),
        ("cp1252", "name,city\nMüller,Bonn\n"),
        ("cp1252", "Meet at the café"),
        ("cp1250", POLISH),
        ("iso8859-2", POLISH),
        ("cp1251", RUSSIAN),
        ("koi8-r", RUSSIAN),
        ("cp932", "東京の家賃はいくらですか。"),
        ("gbk", "北京的房租是多少钱一个月？"),
        ("cp949", "서울의 월세는 얼마입니까?"),
    ],
)
def test_legacy_text_needs_no_label(encoding, text):
    assert decode(text.encode(encoding)).text == text


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("iso-8859-1", "cp1252", "A “naïve” estimate: €5"),
        ("iso-8859-15", "iso8859-15", "5 €"),
        ("iso-8859-2", "iso8859-2", "są"),
        ("shift_jis", "cp932", "①番"),
        ("gb2312", "gbk", "朱镕基"),
    ],
)
def test_a_label_settles_what_is_too_short_to_guess(label, encoding, text):
    assert decode(text.encode(encoding), label).text == text
    page = f"<meta charset={label}>{text}"
    assert decode(page.encode(encoding)).text == page


@pytest.mark.parametrize("charset", [None, "utf-8", "utf-16", "gbk"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_a_byte_order_mark_outweighs_a_label(encoding, charset):
    assert decode(CHINESE.encode(encoding), charset).text == CHINESE


@pytest.mark.parametrize(
    ("encoding", "text", "stray"),
    [("utf-8", POLISH, b"\xe9"), ("gbk", CHINESE, b"\xff"), ("cp1252", "It costs €5.", b"\x9d")],
)
def test_a_stray_byte_does_not_overrule_the_server(encoding, text, stray):
    data = text.encode(encoding) + stray + f" {text}".encode(encoding)
    assert decode(data, encoding).text == f"{text}\ufffd {text}"


@pytest.mark.parametrize("data", [b"\x1b[2K\x1b[?25la,b\n", b"a,b\r\n\x1a"], ids=["log", "DOS"])
def test_the_controls_of_terminals_and_old_editors_do_not_make_text_binary(data):
    assert clean(decode(data).text) == "a,b\n"


@pytest.mark.parametrize("charset", [None, "utf-8", "iso-8859-1"])
@pytest.mark.parametrize(
    "data",
    [bytes(500), bytes(range(256)), gzip.compress(NUMBERS, mtime=0)],
    ids=["zeros", "every byte", "gzip"],
)
def test_binary_data_is_refused(data, charset):
    with pytest.raises(UnicodeError, match="not text"):
        decode(data, charset)


@seeded
@given(st.binary(), st.sampled_from([None, "utf-8", "utf-16", "latin1", "gbk", "hex", "junk"]))
def test_any_bytes_are_refused_or_give_text_that_can_be_stored(data, charset):
    text = ""
    with suppress(UnicodeError):
        text = clean(decode(data, charset).text)
    assert not {0, ord("\r")} & set(text.encode())
    assert clean(text) == text


@seeded
@given(
    st.text(st.characters(categories=["L", "N", "P", "Zs"])),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_script_survives_any_unicode_encoding(line, encoding, line_end):
    text = f"Notes\n{line}\n"
    assert decode(text.replace("\n", line_end).encode(encoding)).text == text


def test_a_stray_byte_does_not_garble_a_page_that_declares_its_encoding():
    page = "<meta charset=utf-8>Grüße aus Köln ".encode() + b"\xe9"
    assert decode(page).text.endswith("Grüße aus Köln \ufffd")
