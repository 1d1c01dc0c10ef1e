"""Reads the body of a reply without ever holding more than a stated size."""

import asyncio
import zlib

import httpx

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.readers.limits import LARGEST_FILE, LARGEST_PDF, is_pdf
from doggedly.web import deadline

MAX_BYTES = LARGEST_FILE
# Only what zlib can inflate up to a bound. httpx's own decoders have none.
ACCEPT_ENCODING = "gzip, deflate"

# A PDF that arrives at this rate does not run out of time.
_SLOWEST_BYTES_A_SECOND = 500_000
_GZIP_MAGIC = b"\x1f\x8b"
_MAX_GZIP_MEMBERS = 100


async def read_body(response: httpx.Response) -> bytes:
    declared = response.headers.get("Content-Length", "")
    size = int(declared) if declared.isdecimal() else 0
    said_to_be_pdf = "pdf" in response.headers.get("Content-Type", "").lower()
    received = bytearray()
    async for chunk in response.aiter_raw():
        received += chunk
        most = MAX_BYTES
        if said_to_be_pdf or is_pdf(received):
            most = LARGEST_PDF
            deadline.extend(len(chunk) / _SLOWEST_BYTES_A_SECOND)
        if max(size, len(received)) > most:
            raise _too_large("is larger than", most)
    data = bytes(received)
    codings = [c.lower() for c in response.headers.get_list("Content-Encoding", split_commas=True)]
    if len(codings) > 2 or {"br", "zstd", "compress"} & set(codings):
        raise DoggedlyError(
            ErrorKind.UNREADABLE, "The page is compressed in a way that was not asked for."
        )
    for coding in reversed(codings):
        # Servers also put a charset here, and call plain text gzip.
        if coding == "deflate" or (coding.endswith("gzip") and data.startswith(_GZIP_MAGIC)):
            data = await asyncio.to_thread(_inflate, data)
    return data


def _inflate(data: bytes) -> bytes:
    inflated = b""
    for _ in range(_MAX_GZIP_MEMBERS):
        inflater = zlib.decompressobj(_window_bits(data))
        try:
            inflated += inflater.decompress(data, MAX_BYTES + 1 - len(inflated))
        except zlib.error:
            break
        if len(inflated) > MAX_BYTES:
            raise _too_large("inflates to more than", MAX_BYTES)
        if not inflater.eof:
            break
        data = inflater.unused_data
        if not data.startswith(_GZIP_MAGIC):
            return inflated
    raise DoggedlyError(ErrorKind.UNREADABLE, "The page's compressed data is damaged.")


def _window_bits(data: bytes) -> int:
    if data.startswith(_GZIP_MAGIC):
        return 16 + zlib.MAX_WBITS
    # Some servers send deflate without its zlib header.
    has_header = len(data) > 1 and data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    return zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS


def _too_large(verb: str, most: int) -> DoggedlyError:
    return DoggedlyError(ErrorKind.TOO_LARGE, f"The page {verb} {most / 1e6:g} MB.")
