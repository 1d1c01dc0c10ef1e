"""The tests' stand-ins as a model, a search engine and a web that keep a bill for each run.

Every paid reply carries the number of its bill, which shows whether the ledger recorded it.
"""

import itertools
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from doggedly.llm.prompting import FOLDER as PROMPTS
from testkit.standins.models import Call, Drop, Fault, Hang, ModelServer
from testkit.standins.researcher import Researcher, searching, sensible, statements_in, step_of
from testkit.standins.server import Request, Response, json_response
from testkit.standins.web import TAVILY_PATH, USD_PER_SEARCH, WebServer, tavily_error

# These prompts lack the question, and may show only what was recalled from other runs.
_LABELS = {
    "check.md": "Step: {{ 'check' if repair else 'verify' }}",
    "consolidate.md": "Step: consolidate",
}


class Errand(NamedTuple):
    """What a request is for. It is the same for each attempt, even if the prompt is not.

    The subject of a check or a verification is its statements, one to a line.
    """

    run_id: str
    step: str
    subject: str

    def items(self) -> list["Errand"]:
        """What a run should pay for once each, however it groups them into requests."""
        return [self._replace(subject=line) for line in self.subject.split("\n")]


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
    """`run_id` is `run` and a number. The goal carries it into every paid request."""
    question = f"How much power does the tidal barrage {run_id} produce?"
    start, prompts = "{% block user %}\n", {}
    for name, label in _LABELS.items():
        shipped = (PROMPTS / name).read_text("utf-8")
        prompts[name] = shipped.replace(start, f"{start}{label} of {run_id}\n")
    return {"question": question, "search": "tavily", "prompts": prompts, **options}


def bill_numbers(text: str) -> set[int]:
    return {int(number) for number in re.findall(r"bill#(\d+)", text)}


class Providers:
    """`decide` is called from any thread. The model asks for `width` new pages in each round.

    With `full_reports` it plans two sub-questions and rewords its quotes, so that a report has
    sections to draft and claims to verify.
    """

    def __init__(self, decide: Decide, width: int, *, full_reports: bool = False) -> None:
        self._numbers = itertools.count(1)
        self._decide, self._width = decide, width
        self._researcher = Researcher()
        self._sub_questions = [{"text": "How much power?"}]
        for step in ("plan", "reason", "reflect"):
            self._researcher.always(step, self._search_on)
        if full_reports:
            self._sub_questions.append({"text": "How many turbines?"})
            self._researcher.always("analyze", _analysis)
            self._researcher.always("synthesize", _summary)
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
        errand, number = errand_of(call), next(self._numbers)
        self._numbered[id(call)] = errand, number
        fate = self._decide(errand)
        reply = self._researcher(call) | {"receipt": f"bill#{number} "}
        reply["receipt"] += "." * (int(3 * call.text_tokens * fate.length) - len(json.dumps(reply)))
        outcomes = {"throttle": Fault(429, retry_after=1), "fail": Fault(529), "drop": Drop(reply)}
        return Hang(fate.seconds, outcomes.get(fate.outcome, reply))

    def _search_on(self, call: Call) -> dict[str, object]:
        first, run_id = _last_topic(call) + 1, _run_in(call.system + call.user)
        return searching(
            *(f"{run_id} topic{n}" for n in range(first, first + self._width)),
            sub_questions=self._sub_questions,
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


def _analysis(call: Call) -> dict[str, object]:
    analysis = sensible(call)
    for fact in analysis["facts"]:
        fact["on"] = 2 if "turbines" in fact["claim"] else 1
        fact["claim"] = _ending_in(fact["claim"], "as built")
    return analysis


def _summary(call: Call) -> dict[str, object]:
    """No two sentences of a report are alike, so a statement checked again is a repeat."""
    writing = sensible(call)
    writing["answer"]["text"] = _ending_in(writing["answer"]["text"], "in answer")
    for sentence in writing["sections"][0]["sentences"]:
        sentence["text"] = _ending_in(sentence["text"], "in short")
    return writing


def _ending_in(sentence: str, words: str) -> str:
    return f"{sentence.removesuffix('.')}, {words}."


def errand_of(call: Call) -> Errand:
    step, subject = step_of(call), ""
    if step == "analyze":
        subject = re.findall(r"Address: (.+)", call.user)[0]
    elif step in ("reason", "reflect"):
        subject = f"after topic{_last_topic(call)}"
    elif step == "section":
        subject = re.findall(r"section is on: (.+)", call.user)[0]
    elif step == "check":
        step = re.findall(r"Step: (\w+)", call.user)[0]
        subject = "\n".join(sorted(statements_in(call).values()))
    return Errand(_run_in(call.system + call.user), step, subject)


def _last_topic(call: Call) -> int:
    return max(map(int, re.findall(r"topic(\d+)", call.user)), default=0)


def _run_in(text: str) -> str:
    return str(re.findall(r"run\d+", text)[0])
