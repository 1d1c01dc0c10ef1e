import json
from pathlib import Path

import pytest

from doggedly.cli.goal_file import build_goal
from doggedly.core.errors import DoggedlyError, ErrorKind

EXAMPLES = Path(__file__).parents[2] / "examples"
QUESTION = "What does a café pay for “green” power?"


def read(content, **flags):
    path = Path("goals/goal.yaml")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return build_goal(path, flags)


@pytest.mark.parametrize("name", ["quantum-computing", "ai-agents", "carbon-capture"])
def test_the_examples_load(name):
    goal = build_goal(EXAMPLES / f"{name}.yaml", {})
    assert name.replace("-", " ") in goal.question.lower()
    assert goal.criteria and goal.constraints


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_common_encodings(encoding):
    assert read(f"question: {QUESTION}\r\nbudget: 2\r\n".encode(encoding)).question == QUESTION


def test_a_guessed_encoding_is_announced(capsys):
    read(f"question: {QUESTION}".encode("cp1252"))
    assert "save it as UTF-8" in capsys.readouterr().err


def test_short_utf8_is_never_guessed_at():
    assert read("question: Beba 👨‍🔬 ✅\nbudget: 0.5\n").question == "Beba 👨‍🔬 ✅"


def test_json_with_tabs_and_escaped_emoji():
    assert read(json.dumps({"question": "Why 🔥?"}, indent="\t")).question == "Why 🔥?"


def test_values_are_read_as_their_option_needs():
    goal = read(
        "question: no\ncriteria: [2024]\nmodel: none\nmax-sources: 010\nsearch:\nreview plan: yes"
    )
    assert (goal.question, goal.criteria, goal.model) == ("no", ("2024",), "none")
    assert (goal.max_sources, goal.search, goal.review_plan) == (10, (), True)


def test_flags_override_the_file_however_it_spells_them():
    content = "question: A\ncriterion: old\nmax-time: 1h\nbudget: 3\ndepth: deep"
    goal = read(content, question="B", criteria=["new"], max_time="1m", budget=0, depth=None)
    assert (goal.question, goal.criteria, goal.max_time) == ("B", ("new",), 60)
    assert (goal.budget, goal.depth) == (0, "deep")


def test_only_the_files_relative_sources_are_relative_to_it():
    content = "question: A\nsources: [notes, /srv/docs, ~/papers, 'https://a.example/b']"
    assert read(content).sources == (
        str(Path.cwd() / "goals/notes"),
        "/srv/docs",
        str(Path.home() / "papers"),
        "https://a.example/b",
    )
    assert read(content, sources=["mine"]).sources == ("mine",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("Just some prose.", "no options"),
        ("depth: deep\nquestion: Rust: is it fast?", "line 2"),
        ("question: A\ncriteria:\n  - Costs: all of them", "in quotes"),
        ("question: A\nbudget: 1\nbudget: 9", "'budget' is given twice"),
        ('{"question": "A", "question": "B"}', "'question' is given twice"),
        ("question: A\nbudgt: 1", "Did you mean 'budget'?"),
        ("question: A\nbudget: 1,50", "not a valid budget"),
        ("question: A\n---\nquestion: B", "line 2"),
        pytest.param("[" * 5000, "not YAML or JSON", id="deep"),
        pytest.param("#" * 1_000_001, "over 1 MB", id="large"),
        pytest.param(bytes(range(256)), "not ", id="binary"),
    ],
)
def test_a_broken_file_is_named_with_the_cause(content, cause):
    with pytest.raises(DoggedlyError) as caught:
        read(content)
    assert caught.value.kind == ErrorKind.USAGE
    assert "goal.yaml" in caught.value.cause
    assert cause in str(caught.value)


def test_a_bad_flag_is_not_blamed_on_the_file():
    with pytest.raises(DoggedlyError, match=r"^'huge' is not a valid depth"):
        read("question: A", depth="huge")
