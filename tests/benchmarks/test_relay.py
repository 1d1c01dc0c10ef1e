import io
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from benchmarks import relay
from benchmarks.relay import Folder, Relay, bundle, take_replies, wait_for_requests
from testkit.standins.models import Call, Fault

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
CALL = Call("Count the pumps.", "One pump.", SCHEMA, "claude-haiku-5-5", 100, "Count")


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "relay")


@pytest.fixture
def ask(folder):
    """Sends requests one after another, and gives the future of each one's reply."""
    with ThreadPoolExecutor(20) as threads, Relay(folder.path) as answer:

        def send(*texts):
            futures = []
            for text in texts:
                before = len(folder.waiting())
                futures.append(threads.submit(answer, replace(CALL, user=text)))
                while len(wait_for_requests(folder, 10, settle=0)) == before:
                    pass
            return futures

        yield send


def test_requests_are_answered_by_the_two_commands(folder, ask, capsys, monkeypatch):
    futures = ask("One pump.", "Two pumps.", "A pair of pumps.")
    relay.main(["next", str(folder.path), "--settle", "0"])
    said, path = capsys.readouterr().out.splitlines()
    assert "1, 2, 3" in said
    text = (folder.bundles / path).read_text()
    assert (text.count("Count the pumps."), text.count('"integer"')) == (1, 1)
    assert "Two pumps.\n===== END OF 2" in text

    monkeypatch.setattr("sys.stdin", io.StringIO('1: {\n "n": 1\n}\n2, 3: {"n": 2}\n'))
    assert relay.main(["reply", str(folder.path)]) == 0
    assert [future.result(10) for future in futures] == [{"n": 1}, {"n": 2}, {"n": 2}]
    assert folder.waiting() == []


def test_a_bad_reply_is_named_and_costs_only_itself(folder, ask):
    ask("a", "b", "c")
    taken, faults = take_replies(folder, '1: {"n": \n2: {"n": "two"}\n3: {"n": 3}\n9: {"n": 9}')
    assert (taken, folder.waiting()) == ([3], [1, 2])
    assert faults[0].startswith("1: not valid JSON")
    assert faults[1].startswith("2: it does not fit the schema at $.n")
    assert faults[2] == "9: there is no request with this id."
    assert "with its id" in take_replies(folder, '{"n": 1}')[1][0]


def test_long_requests_are_spread_over_files_and_lose_nothing(folder, ask):
    texts = ["pump\n" * 9000, "é" * 100_000, "last"]
    ask(*texts)
    taken, files = bundle(folder, [1, 2, 3], most_files=9)
    pages = [file.read_text("utf-8") for file in files]
    assert taken == [1, 2, 3]
    assert max(map(len, pages)) < relay.FILE_CHARACTERS
    assert all(text in "".join(pages) for text in texts)
    assert bundle(folder, [1, 2, 3], most_files=1)[0] == [1]


def test_two_answerers_get_different_requests(folder, ask):
    ask("a", "b", "c")
    assert [wait_for_requests(folder, 5, 0, (k, 2)) for k in (1, 2)] == [[2], [1, 3]]


def test_a_second_run_replays_the_replies_and_drops_what_was_left_waiting(folder):
    with ThreadPoolExecutor() as threads, Relay(folder.path) as answer:
        first = threads.submit(answer, CALL)
        take_replies(folder, f"{wait_for_requests(folder, 10, 0)[0]}: {json.dumps({'n': 1})}")
        assert first.result(10) == {"n": 1}
        unanswered = threads.submit(answer, replace(CALL, user="Other."))
        assert wait_for_requests(folder, 10, 0) == [2]
        with pytest.raises(SystemExit, match="Another run"), Relay(folder.path):
            pass
    assert isinstance(unanswered.result(), Fault)
    assert folder.has_ended()
    assert wait_for_requests(folder, 600, 0) == []
    with Relay(folder.path) as answer:
        assert answer(CALL) == {"n": 1}
        assert folder.waiting() == []
