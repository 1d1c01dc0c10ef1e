import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.llm.replies import parse_reply
from tests.llm.shapes import Analysis, Confidence, Fact

ANSWER, DRAFT = '{"title": "Tides"}', '{"title": "A draft that is longer"}'


@pytest.mark.parametrize(
    "text",
    [
        ANSWER,
        f"```json\n{ANSWER}\n```",
        f'Here is {{it}}, shaped like {{"title": ""}}:\n{ANSWER}\nI hope that helps [1].',
        f"<think>Perhaps {DRAFT}</think>{ANSWER}",
        f'Perhaps {DRAFT} or {{"x\n</think>\n```\n{ANSWER}```',
        "{'title': 'Tides',}",
        '{"title": "Tides"',
        '{"title": "Tides", "verdict": "Use',
        '{"title": "Ti\\u0000d\\ud800e\x00s\udfff"}',
    ],
)
def test_the_answer_is_found(text):
    assert parse_reply(text, Analysis) == Analysis(title="Tides")


@pytest.mark.parametrize("title", ["a </think> tag", "```json {[", 'a "}" \\', "🌊"])
def test_what_looks_like_wrapping_is_kept_inside_a_string(title):
    text = json.dumps({"title": title})
    for reply in (text, f"```json\n{text}\n```", f"<think>Hm.</think>{text[:-1]},}}"):
        assert parse_reply(reply, Analysis).title == title


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I cannot find anything.",
        f"<think>Perhaps {DRAFT}",
        '{"error": "no such thing"}',
        '{"facts": [{"claim": "Half a cla',
        '{"facts": [{"sentences": [1]}, {"claim": 5}]}',
        '{"verdict": "undecided"}',
        pytest.param('{"title": ' + "[" * 3000 + "]" * 3000 + "}", id="deep"),
    ],
)
def test_nothing_usable_is_not_an_empty_answer(text):
    with pytest.raises(DoggedlyError) as caught:
        parse_reply(text, Analysis)
    assert caught.value.kind == ErrorKind.UNREADABLE


def test_an_empty_answer_is_one():
    assert parse_reply("{}", Analysis) == parse_reply('{"facts": []}', Analysis) == Analysis()


@pytest.mark.parametrize("indent", [None, 2])
def test_wherever_a_reply_is_cut_exactly_the_whole_items_remain(indent):
    facts = [Fact(claim=f'Fact "{n}", }}]', sentences=[10, 20 + n], weight=0.25) for n in range(3)]
    whole = Analysis(title="Tides", queries=["spring tide", "neap tide"], facts=facts)
    text = whole.model_dump_json(indent=indent)
    for end in range(text.index('"verdict"'), len(text)):
        cut = text[:end]
        parsed = parse_reply(cut, Analysis)
        assert parsed.queries == [query for query in whole.queries if f'"{query}"' in cut]
        assert parsed.facts == facts[: "".join(cut.split()).count("0.25}")]


def test_a_section_that_is_cut_keeps_its_whole_sentences():
    class Draft(BaseModel):
        sections: list[Analysis]

    text = '{"sections": [{"facts": [{"claim": "Whole."}, {"claim": "Not", "sentences": [1,'
    assert parse_reply(text, Draft).sections == [Analysis(facts=[Fact(claim="Whole.")])]


def test_choices_match_in_any_case_and_other_text_keeps_its_own():
    text = '{"verdict": "USEFUL", "facts": [{"claim": "HIGH", "confidence": "Very low"}]}'
    fact = Fact(claim="HIGH", confidence=Confidence.VERY_LOW)
    assert parse_reply(text, Analysis) == Analysis(verdict="Useful", facts=[fact])


def test_items_that_are_invalid_or_too_many_do_not_cost_the_rest():
    facts = [{"claim": "a"}, {"claim": "b", "weight": 7}, {"claim": "c"}, {"claim": "d"}]
    parsed = parse_reply(json.dumps({"facts": facts}), Analysis)
    assert [fact.claim for fact in parsed.facts] == ["a", "c"]


PIECES = [*"{}[],:\"'\\ 1", '{"facts":', '{"claim":', '"title":', "\\ud800", "\\u0000", "</think>"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_is_storable_or_unreadable(text):
    try:
        parsed = parse_reply(text, Analysis)
    except DoggedlyError as error:
        assert error.kind == ErrorKind.UNREADABLE
    else:
        assert "\x00" not in (parsed.title or "").encode().decode()
