"""Asks a model for one structured reply, sized to its window and to the budget that is left."""

import asyncio
import hashlib
from collections.abc import Callable, Iterator, Mapping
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
from doggedly.llm.replies import ended_in_thought, parse_reply
from doggedly.llm.served import ServedModel
from doggedly.llm.thinking import ReplyLimit, limits_after, reply_limits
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
# Sets a call's key apart from that of the same prompt, whose stored reply ended while thinking.
_AFTER_THINKING = "\0after thinking"

log = structlog.get_logger()


@dataclass(frozen=True)
class ModelRequest(Generic[Shape]):
    """What a step asks of a model.

    `variables(characters)` fills the step's prompt file with about that much evidence. `prompt`
    names that file, where it is not named after the step. The model is not asked for the `needless`
    fields, at any depth of the shape. `max_tokens` is the room for the reply's own text, to which
    the client adds room for thinking by `effort`.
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
    """`characters` is the room that its prompt had for evidence, which can be less than asked.

    Of a reply that was `cut_off`, the value holds only the items that were whole.
    """

    value: Shape
    model: str
    characters: int
    cut_off: bool = False


class _StoredReply(Reply):
    """Replies that an earlier release stored lack both fields."""

    characters: int | None = None
    limit: ReplyLimit | None = None

    @property
    def used_up_by_thinking(self) -> ReplyLimit | None:
        tokens = self.limit.max_tokens if self.limit and self.stop == "cut_off" else None
        return self.limit if ended_in_thought(self.text, cut_off_at=tokens) else None


class _Attempt(NamedTuple):
    """What earlier replies and refusals have changed about a request.

    `extra` ends the prompt. `used_up` is the limit of a reply that was cut off while thinking.
    """

    extra: str = ""
    used_up: ReplyLimit | None = None
    evidence_share: float = 1
    thinking_share: float = 1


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
        """Asks for one reply. It asks once more if that is unreadable, or ends while thinking."""
        wanted = [spec.strong_model, spec.fast_model] if request.strong else [spec.fast_model]
        names = [name for name in dict.fromkeys(wanted) if name]
        run = await self._database.query(load_run_settings, self._settings, spec.id)
        with run.calling(*(split_name(name)[0] for name in names)):
            prices = run.prices
            models = [
                await self._model(find_endpoint(run.settings, name, prices)) for name in names
            ]
            return await self._answer(spec, request, models, prices)

    async def close(self) -> None:
        for model in self._open.values():
            await model.close()

    async def _answer(
        self, spec: RunSpec, request: ModelRequest[Shape], models: list[ServedModel], prices: Prices
    ) -> Answer[Shape]:
        attempt = _Attempt()
        while True:
            reply, model = await self._reply(spec, request, models, prices, attempt)
            try:
                value = parse_reply(reply.text, request.shape)
            except DoggedlyError:
                if used_up := reply.used_up_by_thinking:
                    if attempt.used_up:
                        raise _no_room_to_think(model, used_up) from None
                    attempt = attempt._replace(used_up=used_up)
                elif attempt.extra:
                    raise
                else:
                    attempt = attempt._replace(extra=_ASK_AGAIN)
            else:
                characters = reply.characters or request.characters
                return Answer(value, model, characters, cut_off=reply.stop == "cut_off")

    async def _reply(
        self,
        spec: RunSpec,
        request: ModelRequest[Any],
        models: list[ServedModel],
        prices: Prices,
        attempt: _Attempt,
    ) -> tuple[_StoredReply, str]:
        smaller = _smaller_attempts(attempt, request.characters)
        ways = await asyncio.to_thread(_ways_to_ask, spec, request, models, attempt)
        while True:
            try:
                reply, model = await self._pay(spec, request, ways, prices, attempt)
            except DoggedlyError as error:
                if error.kind is not ErrorKind.TOO_LARGE:
                    raise
                # Half the room changes nothing in a prompt that used less than half.
                refused = ways[0]
                while ways[0].prompt == refused.prompt:
                    if (less := next(smaller, None)) is None:
                        raise
                    ways = await asyncio.to_thread(_ways_to_ask, spec, request, models, less)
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
        attempt: _Attempt,
    ) -> tuple[_StoredReply, str]:
        async def call(option: int) -> tuple[str, Charge | None]:
            model, prompt, characters = ways[option]
            reply = await model.complete(prompt)
            usage = reply.charge.model_dump() if reply.charge else {}
            log.info("model call", model=model.name, stop=reply.stop, **usage)
            # Where effort changes nothing, there is no lower one to try.
            limit = ReplyLimit(prompt.effort if model.heeds_effort else "low", prompt.max_tokens)
            stored = _StoredReply(**dict(reply), characters=characters, limit=limit)
            return stored.model_dump_json(), reply.charge

        first, prompt, _ = ways[0]
        text = f"{prompt.system}\n\n{prompt.user}"
        options = [CallOption(way.model.name, way.model.worst_charge(way.prompt)) for way in ways]
        # Limits stay out of the key, as they depend on the money that is left.
        keyed = text + (_AFTER_THINKING if attempt.used_up else "")
        key = hashlib.sha256(keyed.encode()).hexdigest()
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
        for name in needless:
            part.get("properties", {}).pop(name, None)
    return schema


def _smaller_attempts(attempt: _Attempt, characters: int) -> Iterator[_Attempt]:
    """What to try when a provider finds a request too large, which its limit alone can make it."""
    share = 1.0
    while characters * (share := share / 2) >= _FEWEST_CHARACTERS:
        attempt = attempt._replace(evidence_share=share, thinking_share=share)
        yield attempt
    yield attempt._replace(thinking_share=0)


def _ways_to_ask(
    spec: RunSpec, request: ModelRequest[Any], models: list[ServedModel], attempt: _Attempt
) -> list[_Way]:
    """Lists prompts, the best first.

    Each model gives up room to think, then effort, then half the evidence. The last goes smaller.
    """
    shape: type[BaseModel] = request.shape
    schema = _schema(shape, request.needless)

    @cache
    def prompt(size: float) -> Prompt:
        """The prompt with room for its reply's text alone."""
        variables = request.variables(int(request.characters * size))
        system, user = render_prompt(request.prompt or request.step, variables, spec.prompts)
        return Prompt(
            system=system,
            user=user + attempt.extra,
            reply_schema=schema,
            max_tokens=int(request.max_tokens * max(size, SHORTEST_REPLY_SHARE)),
            # A report's parts are asked for all at once.
            reusable=not request.for_report,
        )

    def ways_at(model: ServedModel, size: float) -> list[_Way]:
        plain, characters = prompt(size), int(request.characters * size)
        return [
            _Way(model, plain.model_copy(update=limit._asdict()), characters)
            for limit in _limits(model, plain, request.effort, attempt)
        ]

    # A short report is held back for by the character, and reserved by the byte.
    last_resorts = (4, 8, 16) if request.for_report else (4,)
    ways = []
    for model in models:
        size = attempt.evidence_share
        while request.characters * size > _FEWEST_CHARACTERS and not model.fits(
            _with_needed_room(model, prompt(size), attempt)
        ):
            size *= 0.7
        ways += ways_at(model, size)
        for part in (2, *(last_resorts if model is models[-1] else ())):
            ways += ways_at(model, size / part)[-1:]
    if ways:
        return ways
    if attempt.used_up:
        raise _no_room_to_think(models[0].name, attempt.used_up)
    raise DoggedlyError(
        ErrorKind.TOO_LARGE,
        f"The goal and instructions alone do not fit the window of {models[0].name}.",
        "Shorten the goal, or set LLM_CONTEXT_TOKENS to the model's real window.",
    )


