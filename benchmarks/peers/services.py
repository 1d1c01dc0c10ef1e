"""The stand-in web and model, with the latency rule that holds for both agents."""

import json
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import lxml.html

from doggedly.evals.suites import CorpusPage
from doggedly.evals.web import Index
from testkit.standins import models
from testkit.standins.server import LoopbackServer, Request, Response, json_response
from testkit.standins.web import TAVILY_KEY, html_response

PAGES = Path("/usr/share/doc/python3.11/html")
WEB_SECONDS = 0.3
FIRST_TOKEN_SECONDS, TOKENS_A_SECOND = 0.5, 100
CHARACTERS_A_TOKEN = 4


class Wait(NamedTuple):
    start: float
    end: float
    what: str


def waited(waits: list[Wait]) -> float:
    """The time during which at least one request was under way."""
    total, until = 0.0, 0.0
    for start, end, _ in sorted(waits):
        total, until = total + max(end - max(start, until), 0), max(until, end)
    return total


def model_seconds(text: str) -> float:
    return FIRST_TOKEN_SECONDS + len(text) / CHARACTERS_A_TOKEN / TOKENS_A_SECOND


class Delayed(LoopbackServer):
    """The stand-in's own work counts toward the delay."""

    waits: list[Wait]

    def delay(self, start: float, seconds: float, what: str) -> None:
        self.stopping.wait(max(start + seconds - time.monotonic(), 0))
        self.waits.append(Wait(start, time.monotonic(), what))


class Web(Delayed):
    """The Python documentation, with a BM25 search in Tavily's protocol."""

    def __init__(self) -> None:
        super().__init__()
        self.waits = []
        self._index = Index()
        self._hits = cache(self._search)
        for file in sorted(PAGES.rglob("*.html")):
            page = lxml.html.parse(file).getroot()
            text = " ".join(each.text_content() for each in page.xpath("//*[@role='main']//p"))
            path = f"/{file.relative_to(PAGES)}"
            self._index.put(CorpusPage(id=path, title=page.findtext(".//title") or "", text=text))

    @property
    def variables(self) -> dict[str, str]:
        address = {"TAVILY_BASE_URL": self.url, "DOGGEDLY_ALLOW_HOSTS": "127.0.0.1"}
        return {"TAVILY_API_KEY": TAVILY_KEY, **address}

    def handle(self, request: Request) -> Response:
        start, response, what = time.monotonic(), Response(404), request.path
        if request.path == "/search":
            asked = request.json()
            response = json_response({"results": self._hits(asked["query"], asked["max_results"])})
            what = f"search {asked['query']}"
        elif request.path in self._index.pages:
            response, what = html_response((PAGES / what[1:]).read_text()), f"page {what}"
        self.delay(start, WEB_SECONDS, what)
        return response

    def _search(self, query: str, limit: int) -> list[dict[str, object]]:
        found = ((self._index.pages[id], score) for id, score in self._index.rank(query)[:limit])
        return [
            {
                "url": self.url + page.id,
                "title": page.title,
                "content": self._index.snippet(page, query),
                "score": score,
            }
            for page, score in found
        ]


class Claude(models.ModelServer, Delayed):
    """For Doggedly. It bills at list prices, schemas included."""

    def __init__(self, answer: Callable[[models.Call], object]) -> None:
        super().__init__(answer)
        models.BYTES_PER_TOKEN = CHARACTERS_A_TOKEN  # as the peer is billed
        self.waits = []
        self._first_seen: dict[tuple[str, str, str], float] = {}
        self._billing = threading.Lock()

    def _bill(self, call, content, prefix, rest, cacheable):
        start, key = time.monotonic(), (call.model, call.system, call.step)
        with self._billing:
            # A prefix can be read from the cache only once its first reply has begun.
            if start < self._first_seen.setdefault(key, start) + FIRST_TOKEN_SECONDS:
                self._prefixes.discard(key)
            outcome = super()._bill(call, content, prefix, rest, cacheable)
        sizes = f"{prefix + rest} in, {outcome.output} out"
        self.delay(start, model_seconds(outcome.text), f"model {call.step} {sizes}")
        return outcome


class Chat(Delayed):
    """For the peer, in OpenAI's protocol. It bills every token at the strong model's price."""

    def __init__(self, answer: Callable[[str], str]) -> None:
        super().__init__()
        self.waits = []
        self._answer = answer
        self._costs: list[float] = []

    @property
    def billed_usd(self) -> float:
        return sum(self._costs)

    def handle(self, request: Request) -> Response:
        start, asked = time.monotonic(), request.json()
        prompt = "\n".join(message["content"] for message in asked["messages"])
        text = self._answer(prompt)
        read, written = (len(each) // CHARACTERS_A_TOKEN for each in (prompt, text))
        rates = models.CLAUDE_RATES["claude-sonnet-5-6"]
        self._costs.append((read * rates[0] + written * rates[1]) / 1e6)
        self.delay(start, model_seconds(text), f"model {read} in, {written} out")
        usage = {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        }
        part = "delta" if asked.get("stream") else "message"
        choice = {"index": 0, part: {"role": "assistant", "content": text}, "finish_reason": "stop"}
        reply = {"id": "stand-in", "model": asked["model"], "choices": [choice], "usage": usage}
        if not asked.get("stream"):
            return json_response(reply)
        events = f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n"
        return Response(200, events.encode(), {"Content-Type": "text/event-stream"})
