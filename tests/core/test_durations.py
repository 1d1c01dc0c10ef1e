import pytest

from doggedly.client import Client
from doggedly.core.errors import DoggedlyError
from doggedly.core.goal import parse_goal
from doggedly.core.monitors.options import parse_options


@pytest.mark.parametrize(
    "text, seconds", [("90s", 90), ("20m", 1200), (" 1.5 h", 5400), ("2d", 172800), ("2w", 1209600)]
)
def test_every_option_reads_a_duration_alike(text, seconds):
    goal = parse_goal({"question": "Why?", "max_age": text, "max_time": text})
    assert goal.max_age == goal.max_time == parse_options({"every": text}).every_seconds == seconds


def test_only_a_goal_takes_a_bare_number_for_seconds():
    assert parse_goal({"question": "Why?", "max_time": "90"}).max_time == 90
    with pytest.raises(DoggedlyError, match="not a valid interval"):
        parse_options({"every": "90"})


@pytest.mark.parametrize("age", ["90", "6m", "30s", "-1d", "9" * 400 + "w"])
async def test_pruning_refuses_an_age_that_could_be_misread(age):
    async with Client() as client:
        with pytest.raises(DoggedlyError, match="not an age"):
            await client.prune(age)
