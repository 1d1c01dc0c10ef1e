"""E-mail, as one message (.eml) or many (.mbox), with attachments and forwarded messages."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.errors import CloseBoundaryNotFoundDefect
from email.message import Message
from email.utils import getaddresses, parsedate_to_datetime
from itertools import groupby

from doggedly.core.evidence import Document, Name
from doggedly.core.text.decoding import clean, clean_line, decode
from doggedly.readers import blocks
from doggedly.readers.embedded import read_embedded, read_markup, with_top_level
from doggedly.readers.formats import text as plain_text
from doggedly.readers.html.markup import parse
from doggedly.readers.links import web_links
from doggedly.readers.metadata.authors import fields, one_author
from doggedly.readers.progress import advance
from doggedly.readers.source import Evidence, Format, Source, unreadable

_HEADERS = re.compile(r"\s*(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*+){2,}+", re.A)
_OF_MAIL = re.compile(r"^(?:from:.*@|received:|message-id:|mime-version:)", re.I | re.M)
_NEXT_MESSAGE = re.compile(rb"^From \S+ .*\d{4}.*\n(?=[\w-]+:)", re.M)
# Spaces that are added at the end of these lines would stop the parser from decoding a part.
_PADDED = re.compile(rb"(=|^content-transfer-encoding: *[\w-]+)[ \t]++(?=\r?$)", re.I | re.M)
_URL = re.compile(r"https?://[^\s<>\"]*[^\s<>\".,;:!?)\]]")
_SHOWN_HEADERS = ("From", "To", "Cc", "Date")
_DEEPEST = 30


def _message_bytes(source: Source) -> bytes:
    """Gives the bytes of the message, also if an editor has saved it in a way of its own."""
    data = source.text.encode() if b"\0" in source.data[:4] else source.data
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def _recognises(source: Source) -> bool:
    headers = _HEADERS.match(_message_bytes(source)[:100_000].decode("latin-1"))
    is_labelled = source.suffix in (".eml", ".mbox") or source.media_type == "message/rfc822"
    return bool(headers and (is_labelled or _is_whole_header(headers)))


def _is_whole_header(headers: re.Match[str]) -> bool:
    is_whole = headers.string.startswith(("\n", "\r\n"), headers.end())
    return is_whole and bool(_OF_MAIL.search(headers[0]))


def _read(source: Source) -> Document:
    data = _PADDED.sub(rb"\1", _message_bytes(source))
    pieces = _NEXT_MESSAGE.split(data) if data.startswith(b"From ") else [data]
    messages = [message_from_bytes(each, policy=policy.compat32) for each in pieces if each.strip()]
    if len(messages) == 1 and _is_encrypted(messages[0]):
        raise unreadable("It is an encrypted message, which needs its recipient's key.")
    mail = _Mail()
    text = "\n\n".join(mail.message(each, "", 0) for each in messages)
    if len(messages) > 1:
        return Document(text=text, links=web_links(mail.links))
    return Document(
        text=text,
        title=_header(messages[0], "Subject"),
        **fields(_senders(messages[0])),
        published=_date(_header(messages[0], "Date")),
        links=web_links(mail.links),
    )


class _Mail:
    """Writes messages. `links` fills as they are read."""

    def __init__(self) -> None:
        self.links: list[tuple[str, str]] = []

    def message(self, message: Message, prefix: str, depth: int) -> str:
        advance()
        subject = blocks.heading(prefix + (_header(message, "Subject") or "(no subject)"), 1)
        headers = [f"{name}: {said}" for name in _SHOWN_HEADERS if (said := _header(message, name))]
        parts = list(_parts(message, depth))
        body = [self._body(part) for part in parts if _is_body(part)]
        attached = [self._attachment(part, depth) for part in parts if not _is_body(part)]
        inside = [with_top_level(each, 2) for each in (*body, *attached) if each]
        if any(isinstance(each, CloseBoundaryNotFoundDefect) for each in message.defects):
            inside.append("[The message may be cut short here.]")
        return "\n\n".join([subject, *headers, *inside])

    def _body(self, part: Message) -> str:
        try:
            text = _decoded(_content(part), part.get_content_charset())
        except UnicodeError:
            return "[A part of the message was not read. It is not text.]"
        if part.get_content_subtype() == "html":
            return self._linked(read_markup(parse(text))).text
        if str(part.get_param("format")).lower() == "flowed":
            space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
            text = re.sub(r"(?<!^--) \n(?=[^\n>])", space, text, flags=re.M)
        self.links += ((url, url) for url in _URL.findall(text))
        return "\n\n".join(filter(None, _plain_blocks(text)))

    def _attachment(self, part: Message, depth: int) -> str:
        if _is_encrypted(part):
            return "[A part of the message was not read. It is encrypted.]"
        if part.is_multipart():  # a message, as nothing else is left whole
            inner = (each for each in part.get_payload() if isinstance(each, Message))
            return "\n\n".join(self.message(e, "Forwarded message: ", depth + 1) for e in inner)
        name = _unencoded(part.get_filename() or "") or "unnamed"
        charset = part.get_content_charset()
        kind = part.get_content_type() + (f"; charset={charset}" if charset else "")
        document = self._linked(read_embedded(_content(part), name, kind))
        scanned = " (text recognised from a picture)" if document.ocr_pages else ""
        title = blocks.heading(f"Attachment: {name}{scanned}", 1)
        return f"{title}\n\n{with_top_level(document.text, 2)}"

    def _linked(self, document: Document) -> Document:
        self.links += ((each.url, each.text) for each in document.links)
        return document


def _parts(part: Message, depth: int) -> Iterator[Message]:
    """Finds the parts that a mail program shows: one of each set of alternatives."""
    if depth > _DEEPEST:
        raise unreadable(f"It is a message whose parts are nested more than {_DEEPEST} deep.")
    if part.get_content_maintype() == "multipart" and not _is_encrypted(part):
        if not part.is_multipart():
            raise unreadable("It is a damaged message: the boundary of its parts is missing.")
        inner = [list(_parts(e, depth + 1)) for e in part.get_payload() if isinstance(e, Message)]
        if part.get_content_subtype() == "alternative":
            inner = sorted(inner, key=_richness)[-1:]
        yield from (each for parts in inner for each in parts)
    elif not _is_decoration(part):
        yield part


def _richness(parts: list[Message]) -> tuple[bool, bool]:
    """Ranks an alternative. Only HTML keeps tables and shows what is struck out."""
    kinds = {e.get_content_subtype() for e in parts if _is_body(e) and _content(e).strip()}
    return bool(kinds), "html" in kinds


def _is_body(part: Message) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html")
    return is_text and part.get_content_disposition() != "attachment" and not part.get_filename()


def _is_decoration(part: Message) -> bool:
    """Whether a part is a digital signature, or a logo or style sheet of the message's HTML."""
    is_referred_to = "Content-ID" in part or "Content-Location" in part
    is_shown = part.get_content_maintype() == "image" or part.get_content_subtype() == "css"
    is_inline = is_referred_to and is_shown and part.get_content_disposition() != "attachment"
    return is_inline or part.get_content_subtype().endswith("-signature")


