from pathlib import Path

import pytest

from doggedly.client import DoggedlyError
from doggedly.llm.prompting import FOLDER
from doggedly.reports import render
from testkit.standins.endless import QUESTION, gauge_pages, keep_searching
from testkit.standins.researcher import searching


def tool_calls(lab):
    return len(lab.web.searches) + len(lab.web.fetches)


@pytest.fixture
def eager(lab):
    """A model that would never stop."""
    lab.web.pages = gauge_pages(12)
    keep_searching(lab.researcher)
    lab.researcher.always("plan", searching("tide gauge", "volunteers log", "centimetres range"))
    return lab


@pytest.mark.parametrize(("persona", "most"), [("concise", 3), ("thorough", 5), ("structured", 4)])
async def test_a_persona_keeps_to_its_tool_budget(eager, persona, most):
    report = await eager.research(QUESTION, persona=persona)
    assert tool_calls(eager) == most
    assert report.stop_reason == "max_tool_calls"


async def test_only_the_explicit_option_raises_it(eager):
    await eager.research(QUESTION, persona="concise", depth="deep", max_sources=50)
    assert tool_calls(eager) == 3
    await eager.research(QUESTION, persona="concise", max_tool_calls=6, no_memory=True)
    assert tool_calls(eager) == 3 + 6


async def test_a_run_may_not_stop_below_its_personas_minimum(lab):
    lab.web.pages = gauge_pages(12)
    Path("mine.toml").write_text(
        'max_tool_calls = 9\nmin_tool_calls = 6\ninstructions = "Write like a pilot."'
    )
    await lab.research(QUESTION, persona="mine.toml")
    assert 6 <= tool_calls(lab) <= 9
    assert "Write like a pilot." in lab.calls("synthesize")[0].user


@pytest.mark.parametrize("model", [None, "none"])
async def test_layouts_hold_with_and_without_a_model(lab, model):
    concise = await lab.research(persona="concise", model=model)
    assert [section.style for section in concise.sections] == ["bullets"]
    structured = render(await lab.research(persona="structured", model=model), "markdown")
    headings = [line[3:] for line in structured.splitlines() if line.startswith("## ")]
    wanted = ["Summary", "Findings", "Sources", "Confidence"]
    assert [heading for heading in headings if heading in wanted] == wanted


async def test_a_prompt_file_replaces_the_shipped_one(lab):
    shipped = (FOLDER / "plan.md").read_text()
    Path("plan.md").write_text(shipped.replace("You plan the work", "You chart the course"))
    await lab.research(prompts="plan.md", depth="quick")
    assert lab.calls("plan")[0].system.startswith("You chart the course")


@pytest.mark.parametrize(
    ("option", "file", "text", "told"),
    [
        ("persona", "chatty", None, "Choose concise, structured, thorough"),
        ("persona", "gone.toml", None, "No such file"),
        ("persona", "a.toml", "max_tool_calls = 3\nword = 5", "word: Extra inputs"),
        ("persona", "a.toml", "max_tool_calls =", "line 1|end of document"),
        ("prompts", "plans.md", "{% block system %}{% endblock %}", "unknown name"),
        ("prompts", "plan.md", "Plan well.", "lacks a system or user block"),
        ("prompts", "plan.md", "{% block system %}", "end of template"),
    ],
)
async def test_a_bad_file_is_refused_before_the_run(lab, option, file, text, told):
    if text:
        Path(file).write_text(text)
    with pytest.raises(DoggedlyError, match=told):
        await lab.client.start({"question": "Why?", option: file})
    assert await lab.client.runs() == []
