"""The parts of a document, before a format is chosen."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mark:
    """Doggedly's own words, such as a citation. A plain `str` is someone else's, and is escaped."""

    text: str
    strong: bool = False


@dataclass(frozen=True)
class Address:
    url: str


Inline = str | Mark | Address


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Paragraph:
    """Its parts stand one space apart."""

    parts: tuple[Inline, ...]


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""


@dataclass(frozen=True)
class Quote:
    blocks: "list[Block]"


@dataclass(frozen=True)
class Listing:
    items: "list[list[Block]]"
    numbered: bool = False


Block = Heading | Paragraph | Code | Quote | Listing


def write_list(items: list[str], *, numbered: bool) -> str:
    """Items that are already written, each hanging from its marker."""
    written = []
    for number, item in enumerate(items, 1):
        marker = f"{number}. " if numbered else "- "
        first, *rest = item.split("\n")
        written.append("\n".join([marker + first, *(r and " " * len(marker) + r for r in rest)]))
    return ("\n\n" if any("\n\n" in item for item in items) else "\n").join(written)
