import asyncio
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import event

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.run.steps import PublishedStatus, PublishRequest
from doggedly.llm.model import Charge
from doggedly.llm.prices import Prices
from doggedly.store.billing import ledger, throttles
from doggedly.store.billing.ledger import CallOption, PaidRequest, Reservation, StoredReply
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.billing.spending import load_spend
from doggedly.store.database import Database
from doggedly.store.runs import runs

# A full report reserves $0.162 from the dear model, and a short one $0.0025 from the cheap one.
PRICES = Prices(models={"dear": {"input": 2, "output": 10}, "cheap": {"input": 0.1, "output": 0.5}})


def hire_writers(database):
    with database.write() as connection:
        models = {"strong_model": "dear", "fast_model": "cheap"}
        runs.save_spec(connection, runs.load_spec(connection, "run").model_copy(update=models))


def request(key, *prices, tokens=0, run_id="run", for_report=False):
    options = [CallOption(f"at {usd}", Charge(cost_usd=usd, input_tokens=tokens)) for usd in prices]
    return PaidRequest(run_id, "plan", key, "request", options, PRICES, for_report)


async def spent(database):
    spend = await database.query(load_spend, "run")
    return round(sum(line.cost_usd for line in spend), 9)


async def refusal(database, wanted):
    with pytest.raises(DoggedlyError) as refused:
        await database.transact(ledger.reserve, wanted)
    return refused.value.kind


async def test_parallel_reservations_of_two_workers_stay_under_the_cap(
    database, open_run, database_url
):
    open_run(budget=1)
    with closing(Database(database_url)) as other:
        workers = [database, other] * 15
        outcomes = await asyncio.gather(
            *(each.transact(ledger.reserve, request(str(n), 0.1)) for n, each in enumerate(workers))
        )

    assert sum(isinstance(outcome, Reservation) for outcome in outcomes) == 10
    assert outcomes.count(None) == 20


async def test_only_the_report_may_use_what_is_held_back(database, open_run):
    open_run(budget=1)
    hire_writers(database)
    first = await database.transact(ledger.reserve, request("a", 0.83))
    await database.transact(ledger.settle, first, "reply", None)

    assert await refusal(database, request("b", 0.01)) is ErrorKind.BUDGET
    assert await refusal(database, request("b", 0.171, for_report=True)) is ErrorKind.BUDGET
    assert await database.transact(ledger.reserve, request("b", 0.17, for_report=True))


async def test_an_offer_that_can_never_fit_is_not_waited_for(database, open_run):
    open_run(budget=1)
    await database.transact(ledger.reserve, request("a", 0.5))

    assert (await database.transact(ledger.reserve, request("b", 2, 0.1))).option == 1
    assert await refusal(database, request("c", 2)) is ErrorKind.BUDGET


async def test_a_cheaper_offer_keeps_to_the_rate_limit_of_its_own_provider(database, open_run):
    made = []

    async def throttled(option):
        made.append(option)
        raise DoggedlyError(ErrorKind.THROTTLED, "Slow down.", retry_after=600)

    open_run(budget=1)
    for message in ("Slow down", "second asked for a pause"):
        with pytest.raises(DoggedlyError, match=message):
            await PaidCalls(database).pay(request("a", 2, 0.1), throttled, ["first", "second"], 1)

    assert made == [1]
    assert await database.query(throttles.seconds_to_wait, "first") == 0
    assert await database.query(load_spend, "run") == []


async def test_a_cheaper_offer_is_taken_only_when_waiting_cannot_help(database, open_run):
    open_run(budget=1)
    first = await database.transact(ledger.reserve, request("a", 0.8))
    assert await database.transact(ledger.reserve, request("b", 0.5, 0.01)) is None

    await database.transact(ledger.settle, first, "reply", Charge(cost_usd=0.6))
    assert (await database.transact(ledger.reserve, request("b", 0.5, 0.01))).option == 1


async def test_tokens_have_a_cap_of_their_own(database, open_run):
    open_run(max_tokens=1000)

    assert await refusal(database, request("a", 0, tokens=1001)) is ErrorKind.TOKENS


async def test_a_stored_reply_is_free_even_when_paused_but_only_in_its_run(database, open_run):
    open_run()
    open_run("other")
    reservation = await database.transact(ledger.reserve, request("a", 0.1))
    assert await database.transact(ledger.reserve, request("a", 0.1)) is None
    await database.transact(ledger.settle, reservation, "reply", Charge(cost_usd=0.03))
    paused = PublishedStatus(state="paused", budget_usd=0)
    pause = PublishRequest(run_id="run", execution="x", at=datetime.now(UTC), standing=paused)
    await database.transact(runs.publish_status, pause)

    assert await database.transact(ledger.reserve, request("a", 0.1)) == StoredReply(
        "at 0.1", "reply"
    )
    assert await spent(database) == 0.03
    assert await refusal(database, request("b", 0)) is ErrorKind.PAUSED
    elsewhere = await database.transact(ledger.reserve, request("a", 0.1, run_id="other"))
    assert isinstance(elsewhere, Reservation)


async def test_the_call_of_a_dead_worker_counts_at_its_reservation(database, open_run, monkeypatch):
    open_run(budget=1)
    monkeypatch.setattr(ledger, "LEASE", timedelta(0))
    for _ in range(2):
        assert isinstance(await database.transact(ledger.reserve, request("a", 0.4)), Reservation)

    assert await spent(database) == 0.8
    assert await refusal(database, request("a", 0.4)) is ErrorKind.BUDGET


@pytest.mark.parametrize(("maybe_billed", "usd"), [(True, 0.2), (False, 0)])
async def test_a_failed_call_counts_if_it_may_have_been_billed(
    database, open_run, maybe_billed, usd
):
    async def failing(_option):
        raise DoggedlyError(ErrorKind.UNAVAILABLE, "No reply.", maybe_billed=maybe_billed)

    open_run()
    with pytest.raises(DoggedlyError, match="No reply"):
        await PaidCalls(database).pay(request("a", 0.2), failing, ["provider"], 1)

    assert await spent(database) == usd


async def test_a_call_outlives_its_caller_and_is_not_made_again(database, open_run):
    made, begun, answer = [], asyncio.Event(), asyncio.Event()

    async def call(option):
        made.append(option)
        begun.set()
        await answer.wait()
        return "reply", None

    open_run()
    paid_calls = PaidCalls(database)
    caller = asyncio.create_task(paid_calls.pay(request("a", 0.2), call, ["provider"], 2))
    await begun.wait()
    caller.cancel()
    answer.set()

    assert (await paid_calls.pay(request("a", 0.2), call, ["provider"], 2)).reply == "reply"
    assert (made, await spent(database)) == ([0], 0.2)


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
async def test_a_reply_that_lands_during_a_reservation_is_not_paid_again(database, open_run):
    open_run()
    first = await database.transact(ledger.reserve, request("a", 0.2))

    def settle_after_reading_replies(statement, **_):
        if "calls.reply IS NOT NULL" in statement:
            with database.write() as other:
                ledger.settle(other, first, "reply", None)

    with database.write() as connection:
        event.listen(connection, "after_cursor_execute", settle_after_reading_replies, named=True)
        assert ledger.reserve(connection, request("a", 0.2)) is None
