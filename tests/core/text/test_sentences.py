import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doggedly.core.text.sentences import LONGEST_SENTENCE, split_sentences


def pieces(text):
    return [text[span.start : span.end] for span in split_sentences(text)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["See Fig. 3 for version 3.5.", "It is new."],
        ["Use a cache, e.g. Redis.", "Lee et al. (2020) agree."],
        ["Dr. J. R. Smith joined the U.S. Navy.", "Why?", "Nobody knows!"],
        ["It is written in C.", "The rest is Python."],
        ["Call `print('Hi. There')` first.", "`exit()` ends it."],
        ["It blocks.", "os.wait() does too."],
        ['She said "Go."', "He went.[3]", "The answer was no.", "Really."],
    ],
)
def test_sentence_ends(sentences):
    assert pieces(" ".join(sentences)) == sentences


def test_full_stops_without_spaces():
    assert pieces("今日は晴れ。「行こう！」明日は雨。") == [
        "今日は晴れ。",
        "「行こう！」",
        "明日は雨。",
    ]


def test_blocks_have_kinds_and_numbers():
    code = "```python\n# A. B.\n\nx = 1\n```"
    text = f"One. Two.\n\n## Use\n\n- Three\n2. Four\n\n{code}\n\n| a |\n|---|\n| 1 |\n\n| b |"
    assert [(text[span.start : span.end], *span[2:]) for span in split_sentences(text)] == [
        ("One.", "prose", 0),
        ("Two.", "prose", 0),
        ("Use", "heading", 1),
        ("Three", "prose", 2),
        ("Four", "prose", 3),
        (code, "code", 4),
        ("| a |", "row", 5),
        ("| 1 |", "row", 5),
        ("| b |", "row", 6),
    ]


@pytest.mark.parametrize("unit", ["word ", "x", "語", ".", "`a"])
def test_an_endless_sentence_is_cut_and_nothing_is_lost(unit):
    parts = pieces(unit * 20_000)
    assert max(map(len, parts)) <= LONGEST_SENTENCE
    assert "".join(parts).replace(" ", "") == unit.strip() * 20_000


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"aB1.。`|#- \n\t", "```", ". ", "Dr"])).map("".join))
def test_spans_are_ordered_trimmed_and_never_empty(text):
    position = 0
    for span in split_sentences(text):
        assert position <= span.start < span.end
        assert text[span.start : span.end] == text[span.start : span.end].strip()
        position = span.end


WHOLE = ["See Fig. 3 for 3.5 m.", "It held.^2", "Did Dr. Lee go?", "大坝高181.5米。", "行こう！"]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WHOLE)), st.sampled_from([" ", "  ", "\n\n"]))
def test_whole_sentences_come_apart_as_they_were_joined(sentences, space):
    assert pieces(space.join(sentences)) == sentences
