import json
from pathlib import Path

import pytest

from doggedly.cli import main
from testkit.standins.models import ModelServer, Refusal

QUOTE = "The plant can make 240 megawatts."
PAIRS = [
    ("supports", "The plant can make 240 MW.", [QUOTE]),
    ("supports", "The plant opened in 1966.", []),
    ("refutes", "The plant can make 1966 MW.", [QUOTE]),
    ("refutes", "The plant always makes 240 MW.", [QUOTE]),
]


@pytest.fixture(autouse=True)
def claims():
    evidence = f"{QUOTE} The plant opened in 1966."
    lines = [
        json.dumps({"id": claim, "claim": claim, "evidence": evidence, "label": label, "quotes": q})
        for label, claim, q in PAIRS
    ]
    Path("claims.jsonl").write_text("\n".join(lines))


@pytest.fixture
def model(monkeypatch):
    def answer(call):
        if "opened" in call.user:
            return Refusal()
        return {"unsupported": [{"number": 1}]} if "always" in call.user else {"supported": [1]}

    with ModelServer(answer) as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server


def evaluate(capsys, *arguments, code=0):
    assert main(["eval", "claims.jsonl", "--json", *arguments]) == code
    results = json.loads(capsys.readouterr().out)
    tallies = results["tallies"]
    return results, {(t["checker"], t["label"]): (t["accepted"], t["rejected"]) for t in tallies}


def test_the_rules_see_every_pair_and_no_model_is_asked(capsys, model):
    results, tallies = evaluate(capsys, "--limit", "1")
    assert (tallies["rules", "supports"], tallies["rules", "refutes"]) == ((2, 0), (1, 1))
    assert {checker for checker, _ in tallies} == {"rules", "rules, whole evidence"}
    assert (results["without_quotes"], model.calls) == (1, [])


def test_a_model_rules_too_and_a_missing_verdict_is_no_rejection(capsys, model):
    results, tallies = evaluate(capsys, "--model", "claude-haiku-5-5", code=3)
    assert (tallies["model", "supports"], results["not_judged"]) == ((1, 0), 1)
    assert (tallies["model", "refutes"], tallies["rules and model", "refutes"]) == ((1, 1), (0, 2))
    assert results["spent_usd"] == pytest.approx(model.billed_usd)


def test_the_table_of_a_folder(capsys):
    assert main(["eval", "."]) == 0
    assert "1 (50.0%)" in capsys.readouterr().out


def test_a_bad_line_is_named(capsys):
    Path("claims.jsonl").write_text('{"id": "a"}')
    assert main(["eval", "claims.jsonl"]) == 2
    assert "line 1" in capsys.readouterr().err
