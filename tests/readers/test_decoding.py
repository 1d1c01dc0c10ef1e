from hypothesis import given, settings
from hypothesis import strategies as st

from doggedly.readers.decoding import clean, decode

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def test_terminal_colours_leave_no_trace():
    assert decode(b"\x1b[1;32mok\x1b[0m " * 9) == "ok " * 9


@seeded
@given(st.binary(), st.sampled_from([None, "utf-8", "utf-16", "latin1", "gbk", "hex", "junk"]))
def test_any_bytes_give_text_that_can_be_stored(data, charset):
    text = decode(data, charset)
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
    assert decode(text.replace("\n", line_end).encode(encoding)) == clean(text)
