"""Replies in XML."""

from lxml import etree


def parse_xml(data: bytes, root: str) -> etree._Element:
    """Parses XML without DTDs or entities. `root` is the element that a good reply has."""
    element = etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
    if etree.QName(element).localname != root:
        raise ValueError(f"not a {root}")
    return element


def text_at(element: etree._Element, path: str = ".") -> str:
    """Reads an element's text as one line, inline markup included. Empty if it is missing."""
    found = element.find(path)
    return "" if found is None else " ".join("".join(found.itertext()).split())
