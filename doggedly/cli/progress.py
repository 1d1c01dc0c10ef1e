"""A run's progress on stderr: a live display on a terminal, plain lines anywhere else."""

import sys
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from doggedly.cli.streams import say
from doggedly.cli.views import awaits_approval, next_step, tally
from doggedly.core.status import Status
from doggedly.reports.printable import one_line
from doggedly.reports.wording import counted


class Progress:
    """Leaving a `with` block clears the live display. The next update brings it back."""

    def __init__(self) -> None:
        self._display = LiveLine()
        self._introduced = False
        self._abandoned = False
        self._notices: set[str] = set()
        self._last_line = ""
        self._last_pause = ""
        self._tenths_indexed = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._abandoned = error is not None
        self._display.clear()

    def indexing(self, done: int, total: int) -> None:
        """Called from the indexing thread, while the main one waits for the run to start."""
        if self._abandoned:  # the thread outlives Ctrl-C, and must not hide the cursor again
            return
        line = f"{done:,} of {counted(total, 'file')}"
        tenths = 10 * done // max(total, 1)
        if not self._display.can_redraw:
            if tenths != self._tenths_indexed:
                say(f"indexing: {line}")
        elif done < total:
            self._display.show("indexing", line)
        else:
            self._display.clear()
        self._tenths_indexed = tenths

    def introduce(self, run: Status) -> None:
        if not self._introduced:
            self._introduced = True
            self._say(f"Run {run.id}" + (f"\nTemporal UI: {run.ui_url}" if run.ui_url else ""))
        for notice in run.notices:
            if notice not in self._notices:
                self._notices.add(notice)
                self._say(f"Note: {one_line(notice)}")

    def update(self, run: Status) -> None:
        self.introduce(run)
        pause = _explain_pause(run)
        if pause and pause != self._last_pause:
            self._say(pause)
        self._last_pause = pause
        line = one_line(f"{run.phase}: {run.step}" if run.step else run.phase)
        if run.state != "running":
            self._display.clear()
        elif self._display.can_redraw:
            self._display.show(run.phase, run.step, tally(run))
        elif line != self._last_line:
            say(f"{line} ({tally(run)})")
        self._last_line = line if run.state == "running" else ""

    def _say(self, text: str) -> None:
        self._display.clear()
        say(text)


def _explain_pause(run: Status) -> str:
    """A run that paused itself ends the command, with its problem as the error."""
    if run.state != "paused" or awaits_approval(run):
        return ""
    return "Paused." if run.problem else "\n".join(["Paused.", *next_step(run)])


class LiveLine:
    """A spinner and a few lines that redraw themselves on a terminal."""

    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._spinner = Spinner("dots" if self._console.encoding == "utf-8" else "line")
        self._live: Live | None = None

    @property
    def can_redraw(self) -> bool:
        return sys.stderr.isatty() and self._console.is_interactive

    def show(self, phase: str, step: str, *below: str) -> None:
        headline = Text.assemble((one_line(phase), "bold"), " ", one_line(step))
        headline.truncate(self._console.width - 3, overflow="ellipsis")
        self._spinner.update(text=headline)
        display = Group(self._spinner, *(Text(f"  {line}", style="dim") for line in below))
        if self._live is None:
            self._live = Live(display, console=self._console, transient=True, redirect_stdout=False)
            self._live.start(refresh=True)
        else:
            self._live.update(display)

    def clear(self) -> None:
        if self._live is not None:
            self._live.stop()
            self._live = None
