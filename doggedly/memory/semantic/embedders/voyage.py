"""Voyage's embeddings, paid through the ledger of the run that they serve."""

import hashlib
import math
import uuid
from array import array
from collections.abc import Sequence

import httpx

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.text.decoding import storable
from doggedly.llm.model import Charge
from doggedly.llm.prices import ModelPrice
from doggedly.settings import Settings
from doggedly.store.billing import throttles
from doggedly.store.billing.ledger import CallOption, PaidRequest
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.database import Database
from doggedly.store.runs.bindings import load_run_settings

MODEL = "voyage-4-lite"
_PROVIDER = "voyage"
_DIMENSIONS = 512
_MOST_CHARACTERS = 4000
# A text has no more tokens than bytes, and Voyage puts a short instruction before each.
_INSTRUCTION_TOKENS = 16
_TIMEOUT_SECONDS = 20
_HOLD_SECONDS = 20
_CALLS_IN_FLIGHT = 64


def require_key(settings: Settings) -> None:
    if not settings.voyage_api_key:
        cause, fix = "VOYAGE_API_KEY is not set.", "Set it, or unset DOGGEDLY_EMBEDDINGS."
        raise DoggedlyError(ErrorKind.CREDENTIALS, cause, fix)


class VoyageEmbedder:
    model = MODEL
    paid = True
    batch_size = 64

    def __init__(self, settings: Settings, database: Database, paid_calls: PaidCalls) -> None:
        self._settings, self._database, self._paid_calls = settings, database, paid_calls
        self._http: httpx.AsyncClient | None = None

    async def prepare(self) -> None:
        require_key(self._settings)

    async def embed_facts(self, texts: Sequence[str], run_id: str | None) -> list[bytes]:
        return await self._embed(texts, "document", run_id)

    async def embed_query(self, text: str, run_id: str | None) -> bytes:
        return (await self._embed([text], "query", run_id))[0]

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()

    async def _embed(self, given: Sequence[str], kind: str, run_id: str | None) -> list[bytes]:
        await self.prepare()
        texts = [storable(text)[:_MOST_CHARACTERS] for text in given]
        # Recall can go by words, so it does not wait for a pause to end as other paid calls do.
        if await self._database.query(throttles.seconds_to_wait, _PROVIDER):
            raise DoggedlyError(ErrorKind.THROTTLED, "Voyage asked for a pause.")
        if run_id is None:
            return (await self._post(texts, kind))[0]
        run = await self._database.query(load_run_settings, self._settings, run_id)
        if not run.embeds_with(_PROVIDER):
            raise DoggedlyError(ErrorKind.REJECTED, "The run did not start with this embedder.")
        price = run.prices.models[MODEL]
        vectors: list[bytes] = []

        async def call(_option: int) -> tuple[str, Charge]:
            embedded, tokens = await self._post(texts, kind)
            vectors.extend(embedded)
            # A fact's vector stays out of the ledger, where forgetting would not reach it.
            reply = vectors[0].hex() if kind == "query" else ""
            return reply, price.charge(fresh=tokens, output=0)

        key, options = _key(texts, kind), [_option(texts, price)]
        request = PaidRequest(
            run_id, "embed", key, kind, options, run.prices, outlives_run=kind == "document"
        )
        stored_reply = await self._paid_calls.pay(request, call, [_PROVIDER], _CALLS_IN_FLIGHT)
        return vectors or [bytes.fromhex(stored_reply.reply)]

    async def _post(self, texts: Sequence[str], kind: str) -> tuple[list[bytes], int]:
        self._http = self._http or httpx.AsyncClient(timeout=_TIMEOUT_SECONDS)
        body = {"model": MODEL, "input": texts, "input_type": kind, "output_dimension": _DIMENSIONS}
        try:
            response = await self._http.post(
                f"{self._settings.voyage_base_url.rstrip('/')}/embeddings",
                headers={"Authorization": f"Bearer {self._settings.voyage_api_key}"},
                json=body,
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise DoggedlyError(
                ErrorKind.UNAVAILABLE,
                f"Voyage did not answer ({type(error).__name__}).",
                "Check the network and VOYAGE_BASE_URL.",
                maybe_billed=not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout),
            ) from None
        if response.status_code == 429:
            await self._database.transact(throttles.hold_back, _PROVIDER, _HOLD_SECONDS)
        if not response.is_success:
            raise _refusal(response.status_code)
        return _read(response, len(texts))


def _key(texts: Sequence[str], kind: str) -> str:
    """Names the request in the ledger. Only a query is asked again, so facts get a random key."""
    return hashlib.sha256(texts[0].encode()).hexdigest() if kind == "query" else uuid.uuid4().hex


def _option(texts: Sequence[str], price: ModelPrice) -> CallOption:
    tokens = sum(len(text.encode()) + _INSTRUCTION_TOKENS for text in texts)
    return CallOption(MODEL, price.charge(fresh=tokens, output=0))


def _refusal(status: int) -> DoggedlyError:
    if status in (401, 402, 403):
        cause = f"Voyage refused the key (HTTP {status})."
        return DoggedlyError(ErrorKind.CREDENTIALS, cause, "Check VOYAGE_API_KEY.")
    if status == 429:
        return DoggedlyError(ErrorKind.THROTTLED, "Voyage asked for a pause.")
    kind = ErrorKind.UNAVAILABLE if status >= 500 else ErrorKind.REJECTED
    return DoggedlyError(kind, f"Voyage answered HTTP {status}.")


def _read(response: httpx.Response, count: int) -> tuple[list[bytes], int]:
    try:
        reply = response.json()
        by_index = {item["index"]: item["embedding"] for item in reply["data"]}
        return [_packed(by_index[n]) for n in range(count)], int(reply["usage"]["total_tokens"])
    except (ValueError, LookupError, TypeError, ArithmeticError):
        cause, fix = "Voyage's answer holds no usable vectors.", "Check VOYAGE_BASE_URL."
        raise DoggedlyError(ErrorKind.UNREADABLE, cause, fix, maybe_billed=True) from None


def _packed(vector: Sequence[float]) -> bytes:
    length = math.hypot(*vector)
    if len(vector) != _DIMENSIONS or not math.isfinite(length):
        raise ValueError(vector)
    return array("f", [number / length for number in vector]).tobytes()
