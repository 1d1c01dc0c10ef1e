"""Asks a model for one structured reply, sized to its window and to the budget that is left."""

import asyncio
import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

import structlog
from pydantic import BaseModel

from doggedly.core.budget import SHORTEST_REPLY_SHARE
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.spec import RunSpec
from doggedly.llm.catalog import choose_models, open_model
from doggedly.llm.endpoint import Endpoint, find_endpoint, split_name
from doggedly.llm.model import Charge, Effort, Prompt, Reply
from doggedly.llm.prices import Prices
from doggedly.llm.prompting import render_prompt
from doggedly.llm.replies import parse_reply
from doggedly.llm.served import ServedModel
from doggedly.settings import Settings
from doggedly.store.billing.ledger import CallOption, PaidRequest
from doggedly.store.billing.paid_calls import PaidCalls
from doggedly.store.database import Database
from doggedly.store.runs.bindings import load_run_settings

Shape = TypeVar("Shape", bound=BaseModel)

_FEWEST_CHARACTERS = 400
_ASK_AGAIN = (
    "\n\nYour last reply could not be read, or was too long. "
    "Reply with one complete JSON object and nothing else, and keep it short."
)

log = structlog.get_logger()


@dataclass(frozen=True)
class ModelRequest(Generic[Shape]):
    """What a step asks of a model.

    `variables(characters)` fills the step's prompt file with about that much evidence. `prompt`
    names that file, where it is not named after the step. The model is not asked for the `needless`
    fields, at any depth of the shape.
    """

    step: str
    shape: type[Shape]
    variables: Callable[[int], Mapping[str, object]]
    characters: int
    max_tokens: int
    strong: bool = True
    for_report: bool = False
    prompt: str = ""
    needless: tuple[str, ...] = ()
    effort: Effort = "low"


@dataclass(frozen=True)
class Answer(Generic[Shape]):
    """`characters` is the room that its prompt had for evidence, which can be less than asked."""

    value: Shape
    model: str
    characters: int


class _StoredReply(Reply):
    characters: int | None = None


class _Way(NamedTuple):
    model: ServedModel
    prompt: Prompt
    characters: int


