"""python -m benchmarks.startup [PEER_ENVIRONMENT OWN_ENVIRONMENT]

Times --help and the way to a run's first request. Given two virtual environments, it compares
their sizes instead. The embedding model is used if DOGGEDLY_CACHE_DIR already holds it.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from benchmarks.peers.services import Web
from benchmarks.peers.subject import QUESTION
from testkit.standins.models import Call, ModelServer

ROUNDS = 5
_ROOT = Path(__file__).parents[1]
_DOGGEDLY = str(Path(sys.executable).with_name("doggedly"))
_SETTLING_SECONDS, _RESTING_SECONDS = 6, 0.3
_MEMORIES = {"empty memory": ("--collection=unused",), "with memories": ()}


class Decliner(ModelServer):
    """Declines to plan, so that a run ends with its first request and leaves memory as it was."""

    def __init__(self) -> None:
        super().__init__(self._decline)
        self.asked_at: list[float] = []

    def _decline(self, _: Call) -> object:
        self.asked_at.append(time.monotonic())
        nothing = {"sub_questions": [], "searches": [], "things": [], "attributes": []}
        return {"verdict": "refuse", "table_title": "", **nothing}


class Home:
    def __init__(self, folder: str, web: Web, model: Decliner) -> None:
        kept = ("PATH", "HOME", "DOGGEDLY_CACHE_DIR")
        self._environment = {name: os.environ[name] for name in kept if name in os.environ}
        self._environment |= model.variables | web.variables
        self._environment |= {
            "DOGGEDLY_HOME": folder,
            "HF_ENDPOINT": web.url,  # which has no model
            "PYTHONPATH": os.pathsep.join([str(_ROOT / "testkit/offline"), str(_ROOT)]),
        }
        self._folder, self._model = folder, model

    def run(self, *arguments: str) -> float:
        start = time.monotonic()
        ended = subprocess.run(
            [_DOGGEDLY, *arguments], env=self._environment, cwd=self._folder, capture_output=True
        )
        assert ended.returncode in (0, 3), ended.stderr.decode()
        return time.monotonic() - start

    def research(self, *options: str, stopped: bool = False) -> float:
        """The seconds before the run's request."""
        if stopped:
            self.run("down")
        else:
            time.sleep(_RESTING_SECONDS)
        start = time.monotonic()
        self.run("research", QUESTION, *options)
        return self._model.asked_at.pop() - start


def time_commands() -> None:
    with Web() as web, Decliner() as model, tempfile.TemporaryDirectory() as folder:
        home = Home(folder, web, model)
        for command in (("--help",), ("research", "--help")):
            _show(" ".join(command), [home.run(*command) for _ in range(ROUNDS)])
        try:
            home.run("research", "What is an asyncio event loop?", "--model=none", "--depth=quick")
            time.sleep(_SETTLING_SECONDS)
            for stack, (memory, options) in product(("warm", "stopped"), _MEMORIES.items()):
                runs = [home.research(*options, stopped=stack == "stopped") for _ in range(ROUNDS)]
                _show(f"{stack}, {memory}", runs)
        finally:
            home.run("down")


def _show(name: str, times: Sequence[float]) -> None:
    each = " ".join(f"{seconds:.2f}" for seconds in times)
    print(f"{name:28}{statistics.median(times):5.2f} s  ({each})", flush=True)


def compare_sizes(peer: str, own: str) -> None:
    for counted, skipped in (("with bytecode", ""), ("without", ".pyc")):
        theirs, ours = (_mebibytes(Path(each), skipped) for each in (peer, own))
        print(f"{counted:14}{ours:5.0f} MiB against {theirs:.0f} MiB: {ours / theirs:.2f}×")


def _mebibytes(environment: Path, skipped_suffix: str) -> float:
    [packages] = environment.glob("lib/python*/site-packages")
    files = (path for path in packages.rglob("*") if path.is_file())
    kept = (file for file in files if not skipped_suffix or file.suffix != skipped_suffix)
    return sum(file.stat().st_size for file in kept) / 2**20


if __name__ == "__main__":
    compare_sizes(*sys.argv[1:]) if sys.argv[1:] else time_commands()
