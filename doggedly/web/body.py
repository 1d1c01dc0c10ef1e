"""Reads the body of a reply without ever holding more than a stated size."""

import asyncio
import zlib

import httpx

from doggedly.core.errors import DoggedlyError, ErrorKind

MAX_BYTES = 50_000_000
# Only what zlib can inflate up to a bound. httpx's own decoders have none.
ACCEPT_ENCODING = "gzip, deflate"

_GZIP_MAGIC = b"\x1f\x8b"
_MAX_GZIP_MEMBERS = 100


async def read_body(response: httpx.Response) -> bytes:
    declared = response.headers.get("Content-Length", "")
    if declared.isdecimal() and int(declared) > MAX_BYTES:
        raise _too_large("is larger than")
    received = bytearray()
    async for chunk in response.aiter_raw():
        received += chunk
        if len(received) > MAX_BYTES:
            raise _too_large("is larger than")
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
            raise _too_large("inflates to more than")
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


def _too_large(verb: str) -> DoggedlyError:
    return DoggedlyError(ErrorKind.TOO_LARGE, f"The page {verb} {MAX_BYTES / 1e6:g} MB.")
