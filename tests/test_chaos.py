import re
from argparse import Namespace
from contextlib import closing
from datetime import date, timedelta

import pytest
from sqlalchemy import select, update

from doggedly.llm.prompting import render_prompt
from doggedly.store.database import Database
from doggedly.store.tables.run_tables import runs
from doggedly.tools.checker import TextToCheck
from testkit import chaos
from testkit.cluster import Cluster
from testkit.providers import Bill, errand_of, goal_for
from testkit.standins.models import Call


@pytest.mark.slow
async def test_runs_survive_kills_within_their_caps_and_pay_for_no_recorded_call_twice(
    temporal_binary, tmp_path, capsys
):
    passed = await chaos.main(Namespace(seed=1, kills=3, runs=7, at_once=7), tmp_path)
    output = capsys.readouterr().out
    assert passed, output
    assert "ok no recorded call is paid twice" in output
    assert "ok kills landed in every writing step" in output
    assert re.search(r"^runs: .* budget", output, re.MULTILINE), "no run met its cap"


class DriftingCluster(Cluster):
    """Each worker words the runs' prompts anew, so it finds no stored reply and pays again."""

    async def start_worker(self):
        with closing(Database(self.settings.database_url)) as database:
            await database.transact(drift)
        await super().start_worker()


def drift(connection):
    for run_id, spec in connection.execute(select(runs.c.id, runs.c.spec)).all():
        if spec:
            spec["today"] = str(date.fromisoformat(spec["today"]) + timedelta(days=1))
            prompts = spec["goal"]["prompts"]
            prompts["check.md"] = prompts["check.md"].replace("<facts>", "Take care. <facts>")
            connection.execute(update(runs).filter_by(id=run_id).values(spec=spec))


@pytest.mark.slow
async def test_the_audit_fails_when_a_recorded_call_is_paid_again_under_another_prompt(
    temporal_binary, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(chaos, "Cluster", DriftingCluster)
    monkeypatch.setattr(chaos, "AIMS", [("section", "both"), ("verify", "both")])
    monkeypatch.setattr(chaos, "RUNS_TO_AIM_AT", 1)

    assert not await chaos.main(Namespace(seed=1, kills=0, runs=0), tmp_path)
    output = capsys.readouterr().out
    assert re.findall(r"^FAILED (.+?):", output, re.MULTILINE) == ["no recorded call is paid twice"]
    [steps] = re.findall(r"^paid twice: (.+)", output, re.MULTILINE)
    assert "section" in steps and "verify" in steps


async def test_the_audit_fails_when_the_writing_steps_are_not_reached(
    temporal_binary, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(chaos, "SECONDS_TO_AIM", 0)

    assert not await chaos.main(Namespace(seed=1, kills=0, runs=0), tmp_path)
    assert "FAILED kills landed in every writing step: 8" in capsys.readouterr().out


def check(texts, run_id="run1", quote="A quote.", repair=True):
    variables = {"statements": [TextToCheck(text, [quote]) for text in texts], "repair": repair}
    system, user = render_prompt("check", variables, goal_for(run_id)["prompts"])
    return Call(system, user, {}, "model", 100, "Rulings")


@pytest.mark.parametrize(
    ("later", "is_repeat"),
    [
        pytest.param({"texts": "AB"}, True, id="the same"),
        pytest.param({"texts": "BA", "quote": "Another quote."}, True, id="drifted"),
        pytest.param({"texts": "BC"}, True, id="grouped anew"),
        pytest.param({"texts": "CD"}, False, id="other statements"),
        pytest.param({"texts": "AB", "repair": False}, False, id="as claims to verify"),
        pytest.param({"texts": "AB", "run_id": "run2", "quote": "run1"}, False, id="recalled"),
    ],
)
def test_a_check_is_a_repeat_if_its_run_has_paid_for_one_of_its_statements(later, is_repeat):
    first = Bill(errand_of(check("AB")), 1, 0.01)
    second = Bill(errand_of(check(**later)), 2, 0.01)
    assert chaos.billed_again([first, second]) == ([first] if is_repeat else [])
