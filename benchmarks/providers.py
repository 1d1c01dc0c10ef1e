"""The tests' stand-ins as a model, a search engine and a web that keep a bill for each run.

Every paid reply carries the number of its bill, which shows whether the ledger recorded it.
"""

import itertools
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from tests.standins.models import Call, Drop, Fault, Hang, ModelServer
from tests.standins.researcher import Researcher, searching, step_of
from tests.standins.server import Request, Response, json_response
from tests.standins.web import TAVILY_PATH, USD_PER_SEARCH, WebServer, tavily_error


class Errand(NamedTuple):
    """What a request is for. It is the same for each attempt, even if the prompt is not."""

    run_id: str
    step: str
    subject: str


class Fate(NamedTuple):
    """What becomes of a request. `length` is the share of its output limit that a model uses."""

    outcome: Literal["answer", "throttle", "fail", "drop"] = "answer"
    seconds: float = 0
    length: float = 0


class Bill(NamedTuple):
    errand: Errand
    number: int
    usd: float


Decide = Callable[[Errand], Fate]


def goal_for(run_id: str, **options: object) -> dict[str, object]:
    """`run_id` is `run` and a number. The question carries it into every paid request."""
    question = f"How much power does the tidal barrage {run_id} produce?"
    return {"question": question, "search": "tavily", **options}


def bill_numbers(text: str) -> set[int]:
    return {int(number) for number in re.findall(r"bill#(\d+)", text)}


class Providers:
    """`decide` is called from any thread. The model asks for `width` new pages in each round."""

    def __init__(self, decide: Decide, width: int) -> None:
        self._numbers = itertools.count(1)
        self._decide, self._width = decide, width
        self._researcher = Researcher()
        for step in ("plan", "reason", "reflect"):
            self._researcher.always(step, self._search_on)
        self._model = ModelServer(self._answer)
        self._web = _Web(decide, self._numbers)
        self._numbered: dict[int, tuple[Errand, int]] = {}

    @contextmanager
    def serving(self) -> Iterator[dict[str, str]]:
        """Yields the settings that point a worker at them."""
        with self._model, self._web:
            yield self._model.variables | self._web.variables

    @property
    def bills(self) -> list[Bill]:
        """In the order in which the requests came."""
        bills = [Bill(*self._numbered[id(call)], usd) for call, usd in self._model.billed]
        return sorted([*bills, *self._web.bills], key=lambda bill: bill.number)

    def _answer(self, call: Call) -> Hang:
        errand, number = _errand_of(call), next(self._numbers)
        self._numbered[id(call)] = errand, number
        fate = self._decide(errand)
        reply = self._researcher(call) | {"receipt": f"bill#{number} "}
        reply["receipt"] += "." * (int(3 * call.max_tokens * fate.length) - len(json.dumps(reply)))
        outcomes = {"throttle": Fault(429, retry_after=1), "fail": Fault(529), "drop": Drop(reply)}
        return Hang(fate.seconds, outcomes.get(fate.outcome, reply))

    def _search_on(self, call: Call) -> dict[str, object]:
        first, run_id = _last_topic(call) + 1, _run_in(call.system + call.user)
        return searching(
            *(f"{run_id} topic{n}" for n in range(first, first + self._width)),
            sub_questions=[{"text": "How much power?"}],
            options=[{"action": "search on", "gain": "high"}],
            progress="There is more to read.",
            verdict="research" if step_of(call) == "plan" else "continue",
        )


class _Web(WebServer):
    def __init__(self, decide: Decide, numbers: Iterator[int]) -> None:
        super().__init__({})
        self._decide, self._numbers = decide, numbers
        self.bills: list[Bill] = []

    def handle(self, request: Request) -> Response:
        if request.path == "/robots.txt":
            return super().handle(request)
        step = "search" if request.path == TAVILY_PATH else "fetch"
        subject = request.json()["query"] if step == "search" else request.path
        errand, number = Errand(_run_in(subject), step, subject), next(self._numbers)
        fate = self._decide(errand)
        if fate.outcome == "throttle":
            response = tavily_error(429, "Slow down.", {"Retry-After": "1"})
        elif fate.outcome == "fail":
            response = tavily_error(503, "Try again later.")
        elif step == "search":
            response = self._search(request, errand, number)
        else:
            response = _page(subject, number)
        self.stopping.wait(fate.seconds)
        if fate.outcome == "drop":
            raise ConnectionError
        return response

    def _search(self, request: Request, errand: Errand, number: int) -> Response:
        response = super().handle(request)
        assert response.status == 200
        self.bills.append(Bill(errand, number, USD_PER_SEARCH))
        url = f"{self.url}/{errand.run_id}/hall{number}"
        hit = {"url": url, "title": errand.subject, "content": f"Tidal power. bill#{number}"}
        return json_response(json.loads(response.body) | {"results": [hit]})


def _page(path: str, visit: int) -> Response:
    """It changes with each visit, as real pages do. Plain text needs the lightest parser."""
    hall = int(path.rpartition("hall")[2])
    text = (
        f"Hall {hall} of the tidal barrage can produce {100 + hall} megawatts of power.\n\n"
        f"The tidal barrage draws power from {200 + hall} turbines in hall {hall}.\n\n"
        f"You are visitor number {visit} to these pages, which volunteers keep up to date."
    )
    return Response(200, text.encode(), {"Content-Type": "text/plain; charset=utf-8"})


def _errand_of(call: Call) -> Errand:
    step, subject = step_of(call), ""
    if step == "analyze":
        subject = re.findall(r"Address: (.+)", call.user)[0]
    elif step in ("reason", "reflect"):
        subject = f"after topic{_last_topic(call)}"
    return Errand(_run_in(call.system + call.user), step, subject)


def _last_topic(call: Call) -> int:
    return max(map(int, re.findall(r"topic(\d+)", call.user)), default=0)


def _run_in(text: str) -> str:
    return str(re.findall(r"run\d+", text)[0])
