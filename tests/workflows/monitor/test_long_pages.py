"""A monitor with a model watches all of a long page, and pays only for what changed."""

import pytest

from testkit.pages import ANSWER
from testkit.standins.researcher import sentences_in
from testkit.standins.web import Page
from tests.workflows.monitor.watching import REVISED, Watch, told

NEWS = "The Skerry barrage will produce no power in March."


def log(name, lines):
    return [f"Entry {n} of the {name} log notes that sluice {n} was oiled." for n in range(lines)]


@pytest.fixture
async def watch(lab):
    lab.web.pages["/log"] = Page("Log", "\n".join([*log("old", 1500), ANSWER]))
    watch = Watch(lab)
    await watch.begin({"sources": [f"{lab.web.url}/log"]})
    return watch


async def test_one_changed_sentence_costs_one_small_call(lab, watch):
    lab.web.pages["/log"] = Page("Log", "\n".join([*log("old", 1500), REVISED]))

    assert told(await watch.check()) == [("revised", ANSWER, REVISED)]

    (call,) = lab.calls("compare")
    assert list(sentences_in(call).values()) == [REVISED]


async def test_a_long_addition_is_read_whole(lab, watch):
    added = [REVISED, *log("new", 1200), NEWS]
    lab.web.pages["/log"] = Page("Log", "\n".join([*log("old", 1500), *added]))

    check = await watch.check()

    assert sorted(told(check), key=str) == [("new", None, NEWS), ("revised", ANSWER, REVISED)]
    calls = lab.calls("compare")
    assert sorted(text for call in calls for text in sentences_in(call).values()) == sorted(added)
    assert [REVISED in call.user for call in calls] == ["Watched 1" in call.user for call in calls]
