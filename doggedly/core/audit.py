"""What an audit of a report finds."""

from typing import Literal

from pydantic import computed_field

from doggedly.core.value import Value


class Fault(Value):
    """`text` is the sentence, cell or quote at that `place`, as it now reads."""

    place: str
    problem: str
    text: str = ""


class LivePage(Value):
    """`lost` has the cited quotes that have left it. `unknown` says nothing about the page."""

    source_id: str
    url: str
    state: Literal["intact", "changed", "gone", "unknown"]
    lost: tuple[str, ...] = ()
    detail: str = ""


class Audit(Value):
    """The counts are of what was checked. `pages` do not bear on `ok`."""

    id: str
    version: int
    snapshots: int
    quotes: int
    statements: int
    faults: tuple[Fault, ...]
    pages: tuple[LivePage, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        return not self.faults
