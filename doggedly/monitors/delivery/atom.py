"""Notices as the entries of an Atom feed in a file, which several monitors may share."""

import re
from datetime import UTC
from pathlib import Path
from uuid import uuid4

from filelock import FileLock
from lxml import etree
from lxml.builder import ElementMaker
from markdown_it import MarkdownIt

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.records import Notice
from doggedly.monitors.delivery.files import explained, replace
from doggedly.reports import markdown
from doggedly.reports.changes import headline, outline_notice

_ATOM = "http://www.w3.org/2005/Atom"
_GENERATOR = "Doggedly"
_MOST_ENTRIES = 100
_LOCK_SECONDS = 10
_NOT_XML = re.compile("[\ufffe\uffff]")
_make = ElementMaker(namespace=_ATOM, nsmap={None: _ATOM})


def add_entry(path: Path, notice: Notice) -> None:
    with explained(path):
        path = path.resolve()
        read_feed(path)  # so that no lock is left beside someone else's file
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=_LOCK_SECONDS):
            feed = read_feed(path)
            entries = feed.findall(f"{{{_ATOM}}}entry")
            entry = _entry(notice)
            if _field(entry, "id") in {_field(each, "id") for each in entries}:
                return
            for each in entries:
                feed.remove(each)
            entries = sorted([entry, *entries], key=_age, reverse=True)[:_MOST_ENTRIES]
            feed.extend(entries)
            feed.find(f"{{{_ATOM}}}updated").text = _field(entries[0], "updated")
            etree.indent(feed)
            replace(path, etree.tostring(feed, encoding="utf-8", xml_declaration=True))


def read_feed(path: Path) -> etree._Element:
    """Reads the feed, which is empty if there is no file. Any other kind of file is an error."""
    if not path.exists():
        return _make.feed(
            _make.id(uuid4().urn),
            _make.title("Doggedly monitors"),
            _make.updated(),
            _make.author(_make.name(_GENERATOR)),
            _make.generator(_GENERATOR),
        )
    try:
        parser = etree.XMLParser(resolve_entities=False)
        feed = etree.fromstring(path.read_bytes(), parser) if path.is_file() else None
    except etree.XMLSyntaxError:
        feed = None
    if feed is None or _field(feed, "generator") != _GENERATOR or not _field(feed, "updated"):
        cause = f"{path} exists and is not a feed that Doggedly wrote."
        raise DoggedlyError(ErrorKind.USAGE, cause, "Move it away, or choose another file.")
    return feed


def _entry(notice: Notice) -> etree._Element:
    _, *body = outline_notice(notice)
    html = MarkdownIt("commonmark", {"html": False}).render(markdown.write(body))
    return _make.entry(
        _make.id(notice.uuid.urn),
        _make.title(_NOT_XML.sub("", headline(notice))),
        _make.updated(notice.created_at.astimezone(UTC).isoformat(timespec="microseconds")),
        _make.content(_NOT_XML.sub("", html), type="html"),
    )


def _age(entry: etree._Element) -> tuple[str, str]:
    return _field(entry, "updated"), _field(entry, "id")


def _field(element: etree._Element, name: str) -> str:
    return str(element.findtext(f"{{{_ATOM}}}{name}", ""))
