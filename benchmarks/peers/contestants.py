"""One timed run of either agent, from its command to its report."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.peers.own_replies import OwnReplies
from benchmarks.peers.peer_replies import PeerReplies
from benchmarks.peers.services import Chat, Claude, Wait, Web, waited
from benchmarks.peers.subject import QUESTION
from doggedly.core.report import Report

_HERE = Path(__file__).parent
_LOOPBACK_ONLY = os.pathsep.join(map(str, [_HERE.parents[1] / "testkit/offline", _HERE.parents[1]]))
_PEER_OFFLINE = {
    "OPENAI_API_KEY": "stand-in",
    "ALLOW_PRIVATE_URLS": "true",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "DO_NOT_TRACK": "true",
    "HF_HUB_OFFLINE": "1",
    "AUTO_DOWNLOAD_NLTK": "false",
}


class Measures(NamedTuple):
    seconds: float
    first_request: float
    over_waiting: float
    model_usd: float
    model_calls: int
    pages: int
    characters: int


class Timed(NamedTuple):
    start: float
    seconds: float
    output: str
    waits: list[Wait]

    def measures(self, usd: float, characters: int) -> Measures:
        whats = [wait.what for wait in self.waits]
        if os.environ.get("SHOW_REQUESTS"):
            for start, end, what in sorted(self.waits):
                print(f"{start - self.start:6.2f} {end - self.start:6.2f}  {what}")
        return Measures(
            self.seconds,
            min(self.waits).start - self.start,
            self.seconds / waited(self.waits),
            usd,
            sum(what.startswith("model") for what in whats),
            len({what for what in whats if what.startswith("page")}),
            characters,
        )


def run_peer(python: str, web: Web, folder: Path, report_type: str) -> Measures:
    with Chat(PeerReplies()) as model:
        addresses = dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), model.url)
        command = [python, "-P", str(_HERE / "peer_program.py"), report_type, QUESTION]
        timed = _timed(command, _PEER_OFFLINE | addresses | web.variables, folder, web, model)
    return timed.measures(model.billed_usd, len(timed.output.strip()))


def run_doggedly(web: Web, folder: Path, options: Sequence[str], *, warm: bool) -> Measures:
    """In a new home, so that nothing is left from an earlier run but the running stack."""
    doggedly = str(Path(sys.executable).with_name("doggedly"))
    with Claude(OwnReplies()) as model:
        variables = model.variables | web.variables | {"DOGGEDLY_HOME": str(folder)}
        variables |= {"DOGGEDLY_EMBEDDINGS": "off"}
        try:
            (folder / "note.txt").write_text("The stack starts for this note.")
            first = [
                doggedly,
                "research",
                "Why?",
                "--source=note.txt",
                "--model=none",
                "--no-memory",
            ]
            _timed([*first, "--json"], variables, folder, web, model, exits=(0, 3))
            if warm:
                time.sleep(_SETTLING_SECONDS)
            else:
                _timed([doggedly, "down"], variables, folder, web, model)
            command = [doggedly, "research", QUESTION, "--search=tavily", "--no-memory", *options]
            timed = _timed([*command, "--format=json"], variables, folder, web, model)
        finally:
            _timed([doggedly, "down"], variables, folder, web, model)
    report = Report.model_validate(json.loads(timed.output))
    assert report.model and report.checks.by_model == report.checks.sentences, report.gaps
    texts = [line.text for section in report.sections for line in section.statements]
    texts += [report.answer or "", *(section.heading for section in report.sections)]
    return timed.measures(model.billed_usd, len(" ".join(texts)))


_SETTLING_SECONDS = 4


def _timed(
    command: Sequence[str],
    variables: Mapping[str, str],
    folder: Path,
    web: Web,
    model: Claude | Chat,
    exits: Sequence[int] = (0,),
) -> Timed:
    kept = ("PATH", "HOME", "DOGGEDLY_CACHE_DIR")
    own = {name: os.environ[name] for name in kept if name in os.environ}
    environment = {**own, **variables, "PYTHONPATH": _LOOPBACK_ONLY}
    web.waits.clear()
    start = time.monotonic()
    ended = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    seconds = time.monotonic() - start
    assert ended.returncode in exits, ended.stderr[-3000:]
    return Timed(start, seconds, ended.stdout, [*web.waits, *model.waits])