class ModelClient:
    def __init__(self, settings: Settings, database: Database, paid_calls: PaidCalls) -> None:
        self._settings = settings
        self._database = database
        self._paid_calls = paid_calls
        self._open: dict[Endpoint, ServedModel] = {}
        self._opening = asyncio.Lock()

    async def preload(self) -> None:
        """Opens the default model, so that a worker's first run does not wait 2 s for its SDK."""
        with suppress(DoggedlyError):  # a fault in the settings is the run's to report
            if chosen := choose_models(self._settings):
                await self._model(find_endpoint(self._settings, chosen.strong))

    async def _model(self, endpoint: Endpoint) -> ServedModel:
        async with self._opening:
            if endpoint not in self._open:
                # Importing an SDK takes long enough to miss a heartbeat.
                self._open[endpoint] = await asyncio.to_thread(open_model, endpoint)
        return self._open[endpoint]

    async def ask(self, spec: RunSpec, request: ModelRequest[Shape]) -> Answer[Shape]:
        """Asks for one reply. An unreadable one is asked for again."""
        wanted = [spec.strong_model, spec.fast_model] if request.strong else [spec.fast_model]
        names = [name for name in dict.fromkeys(wanted) if name]
        run = await self._database.query(load_run_settings, self._settings, spec.id)
        with run.calling(*(split_name(name)[0] for name in names)):
            prices = run.prices
            models = [
                await self._model(find_endpoint(run.settings, name, prices)) for name in names
            ]
            reply, model = await self._reply(spec, request, models, prices, "")
            try:
                value = parse_reply(reply.text, request.shape)
            except DoggedlyError:
                reply, model = await self._reply(spec, request, models, prices, _ASK_AGAIN)
                value = parse_reply(reply.text, request.shape)
        return Answer(value, model, reply.characters or request.characters)

    async def close(self) -> None:
        for model in self._open.values():
            await model.close()

    async def _reply(
        self,
        spec: RunSpec,
        request: ModelRequest[Any],
        models: list[ServedModel],
        prices: Prices,
        extra: str,
    ) -> tuple[_StoredReply, str]:
        share = 1.0
        ways = await asyncio.to_thread(_ways_to_ask, spec, request, models, share, extra)
        while True:
            try:
                reply, model = await self._pay(spec, request, ways, prices)
            except DoggedlyError as error:
                if error.kind is not ErrorKind.TOO_LARGE:
                    raise
                # Half the room changes nothing in a prompt that used less than half.
                refused = ways[0]
                while ways[0].prompt == refused.prompt:
                    share /= 2
                    if request.characters * share < _FEWEST_CHARACTERS:
                        raise
                    ways = await asyncio.to_thread(
                        _ways_to_ask, spec, request, models, share, extra
                    )
            else:
                if reply.stop == "refused":
                    raise DoggedlyError(ErrorKind.DECLINED, f"{model} refused.")
                return reply, model

    async def _pay(
        self,
        spec: RunSpec,
        request: ModelRequest[Any],
        ways: list[_Way],
        prices: Prices,
    ) -> tuple[_StoredReply, str]:
        async def call(option: int) -> tuple[str, Charge | None]:
            model, prompt, characters = ways[option]
            reply = await model.complete(prompt)
            usage = reply.charge.model_dump() if reply.charge else {}
            log.info("model call", model=model.name, stop=reply.stop, **usage)
            stored = _StoredReply(**dict(reply), characters=characters)
            return stored.model_dump_json(), reply.charge

        first, prompt, _ = ways[0]
        text = f"{prompt.system}\n\n{prompt.user}"
        options = [CallOption(way.model.name, way.model.worst_charge(way.prompt)) for way in ways]
        key = hashlib.sha256(text.encode()).hexdigest()
        paid_request = PaidRequest(
            spec.id, request.step, key, text, options, prices, request.for_report
        )
        providers = [way.model.provider for way in ways]
        stored_reply = await self._paid_calls.pay(
            paid_request, call, providers, first.endpoint.concurrency
        )
        return _StoredReply.model_validate_json(stored_reply.reply), stored_reply.payee


@cache
def _schema(shape: type[BaseModel], needless: tuple[str, ...]) -> dict[str, Any]:
    schema = shape.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        part["properties"] = {k: v for k, v in part["properties"].items() if k not in needless}
    return schema


def _ways_to_ask(
    spec: RunSpec, request: ModelRequest[Any], models: list[ServedModel], share: float, extra: str
) -> list[_Way]:
    """Lists prompts, the best first: each model at full size and half, the last smaller too."""
    shape: type[BaseModel] = request.shape
    schema = _schema(shape, request.needless)

    @cache
    def prompt(size: float) -> Prompt:
        variables = request.variables(int(request.characters * size))
        system, user = render_prompt(request.prompt or request.step, variables, spec.prompts)
        return Prompt(
            system=system,
            user=user + extra,
            reply_schema=schema,
            max_tokens=int(request.max_tokens * max(size, SHORTEST_REPLY_SHARE)),
            # A report's parts are asked for all at once.
            reusable=not request.for_report,
            effort=request.effort,
        )

    # A short report is held back for by the character, and reserved by the byte.
    last_resorts = (4, 8, 16) if request.for_report else (4,)
    ways = []
    for model in models:
        size = share
        while not model.fits(prompt(size)) and request.characters * size > _FEWEST_CHARACTERS:
            size *= 0.7
        sizes = [size / part for part in (1, 2, *(last_resorts if model is models[-1] else ()))]
        fitting = (each for each in sizes if model.fits(prompt(each)))
        ways += [_Way(model, prompt(each), int(request.characters * each)) for each in fitting]
    if not ways:
        raise DoggedlyError(
            ErrorKind.TOO_LARGE,
            f"The goal and instructions alone do not fit the window of {models[0].name}.",
            "Shorten the goal, or set LLM_CONTEXT_TOKENS to the model's real window.",
        )
    return ways
