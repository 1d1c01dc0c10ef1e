"""A spinner and a few lines that redraw themselves on a terminal."""

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from doggedly.reports.printable import one_line


class LiveLine:
    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._spinner = Spinner("dots" if self._console.encoding == "utf-8" else "line")
        self._live: Live | None = None

    @property
    def can_redraw(self) -> bool:
        return self._console.is_interactive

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
