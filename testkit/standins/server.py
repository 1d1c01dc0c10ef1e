"""The loopback HTTP server that every stand-in for an outside service builds on."""

import json
import socket
import sys
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Request:
    """`path` includes the query string. Names in `headers` match in any case."""

    method: str
    path: str
    headers: Message
    body: bytes

    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True)
class Response:
    """A body that is an iterator is sent piece by piece, chunked unless a length is given."""

    status: int = 200
    body: bytes | Iterable[bytes] = b""
    headers: Mapping[str, str] = field(default_factory=dict)


def json_response(value, status=200, headers=None):
    return Response(
        status, json.dumps(value).encode(), {"Content-Type": "application/json", **(headers or {})}
    )


class LoopbackServer:
    """Serves `handle` while in a `with` block, on `wished_port` if that is free or else on any.

    A handler hangs with `self.stopping.wait(seconds)`, and drops the connection by raising
    `ConnectionError`. Any other exception in a handler fails the test when the block ends.
    """

    wished_port = 0

    def __init__(self):
        self.requests = []
        self.stopping = threading.Event()

    def handle(self, request):
        raise NotImplementedError

    def __enter__(self):
        try:
            self._listener = _Listener(self, self.wished_port)
        except OSError:
            self._listener = _Listener(self, 0)
        self.url = f"http://127.0.0.1:{self._listener.server_port}"
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.stopping.set()
        self._listener.shutdown()
        self._listener.server_close()
        for connection in list(self._listener.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if self._listener.failures:
            raise self._listener.failures[0]


class _Listener(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, standin, port):
        self.standin = standin
        self.connections = set()
        self.failures = []
        super().__init__(("127.0.0.1", port), _Handler)

    def process_request(self, request, client_address):
        self.connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request):
        self.connections.discard(request)
        super().close_request(request)

    def handle_error(self, request, client_address):
        if not isinstance(error := sys.exception(), ConnectionError):
            self.failures.append(error)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionError
        request = Request(self.command, self.path, self.headers, body)
        self.server.standin.requests.append(request)
        self._send(self.server.standin.handle(request))

    do_GET = do_HEAD = do_POST = _serve

    def _send(self, response):
        whole = isinstance(response.body, bytes)
        has_length = "content-length" in map(str.lower, response.headers)
        chunked = not whole and not has_length
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        if chunked:
            self.send_header("Transfer-Encoding", "chunked")
        elif not has_length:
            self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        if self.command == "HEAD":
            return
        for piece in filter(None, [response.body] if whole else response.body):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece) if chunked else piece)
        if chunked:
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, format, *args):
        pass


# Nothing listens on the discard port, so a service without a stand-in fails at once.
DEAD_URL = "http://127.0.0.1:9"
