"""python -m benchmarks.peers PEER_PYTHON [ROUNDS] [NAME…]

PEER_PYTHON has gpt-researcher installed. SHOW_REQUESTS=1 prints when each request was under way.
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.peers.contestants import Measures, run_doggedly, run_peer
from benchmarks.peers.services import Web

# As long as the peer's report, in these pages' words.
WORDS = 1270
# For a run without the peer.
USUAL_PAGES = {"peer": 18, "peer-deep": 49}
# Each of Doggedly's settings is held against the peer's of the same depth.
RIVALS = {"matched": "peer", "stopped": "peer", "default": "peer"}
RIVALS |= {"deep-matched": "peer-deep", "deep-default": "peer-deep"}


def main(python: str, rounds: str = "5", *names: str) -> None:
    found: defaultdict[str, list[Measures]] = defaultdict(list)
    with Web() as web:
        own = partial(run_doggedly, web, warm=True)

        def matched(rival: str, depth: str, folder: Path, warm: bool = True) -> Measures:
            """Reads as many pages as the peer just did, and keeps none of them for later rounds."""
            pages = found[rival][-1].pages if rival in found else USUAL_PAGES[rival]
            options = [f"--depth={depth}", f"--max-sources={pages}", f"--words={WORDS}"]
            options.append("--max-iterations=1")
            return run_doggedly(web, folder, options, warm=warm)

        contestants: dict[str, Callable[[Path], Measures]] = {
            "peer": partial(run_peer, python, web, report_type="research_report"),
            "matched": partial(matched, "peer", "standard"),
            "stopped": partial(matched, "peer", "standard", warm=False),
            "default": partial(own, options=()),
            "peer-deep": partial(run_peer, python, web, report_type="deep"),
            "deep-matched": partial(matched, "peer-deep", "deep"),
            "deep-default": partial(own, options=("--depth=deep",)),
        }
        for _ in range(int(rounds)):
            for name in names or contestants:
                with tempfile.TemporaryDirectory() as folder:
                    found[name].append(contestants[name](Path(folder)))
                print(_line(name, found[name][-1]), flush=True)
    medians = {
        name: Measures(*map(statistics.median, zip(*runs, strict=True)))
        for name, runs in found.items()
    }
    print(f"\nMedians of {rounds}")
    for name, median in medians.items():
        rival = medians.get(RIVALS.get(name, ""))
        print(_line(name, median), _against(median, rival) if rival else "")


def _line(name: str, of: Measures) -> str:
    return (
        f"{name:13}{of.seconds:5.1f} s, {of.over_waiting:.2f}× its waiting, first request at "
        f"{of.first_request:.2f} s, ${of.model_usd:.4f} in {of.model_calls:g} calls, "
        f"{of.pages:g} pages, {of.characters:g} characters"
    )


def _against(own: Measures, rival: Measures) -> str:
    does_less = own.pages < rival.pages or own.characters < rival.characters
    ratios = f"{own.seconds / rival.seconds:.2f}× time, {own.model_usd / rival.model_usd:.2f}× cost"
    return f"| {ratios}{' (NOT MATCHED: it read or wrote less)' * does_less}"


if __name__ == "__main__":
    main(*sys.argv[1:])
