"""Stand-ins for many runs at once. They keep a bill for each run, and no request.

A run's question has a tag. Its queries and every sentence of its pages carry that tag too, so that
no two runs share a text, and each request can be put on its run's bill.
"""

import random
import re
import threading
import time
from collections import Counter, defaultdict, deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from benchmarks.peers.own_replies import OwnReplies
from benchmarks.peers.services import PAGES, WEB_SECONDS, Claude
from testkit.standins.models import Call
from testkit.standins.researcher import sensible, step_of
from testkit.standins.server import LoopbackServer, Request, Response, json_response
from testkit.standins.web import TAVILY_KEY

SEARCH_USD = 0.008
# A worker sends only a few requests at once to one host.
_HOSTS = [f"127.0.0.{number}" for number in range(1, 33)]
_PAGE_BYTES = range(30_000, 150_000)
_TAG = re.compile(r"Zq[a-j]+")
_SENTENCE_END = re.compile(r"(?<=[\w>)”])\.(?=\s+[A-Z<]|</p>)")


def tag_for(number: int) -> str:
    return "Zq" + "".join(chr(ord("a") + int(digit)) for digit in f"{number:04}")


def _tag_in(text: str) -> str:
    found = _TAG.search(text)
    return found[0] if found else ""


class Bill:
    """`by_run` adds up `usd`, `calls`, `read`, `written`, `searches` and `repeats` for each tag."""

    def __init__(self) -> None:
        self.by_run: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._seen: set[int] = set()
        self._lock = threading.Lock()

    @property
    def usd(self) -> float:
        with self._lock:
            return sum(bill["usd"] for bill in self.by_run.values())

    def add(self, request: str, **amounts: float) -> None:
        with self._lock:
            repeats = int(hash(request) in self._seen)
            self.by_run[_tag_in(request)].update({**amounts, "repeats": repeats})
            self._seen.add(hash(request))

    def append(self, line: tuple[Call, float]) -> None:
        self.add(line[0].user + line[0].system, usd=line[1], calls=1)


class Model(Claude):
    """`pace` multiplies its delays."""

    def __init__(self, bill: Bill) -> None:
        super().__init__(self._reply)
        self.requests = self.calls = deque(maxlen=0)
        self.billed = bill
        self.pace = 1.0
        self.in_flight: set[int] = set()
        self._replies: defaultdict[str, OwnReplies] = defaultdict(OwnReplies)

    def delay(self, start: float, seconds: float, what: str) -> None:
        self.in_flight.add(threading.get_ident())
        self.stopping.wait(max(start + seconds * self.pace - time.monotonic(), 0))
        self.in_flight.remove(threading.get_ident())

    def _reply(self, call: Call) -> object:
        if step_of(call) == "consolidate":
            return sensible(call)
        tag = _tag_in(call.user)
        reply = self._replies[tag](call)
        for search in reply.get("searches", ()):
            search["query"] += f" {tag}"
        return reply

    def _bill(self, call, content, prefix, rest, cacheable):
        outcome = super()._bill(call, content, prefix, rest, cacheable)
        with self._lock:
            self.billed.by_run[_tag_in(call.user)].update(
                read=prefix + rest, written=outcome.output
            )
        return outcome


class Web(LoopbackServer):
    """Tavily's protocol. Each search finds new copies of pages of the Python documentation."""

    def __init__(self, bill: Bill, largest: int = _PAGE_BYTES.stop) -> None:
        super().__init__()
        self.requests = deque(maxlen=0)
        self._bill = bill
        files = sorted((PAGES / "library").glob("*.html"))
        fitting = (f for f in files if _PAGE_BYTES.start <= f.stat().st_size < largest)
        texts = {file.stem: file.read_text() for file in fitting}
        self.pages = {name: text for name, text in texts.items() if "toctree-wrapper" not in text}

    def __enter__(self) -> Self:
        self._sites = [_Site(host, self.pages) for host in _HOSTS]
        return super().__enter__()

    def __exit__(self, *exc_info: object) -> None:
        for site in self._sites:
            threading.Thread(target=site.shutdown, daemon=True).start()
        super().__exit__(*exc_info)

    @property
    def variables(self) -> dict[str, str]:
        addresses = {"TAVILY_BASE_URL": self.url, "DOGGEDLY_ALLOW_HOSTS": ",".join(_HOSTS)}
        return {"TAVILY_API_KEY": TAVILY_KEY, **addresses}

    def handle(self, request: Request) -> Response:
        asked = request.json()
        query, chance = asked["query"], random.Random(asked["query"])
        self._bill.add(query, usd=SEARCH_USD, searches=1)
        hits = [
            {
                "url": f"{chance.choice(self._sites).url}/{_tag_in(query)}/{name}",
                "title": f"{name}: {query}",
                "content": f"What {name} has to do with {query}. " * 4,
            }
            for name in chance.sample(list(self.pages), asked["max_results"])
        ]
        time.sleep(WEB_SECONDS)
        return json_response({"results": hits})


class _Site(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, host: str, pages: dict[str, str]) -> None:
        super().__init__((host, 0), _PageHandler)
        self.pages, self.url = pages, f"http://{host}:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _PageHandler(BaseHTTPRequestHandler):
    server: _Site

    def do_GET(self) -> None:
        time.sleep(WEB_SECONDS)
        page = self.server.pages.get(self.path.rpartition("/")[2], "")
        body = _SENTENCE_END.sub(f" in {_tag_in(self.path)}.", page).encode()
        with suppress(ConnectionError):
            self.send_response(200 if page else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
