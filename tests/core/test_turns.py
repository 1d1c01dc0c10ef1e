import asyncio

from doggedly.core.run.steps import PRIORITIES
from doggedly.core.turns import Turns, current_priority


async def test_a_quick_run_goes_first_and_a_cancelled_waiter_loses_no_turn():
    turns, order = Turns(1), []

    async def work(depth):
        current_priority.set(PRIORITIES[depth])
        async with turns:
            order.append(depth)

    async with turns:
        depths = ("deep", "standard", "quick", "quick", "quick")
        deep, standard, first, second, third = (asyncio.create_task(work(d)) for d in depths)
        await asyncio.sleep(0)
        second.cancel()
    first.cancel()  # just as it is given the turn
    await asyncio.gather(deep, standard, third)

    assert order == ["quick", "standard", "deep"]
