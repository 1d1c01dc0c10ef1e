import asyncio
import json
from datetime import date
from typing import Annotated, Literal

import httpx
import pytest
from pydantic import BaseModel, Field

from doggedly.core.privacy import private_words
from doggedly.core.text.passages import context_at
from doggedly.plugins import DoggedlyError, ErrorKind, tool
from doggedly.toolbox.catalog import find_tools
from doggedly.toolbox.results import LONGEST_RESULT, document_of, output_of
from doggedly.toolbox.tool import parse_arguments


@tool
async def tide(
    day: date, schema: Literal["high", "low"] = "high", days: Annotated[int, Field(le=7)] = 1
) -> str:
    """Gives the tide."""
    return f"{day:%A} {schema} {days}"


async def failure(each, text="{}"):
    with pytest.raises(DoggedlyError) as raised:
        output_of(await each.run(parse_arguments(text)))
    return raised.value


async def test_the_offer_and_the_arguments_come_from_the_signature():
    assert (tide.offer.name, tide.offer.description) == ("tide", "Gives the tide.")
    schema = json.loads(tide.offer.parameters)
    assert list(schema["properties"]) == ["day", "schema", "days"] and schema["required"] == ["day"]
    assert await tide.run({"day": "2026-03-02", "schema": "low"}) == "Monday low 1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "day: Field required"),
        ('{"day": "2026-03-02", "days": 8}', "days: Input should be less than or equal to 7"),
        ('{"day": "2026-03-02", "port": "Quillby"}', "port: Extra inputs"),
        ("[1]", "one JSON object"),
        ("{day", "not JSON"),
        ('{"day": "\\ud800"}', "surrogate"),
    ],
)
async def test_bad_arguments_are_refused_with_their_cause(text, cause):
    assert cause in (await failure(tide, text)).cause


def test_a_function_that_cannot_be_described_is_refused():
    with pytest.raises(TypeError, match=r"port of the tool .* needs a type"):
        tool(lambda port: port)
    with pytest.raises(ValueError, match="price"):
        tool(price=-1)


async def test_a_slow_tool_is_given_up_and_counts_as_billed():
    @tool(timeout=0.05, price=0.01)
    async def slow() -> str:
        await asyncio.sleep(60)

    error = await failure(slow)
    assert error.cause == "slow did not answer within 0.05 s." and error.maybe_billed


@pytest.mark.parametrize(
    ("raised", "kind", "cause"),
    [
        (KeyError("port"), ErrorKind.REJECTED, "KeyError: 'port'"),
        (SystemExit(2), ErrorKind.REJECTED, "SystemExit"),
        (DoggedlyError(ErrorKind.CREDENTIALS, "No key."), ErrorKind.REJECTED, "No key."),
        (httpx.ConnectError("?key=hunter2"), ErrorKind.UNAVAILABLE, "no reply"),
    ],
)
async def test_no_failure_is_of_a_kind_that_pauses_a_run(raised, kind, cause):
    @tool
    async def broken() -> str:
        raise raised

    error = await failure(broken)
    assert error.kind is kind and cause in error.cause and "hunter2" not in str(error)


class Berth(BaseModel):
    name: str
    free_from: date


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (42, "42"),
        (False, "false"),
        ([], ""),
        (None, ""),
        ("[1] says so.", "[1] says so."),
        ('{"price": 1.10}', "- price: 1.10"),
        ({"port": {"depth": 4.5}}, "- port.depth: 4.5"),
        (["Quillby", "Marrow"], "- Quillby; Marrow"),
        (
            [Berth(name="A", free_from=date(2026, 3, 2))],
            "| name | free_from |\n| --- | --- |\n| A | 2026-03-02 |",
        ),
    ],
)
def test_a_result_becomes_text(value, text):
    assert output_of(value).text == text


def test_every_quote_has_the_call_in_its_context():
    document = document_of("depth", {"port": "Quillby"}, output_of("# Berths\n\nIt is 42 m."))
    context = context_at(document, document.text.index("It is"))
    assert context == 'Result of depth(port: "Quillby") > Berths'


@pytest.mark.parametrize("rows", [20_000, 100_000])
def test_a_long_result_is_cut_between_rows_and_says_so(rows):
    output = output_of({"rows": [{"berth": f"B{n}", "depth": n} for n in range(rows)]})
    assert len(output.text) <= LONGEST_RESULT and output.text.endswith(" |")
    document = document_of("berths", {}, output)
    assert "only its first part" in context_at(document, document.text.index("| B7 |"))
    assert len(output.caveats) == 1


async def test_a_packages_tool_must_be_read_only_and_a_files_need_not(tmp_path, monkeypatch):
    source = """
from doggedly.plugins import tool
@tool(read_only=True)
async def look() -> str: ...
@tool
async def touch() -> str: ...
"""
    (tmp_path / "packaged_tools.py").write_text(source)
    (info := tmp_path / "packaged_tools-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: packaged-tools\nVersion: 1\n")
    points = "".join(f"{name} = packaged_tools:{name}\n" for name in ("look", "touch", "lost"))
    (info / "entry_points.txt").write_text(f"[doggedly.tools]\n{points}")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text("from packaged_tools import touch")

    for plugins, names in ((None, ["look"]), (tmp_path / "mine.py", ["look", "touch"])):
        offered = (await find_tools(plugins, None)).offered
        assert [each.offer.name for each in offered.tools] == names
        assert "Cannot load packaged_tools:lost" in offered.gaps[0]


@pytest.mark.parametrize(
    ("arguments", "held"),
    [
        ({"port": "Quillby", "days": 7.0, "since": "2026-01-01", "exact": True}, ()),
        ({"port": [{"port": "Zorblax"}]}, ("Zorblax",)),
        ({"Zorblax": None}, ("Zorblax",)),
        ({"days": 4217}, ("4217",)),
        ({"since": "2026-03-14"}, ("2026-03-14",)),
    ],
)
def test_an_argument_may_hold_only_public_words_and_everyday_numbers(arguments, held):
    texts = {
        "typed": ["How deep is Quillby?"],
        "public": ['{"port", "days", "since", "exact"}'],
        "private": ["Zorblax pays 4,217 on 2026-03-14."],
    }
    assert private_words(arguments, date(2026, 6, 1), **texts) == held
