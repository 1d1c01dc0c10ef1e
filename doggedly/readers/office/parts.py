"""The XML parts of an office file, and the references from one part to another."""

import posixpath
import re
from functools import cached_property
from urllib.parse import unquote

from lxml.etree import _Element as Element

from doggedly.readers.archives import Archive

YES = ("1", "true", "on")


class Part:
    """A member of a Word, Excel or PowerPoint file. The one named "" stands for the file itself."""

    def __init__(self, archive: Archive, name: str, *, required: bool = False) -> None:
        self.archive = archive
        self.name = name
        self._required = required
        folder, file = posixpath.split(name)
        self._relations = archive.xml(posixpath.join(folder, "_rels", f"{file}.rels"))
        self._targets = {e.get("Id"): resolve(name, e.get("Target", "")) for e in self._relations}

    @cached_property
    def root(self) -> Element:
        return self.archive.xml(self.name, required=self._required)

    def target(self, reference: str | None) -> str:
        """Gives the member's name or the URL that a reference stands for, or else ""."""
        return self._targets.get(reference, "")

    def follow(self, reference: str | None) -> "Part":
        return Part(self.archive, self.target(reference))

    def related(self, kind: str) -> str:
        """Names the first part of a kind that this one refers to, or else gives ""."""
        found = (each for each in self._relations if each.get("Type", "").endswith(f"/{kind}"))
        return next((self.target(each.get("Id")) for each in found), "")


def resolve(member: str, reference: str) -> str:
    """Names the member that another refers to. A URL is left as it is."""
    if re.match(r"[A-Za-z][\w+.-]*:", reference):
        return reference
    path = unquote(reference.partition("#")[0]).replace("\\", "/")
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(member), path)).lstrip("/")


def attribute(element: Element | None, path: str, name: str = "val") -> str:
    found = None if element is None else element.find(path)
    return "" if found is None else found.get(name, "")


def integer(text: str | None, default: int = 0) -> int:
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,12}", text) else default


def is_on(switch: Element | None) -> bool:
    """Reads an element that turns a setting on unless its value says otherwise."""
    return switch is not None and switch.get("val") not in ("0", "false", "off")
