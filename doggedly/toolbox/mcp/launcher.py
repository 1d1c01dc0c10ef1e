"""Runs a server, and ends its whole process group when it or the worker has ended.

The SDK stops a server in good order, but not what that has started, and not if the worker is
killed. This is run as a script, by the leader of a new group, and imports nothing of Doggedly's.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress

_POLL_SECONDS = 0.5


def main(worker: int, command: list[str]) -> None:
    if os.getpgrp() != os.getpid():
        sys.exit("The launcher must lead a process group of its own.")
    signal.signal(signal.SIGTERM, lambda *_: None)  # the server gets it too
    try:
        server = subprocess.Popen(command)
        while server.returncode is None and os.getppid() == worker:
            with suppress(subprocess.TimeoutExpired):
                server.wait(_POLL_SECONDS)
    except OSError as error:
        print(f"Its command cannot be run: {error.strerror}", file=sys.stderr, flush=True)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
