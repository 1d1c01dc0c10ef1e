"""Makes paid calls: reserve in the ledger, call, then store the reply with its true cost."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from weakref import WeakValueDictionary

import structlog

from doggedly import telemetry
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.llm.model import Charge
from doggedly.store.billing import ledger, throttles
from doggedly.store.billing.ledger import PaidRequest, Reservation, StoredReply
from doggedly.store.database import Database

# Takes the index of the option that was reserved; returns the reply and what it cost, if known.
PaidCall = Callable[[int], Awaitable[tuple[str, Charge | None]]]

_POLL_SECONDS = 0.15
_DEFAULT_HOLD_SECONDS = 2
_LONGEST_HOLD_SECONDS = 3600
_LONGEST_WAIT_IN_PLACE = 20

log = structlog.get_logger()


class PaidCalls:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._slots: dict[tuple[str, int], asyncio.Semaphore] = {}
        self._polling: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._attempts: dict[asyncio.Task[StoredReply | None], PaidRequest] = {}

    async def pay(
        self, request: PaidRequest, call: PaidCall, providers: Sequence[str], concurrency: int
    ) -> StoredReply:
        """Returns the stored reply to `request`, making the call first if there is none.

        Once begun, a call runs to its end even if the caller is cancelled: it is paid for.
        `providers` has the provider of each of the request's options.
        """
        # One protocol can serve a local model for one run and a hosted one for another.
        slots = self._slots.setdefault((providers[0], concurrency), asyncio.Semaphore(concurrency))
        while True:
            await slots.acquire()
            try:
                await self.wait_turn(providers[0])
            except BaseException:
                slots.release()
                raise
            attempt = asyncio.create_task(self._attempt(request, call, providers))
            self._attempts[attempt] = request
            attempt.add_done_callback(lambda _: slots.release())
            attempt.add_done_callback(self._forget)
            if stored_reply := await asyncio.shield(attempt):
                return stored_reply
            # In single file: near its cap, a run can have dozens of calls that wait for room.
            async with self._polling.setdefault(request.run_id, asyncio.Lock()):
                await asyncio.sleep(_POLL_SECONDS)

    async def wait_turn(self, provider: str, interval: float = 0) -> None:
        """Waits until the provider may be called, and keeps others `interval` seconds behind."""
        while True:
            seconds = await self._database.query(throttles.seconds_to_wait, provider)
            if seconds > _LONGEST_WAIT_IN_PLACE:
                cause = f"{provider} asked for a pause of another {seconds:.0f} s."
                raise DoggedlyError(ErrorKind.THROTTLED, cause, retry_after=seconds)
            if seconds:
                await asyncio.sleep(seconds)
            elif not interval or await self._database.transact(
                throttles.take_turn, provider, interval
            ):
                return

    async def note_rate_limit(self, provider: str, error: DoggedlyError) -> None:
        """If the provider asked for a pause, have every worker keep it."""
        if error.kind is ErrorKind.TOO_LARGE:
            return  # no wait would let that request through, and a smaller one need not wait
        if error.kind is ErrorKind.THROTTLED or error.retry_after:
            seconds = min(error.retry_after or _DEFAULT_HOLD_SECONDS, _LONGEST_HOLD_SECONDS)
            await self._database.transact(throttles.hold_back, provider, seconds)

    async def drain(self, seconds: float) -> None:
        """Waits until the replies that cost money are stored. Free calls get a second."""
        paid = [
            attempt
            for attempt, request in self._attempts.items()
            if any(option.worst.cost_usd for option in request.options)
        ]
        if paid:
            log.info("waiting for paid calls", calls=len(paid), most_seconds=seconds)
            await asyncio.wait(paid, timeout=seconds)
        if self._attempts:
            await asyncio.wait(list(self._attempts), timeout=1)

    def _forget(self, attempt: asyncio.Task[StoredReply | None]) -> None:
        del self._attempts[attempt]
        if not attempt.cancelled():
            attempt.exception()  # its caller may be gone

    async def _attempt(
        self, request: PaidRequest, call: PaidCall, providers: Sequence[str]
    ) -> StoredReply | None:
        reservation = await self._database.transact(ledger.reserve, request)
        if not isinstance(reservation, Reservation):
            return reservation
        provider = providers[reservation.option]
        # A cheaper option can be another provider's, whose turn was not waited for.
        wait = 0.0
        if provider != providers[0]:
            wait = await self._database.transact_with_retry(throttles.seconds_to_wait, provider)
        if wait:
            await self._database.transact_with_retry(ledger.release, reservation)
            await self.wait_turn(provider)
            return None
        lease = asyncio.create_task(self._keep_alive(reservation))
        try:
            reply, charge = await call(reservation.option)
            await self._database.transact_with_retry(ledger.settle, reservation, reply, charge)
            telemetry.paid(ledger.payment(request, reservation, charge))
        except DoggedlyError as error:
            await self.note_rate_limit(provider, error)
            if error.maybe_billed:
                await self._database.transact_with_retry(ledger.settle, reservation, None, None)
                telemetry.paid(ledger.payment(request, reservation, None))
            else:
                await self._database.transact_with_retry(ledger.release, reservation)
            raise
        finally:
            lease.cancel()
        return StoredReply(request.options[reservation.option].payee, reply)

    async def _keep_alive(self, reservation: Reservation) -> None:
        while True:
            await asyncio.sleep(ledger.LEASE.total_seconds() / 3)
            await self._database.transact_with_retry(ledger.renew, reservation)