def _is_encrypted(part: Message) -> bool:
    kind = part.get_content_subtype()
    is_signed = part.get_param("smime-type") == "signed-data"
    return kind == "encrypted" or (kind.endswith("pkcs7-mime") and not is_signed)


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _plain_blocks(text: str) -> Iterator[str]:
    """Lays out plain text. Each paragraph that is quoted from an earlier message keeps one ">"."""
    for is_quoted, lines in groupby(text.split("\n"), lambda line: line.startswith(">")):
        bare = "\n".join(re.sub(r"^>[> ]*", "", line) for line in lines)
        if not bare.strip():
            continue
        written = plain_text.FORMAT.read(Source(bare.encode(), "", "text/plain; charset=utf-8"))
        yield re.sub(r"(?:\A|(?<=\n\n))(?=\w)", "> " if is_quoted else "", written.text)


def _decoded(data: bytes, charset: str | None) -> str:
    if charset in ("utf-7", "iso-2022-jp"):  # they look like ASCII, so they cannot be detected
        return clean(data.decode(charset, "replace"))
    return clean(decode(data, None if charset in ("us-ascii", "ascii") else charset).text)


def _header(message: Message, name: str) -> str:
    return _unencoded(_raw_header(message, name))


def _raw_header(message: Message, name: str) -> str:
    """Reads a header, which may hold bytes in any charset, but leaves its encoded words."""
    found = (str(value) for key, value in message.raw_items() if key.lower() == name.lower())
    raw = next(found, "")
    with suppress(UnicodeError):
        return raw if raw.isascii() else _decoded(raw.encode("ascii", "surrogateescape"), None)
    return raw


def _unencoded(header: str) -> str:
    return clean_line(str(policy.default.header_factory("comments", " ".join(header.split()))))


def _senders(message: Message) -> list[str | Name]:
    senders = getaddresses([_raw_header(message, "From")])
    return [one_author(_unencoded(name)) or address for name, address in senders]


def _date(header: str) -> str | None:
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(header).date().isoformat()
    return header[:10] if re.match(r"\d{4}-\d\d-\d\d", header) else None


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
