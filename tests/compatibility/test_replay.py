"""Runs in flight must finish on later code, so recorded histories are replayed against this one.

To add one, write its scenario in `histories/scenarios.py` and run
`RECORD_HISTORIES=1 scripts/test -n0 tests/compatibility/test_replay.py -k test_record`. A released
history is never recorded again; a change that breaks one needs `workflow.patched`.
"""

import gzip
import json
import os
from datetime import timedelta
from pathlib import Path

import pytest
from temporalio import workflow
from temporalio.client import WorkflowHistory
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.worker import Replayer

from doggedly.core.run.state import ResearchState
from doggedly.worker import RUNNER, WORKFLOWS
from doggedly.workflows import act, loop, reason, research, researcher
from tests.compatibility import checksums
from tests.compatibility.anonymity import HOST, neutral_folder, traces_in
from tests.compatibility.histories.scenarios import SCENARIOS

HISTORIES = Path(__file__).parent / "histories"


def recorded(name):
    data = (HISTORIES / f"{name}.json.gz").read_bytes()
    return WorkflowHistory.from_json(**json.loads(gzip.decompress(data)))


def without_stack_trace(fields):
    return {name: value for name, value in fields.items() if name != "stackTrace"}


async def replay(history):
    replayer = Replayer(
        workflows=WORKFLOWS, workflow_runner=RUNNER, data_converter=pydantic_data_converter
    )
    await replayer.replay_workflow(history)


if os.environ.get("RECORD_HISTORIES"):

    @pytest.mark.parametrize("scenario", SCENARIOS)
    async def test_record(lab, scenario):
        name = f"{scenario.__name__}.json.gz"
        if name in checksums.listed(HISTORIES):
            pytest.skip("already recorded")
        with neutral_folder():
            handle = await scenario(lab)
            if isinstance(handle, str):
                handle = lab.temporal.get_workflow_handle(handle)
            events = [event async for event in handle.fetch_history_events(wait_new_event=True)]
        history = WorkflowHistory(handle.id, events)
        await replay(history)
        # Identities and stack traces hold the names of a machine and its folders.
        text = history.to_json().replace(lab.temporal.identity, HOST)
        events = json.loads(text, object_hook=without_stack_trace)
        stored = json.dumps({"workflow_id": handle.id, "history": events}).encode()
        assert not traces_in(stored)
        checksums.add(HISTORIES, name, gzip.compress(stored, mtime=0))


@pytest.mark.parametrize("name", [scenario.__name__ for scenario in SCENARIOS])
async def test_a_recorded_history_replays(name):
    await replay(recorded(name))


def test_no_history_is_changed_or_dropped():
    assert not checksums.differences(HISTORIES, "*.json.gz")
    assert set(checksums.listed(HISTORIES)) == {f"{each.__name__}.json.gz" for each in SCENARIOS}


def test_no_history_tells_of_the_machine_that_recorded_it():
    assert not [trace for path in HISTORIES.glob("*.gz") for trace in traces_in(path.read_bytes())]


def with_one_more_step(function):
    def changed(*arguments):
        workflow.start_activity("one_more", start_to_close_timeout=timedelta(seconds=1))
        return function(*arguments)

    return changed


def returning(value):
    return lambda _: lambda *_: value


def skipped(_):
    async def nothing(*_):
        pass

    return nothing


async def reading_nothing(*_):
    return False


CHANGES = {
    "second look": ("with_a_model", reason, "_deserves_second_look", returning(False)),
    "delegate": ("deep_lead", loop, "delegate", with_one_more_step),
    "researcher's loop": ("researcher", researcher, "research", with_one_more_step),
    "continuing as new": (
        "handing_over",
        research.ResearchWorkflow,
        "_continued_state",
        with_one_more_step,
    ),
    "history's limit": ("handing_over", loop, "LONGEST_HISTORY_BYTES", lambda size: 2 * size),
    "taking over": (
        "taking_over",
        research.ContinuedState,
        "model_validate",
        lambda f: lambda _: f({}),
    ),
    "lagging backend": ("lagging_backend", ResearchState, "backend_lagged", with_one_more_step),
    "reading on": ("reading_in_rounds", act, "read_on", lambda _: reading_nothing),
    "writers' timer": ("several_writers", workflow, "sleep", skipped),
}


@pytest.mark.parametrize("name, owner, attribute, change", CHANGES.values(), ids=CHANGES)
async def test_a_change_to_a_path_is_noticed(monkeypatch, name, owner, attribute, change):
    monkeypatch.setattr(owner, attribute, change(getattr(owner, attribute)))
    # The second is how the SDK words it where the history cancels an activity instead.
    with pytest.raises(Exception, match=r"(?i)nondeterminism|the transition is invalid"):
        await replay(recorded(name))
