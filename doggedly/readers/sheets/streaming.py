"""Parses a large member of a workbook piece by piece."""

import io
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from doggedly.readers.archives import Archive


def elements(archive: Archive, member: str, *names: str) -> Iterator[Element]:
    """Gives each element with one of the names, in any namespace, and then frees it."""
    events = etree.iterparse(
        io.BytesIO(archive.read(member)),
        tag=[f"{{*}}{name}" for name in names],
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for _, element in events:
            yield element
            element.clear()
            if (previous := element.getprevious()) is not None and previous.tag == element.tag:
                element.getparent().remove(previous)
    except etree.XMLSyntaxError:
        raise archive.damaged() from None
