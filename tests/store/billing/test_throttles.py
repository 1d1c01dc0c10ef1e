import asyncio

import pytest

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.billing.throttles import hold_back, seconds_to_wait, take_turn


def test_a_hold_is_for_one_provider_and_only_ever_grows(database):
    with database.write() as connection:
        for seconds in (100, 1000, 10):
            hold_back(connection, "busy", seconds)

        assert 900 < seconds_to_wait(connection, "busy") <= 1000
        assert not take_turn(connection, "busy", 1)
        assert seconds_to_wait(connection, "idle") == 0


def test_a_hold_that_has_passed_is_no_wait(database):
    with database.write() as connection:
        hold_back(connection, "busy", -1)

        assert seconds_to_wait(connection, "busy") == 0
        assert take_turn(connection, "busy", 1)


async def test_one_of_many_callers_gets_the_turn(database):
    turns = await asyncio.gather(*(database.transact(take_turn, "slow", 100) for _ in range(10)))

    assert sum(turns) == 1


async def test_a_long_pause_asked_of_one_worker_sends_another_away(database):
    throttled = DoggedlyError(ErrorKind.THROTTLED, "Slow down.", retry_after=600)
    await PaidCalls(database).note_rate_limit("busy", throttled)

    with pytest.raises(DoggedlyError) as refused:
        await PaidCalls(database).wait_turn("busy")
    assert refused.value.kind is ErrorKind.THROTTLED
    assert 500 < refused.value.retry_after <= 600
