"""The parts of a document, before a format is chosen."""

from dataclasses import dataclass

from doggedly.core.report import ReportFact


@dataclass(frozen=True)
class Mark:
    """Doggedly's own words, such as a warning. A plain `str` is someone else's, and is escaped."""

    text: str
    strong: bool = False


@dataclass(frozen=True)
class Address:
    url: str


@dataclass(frozen=True)
class Remark:
    """An aside, such as a quote's context, which is set more quietly than the text."""

    text: str


@dataclass(frozen=True)
class Cited:
    """One source, by its number in the list of sources, and what is quoted from it."""

    number: int
    label: str
    facts: tuple[ReportFact, ...]


@dataclass(frozen=True)
class Citation:
    sources: tuple[Cited, ...]

    @property
    def text(self) -> str:
        return "".join(source.label for source in self.sources).rstrip()


Inline = str | Mark | Remark | Address | Citation


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Paragraph:
    """Its parts stand one space apart."""

    parts: tuple[Inline, ...]
    small: bool = False


@dataclass(frozen=True)
class Code:
    """A quoted table has its `rows` too, for the formats that draw tables."""

    text: str
    language: str = ""
    rows: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True)
class Grid:
    """The first row is the header."""

    rows: list[list[Paragraph]]


@dataclass(frozen=True)
class Quote:
    """`link` leads to the quoted words on their page."""

    blocks: "list[Block]"
    link: str | None = None


@dataclass(frozen=True)
class Callout:
    blocks: "list[Block]"


@dataclass(frozen=True)
class ItemList:
    items: "list[list[Block]]"
    numbered: bool = False


Block = Heading | Paragraph | Code | Grid | Quote | Callout | ItemList


def write_list(items: list[str], *, numbered: bool) -> str:
    """Items that are already written, each hanging from its marker."""
    written = []
    for number, item in enumerate(items, 1):
        marker = f"{number}. " if numbered else "- "
        first, *rest = item.split("\n")
        written.append("\n".join([marker + first, *(r and " " * len(marker) + r for r in rest)]))
    return ("\n\n" if any("\n\n" in item for item in items) else "\n").join(written)
