"""The XML parts of an office file, and the references from one part to another."""

import posixpath
import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from lxml.etree import _Element as Element

from doggedly.readers.archives import Archive


class Relation(NamedTuple):
    kind: str
    target: str  # a member's name, or a URL


class Part:
    """A part of a Word or PowerPoint file. The part named "" stands for the file itself."""

    def __init__(self, archive: Archive, name: str, *, required: bool = False) -> None:
        self.archive = archive
        self.root = plain_xml(archive, name, required=required)
        folder, file = posixpath.split(name)
        self.relations = {
            each.get("Id", ""): Relation(
                each.get("Type", "").rpartition("/")[2], resolve(name, each.get("Target", ""))
            )
            for each in archive.xml(posixpath.join(folder, "_rels", f"{file}.rels"))
        }

    def target(self, reference: str | None) -> str:
        return self.relations.get(reference or "", Relation("", "")).target

    def follow(self, reference: str | None) -> "Part":
        return Part(self.archive, self.target(reference))

    def related(self, kind: str) -> str:
        """Names the first part of a kind that this one refers to, or else gives ""."""
        return next((each.target for each in self.relations.values() if each.kind == kind), "")


def plain_xml(archive: Archive, name: str, *, required: bool = False) -> Element:
    """Parses a member and drops its namespaces, which differ between editions of one format.

    An attribute that refers to another part is prefixed, so `r:id` becomes `r_id`.
    """
    root = archive.xml(name, required=required)
    for element in root.iter("*"):
        element.tag = _local_name(element.tag)
        if attributes := element.items():
            element.attrib.clear()
            for key, value in attributes:
                element.set(_local_name(key), value)
    return root


@lru_cache(maxsize=4096)
def _local_name(name: str) -> str:
    namespace, _, local = name.rpartition("}")
    return f"r_{local}" if namespace.endswith("/relationships") else local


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
