"""Opens the zip files that Office, OpenDocument and EPUB files are, within a bound on inflation."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import lru_cache

from lxml import etree
from lxml.etree import _Element as Element

from doggedly.core.errors import DoggedlyError
from doggedly.readers.source import Source, unreadable

LARGEST_PART = 50_000_000
LARGEST_TOTAL = 200_000_000

_SIGNATURE = b"PK\x03\x04"
_LOCAL_HEADER = re.compile(rb"PK\x03\x04.{22}(.)\0..", re.S)
_STATED_TYPE = re.compile(rb"PK\x03\x04.{26}mimetype(application/[a-z.+-]+)", re.S)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
_PARSING = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}


def member_names(source: Source) -> list[str]:
    """Lists what a zip file holds, even one that is cut short. Any other file holds nothing."""
    data = source.data
    if not data.startswith(_SIGNATURE):
        return []
    try:
        return [name.replace("\\", "/") for name in zipfile.ZipFile(io.BytesIO(data)).namelist()]
    except _DAMAGE:
        headers = _LOCAL_HEADER.finditer(data)
        return [data[at.end() : at.end() + ord(at[1])].decode("cp437") for at in headers]


def stated_type(source: Source) -> str:
    """Reads the media type that an OpenDocument or EPUB file states, or else gives ""."""
    if found := _STATED_TYPE.match(source.data):
        return found[1].decode()
    if "mimetype" not in member_names(source):
        return ""
    return Archive(source, "zip file").read("mimetype").decode("ascii", "ignore").strip()


def _key(name: str) -> str:
    """Office finds a member whatever its case, and whichever way its slashes lean."""
    return name.replace("\\", "/").lower()


def _plain(root: Element) -> Element:
    """Drops namespaces, which differ between editions of one format.

    An attribute that refers to another part is prefixed, so `r:id` becomes `r_id`.
    """
    for element in root.iter("*"):
        element.tag = _local_name(element.tag)
        for key, value in element.items():
            if key[0] == "{":
                del element.attrib[key]
                element.set(_local_name(key), value)
    return root


@lru_cache(maxsize=4096)
def _local_name(name: str) -> str:
    namespace, _, local = name.rpartition("}")
    return f"r_{local}" if namespace.endswith("/relationships") else local


class Archive:
    """An open zip file. `kind` is what messages call it, such as "Word document".

    Its XML is given without namespaces.
    """

    def __init__(self, source: Source, kind: str) -> None:
        self._kind = kind
        self._inflated = 0
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(source.data))
        except _DAMAGE:
            raise self.damaged() from None
        self._entries = {_key(each.filename): each for each in self._zip.infolist()}
        # OpenDocument encrypts each part, and says so only in its manifest.
        if b"encryption-data" in self.read("META-INF/manifest.xml"):
            raise self._encrypted()

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._entries

    def damaged(self) -> DoggedlyError:
        return unreadable(f"It is a damaged or incomplete {self._kind}.")

    def read(self, name: str) -> bytes:
        """Inflates a member. One that is missing is empty."""
        if name not in self:
            return b""
        entry = self._entries[_key(name)]
        self._admit(entry)
        try:
            with self._zip.open(entry) as part:
                return part.read(LARGEST_PART)
        except _DAMAGE:
            raise self.damaged() from None

    def xml(self, name: str, *, required: bool = False) -> Element:
        """Parses a member. One that is missing is an empty element, unless it is required."""
        if name not in self and not required:
            return etree.Element("missing")
        try:
            return _plain(etree.fromstring(self.read(name), etree.XMLParser(**_PARSING)))
        except etree.XMLSyntaxError:
            raise self.damaged() from None

    def elements(self, name: str, *tags: str) -> Iterator[Element]:
        """Parses a large member piece by piece: gives each element with a tag, then frees it."""
        wanted = [f"{{*}}{tag}" for tag in tags]
        try:
            for _, element in etree.iterparse(io.BytesIO(self.read(name)), tag=wanted, **_PARSING):
                yield _plain(element)
                element.clear()
                if (previous := element.getprevious()) is not None and previous.tag == element.tag:
                    element.getparent().remove(previous)
        except etree.XMLSyntaxError:
            raise self.damaged() from None

    def _admit(self, entry: zipfile.ZipInfo) -> None:
        if entry.flag_bits & 1:
            raise self._encrypted()
        # These formats use no other method, and zipfile inflates only these within a bound.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self.damaged()
        self._inflated += entry.file_size
        for size, bound in ((entry.file_size, LARGEST_PART), (self._inflated, LARGEST_TOTAL)):
            if size > bound:
                raise unreadable(f"It inflates to more than {bound // 1_000_000} MB.")

    def _encrypted(self) -> DoggedlyError:
        return unreadable(f"It is an encrypted {self._kind}, which needs a password.")