def _with_needed_room(model: ServedModel, prompt: Prompt, attempt: _Attempt) -> Prompt:
    """Evidence gives way to thinking in a small window only once the model has shown the need."""
    needed = min(prompt.max_tokens, model.endpoint.usual_output_tokens)
    if attempt.used_up:
        needed = max(needed, 2 * attempt.used_up.max_tokens)
    return prompt.model_copy(update={"max_tokens": needed})


def _limits(
    model: ServedModel, prompt: Prompt, effort: Effort, attempt: _Attempt
) -> list[ReplyLimit]:
    """Lists the efforts and limits with which a prompt fits the model's window, the best first."""
    endpoint, room = model.endpoint, model.output_room(prompt)
    text_tokens = min(prompt.max_tokens, endpoint.usual_output_tokens)
    if text_tokens > room:
        return []
    if attempt.used_up:
        return limits_after(attempt.used_up, text_tokens, room, attempt.thinking_share)
    ceiling = min(room, endpoint.usual_output_tokens) if endpoint.may_think else text_tokens
    return reply_limits(effort, text_tokens, ceiling, attempt.thinking_share)


def _no_room_to_think(model: str, used_up: ReplyLimit) -> DoggedlyError:
    return DoggedlyError(
        ErrorKind.UNREADABLE,
        f"{model} spent its {used_up.max_tokens:,} tokens on thinking, and gave no answer.",
        "Raise LLM_MAX_TOKENS or LLM_CONTEXT_TOKENS if either is low, or use a model that "
        "thinks less.",
    )
