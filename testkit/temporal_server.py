"""A Temporal server of a test's own, on a database file that may hold runs already."""

import subprocess
import time
from contextlib import contextmanager

from doggedly.local.server import announces_ready, free_port, server_command, server_environment


@contextmanager
def temporal_server(binary, database, *options):
    """Yields its address."""
    log, port = database.with_suffix(".log"), free_port()
    command = [*server_command(binary, database, port, free_port(avoid=[port])), *options]
    with log.open("wb") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, env=server_environment())
    try:
        deadline = time.monotonic() + 60
        while not announces_ready(log.read_text(), port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The Temporal server did not start:\n{log.read_text()}")
            time.sleep(0.05)
        yield f"127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()
