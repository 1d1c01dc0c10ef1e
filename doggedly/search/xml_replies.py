"""Replies in XML."""

from lxml import etree


def parse_xml(data: bytes, root: str) -> etree._Element:
    """Loads no DTD and expands no entity. `root` is the element that a good reply has."""
    element = etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
    if etree.QName(element).localname != root:
        raise ValueError(f"not a {root}")
    return element


def text_at(element: etree._Element, path: str = ".") -> str:
    """On one line, with the text inside inline markup. Empty if there is no such element."""
    found = element.find(path)
    return "" if found is None else " ".join("".join(found.itertext()).split())
