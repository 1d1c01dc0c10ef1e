"""Finds the source files that a documentation tool ships beside the pages it made from them."""

import heapq
import re
import struct
import zlib
from collections import Counter
from collections.abc import Mapping

_SKETCH_SIZE = 48
_SHARED = 0.6
_PAGE = re.compile(r"\.x?html?$", re.I)


def sketch(text: str) -> bytes:
    """A sample of the vocabulary that similar texts mostly share: its smallest hashes."""
    words = set(re.findall(r"[^\W_]+", text.lower()))
    smallest = heapq.nsmallest(_SKETCH_SIZE, {zlib.crc32(word.encode()) for word in words})
    return struct.pack(f"<{len(smallest)}I", *smallest)


def page_sources(sketches: Mapping[str, bytes]) -> set[str]:
    """The URLs of files with the name and the words of an HTML page, in another format.

    Similar words alone are not enough: two versions of a text may differ in the figure that counts.
    """
    pages: dict[tuple[str, int], list[str]] = {}
    for url, packed in sketches.items():
        if _PAGE.search(url):
            for key in _keys(url, packed):
                pages.setdefault(key, []).append(url)
    copies = set()
    for url, packed in sketches.items():
        if not _PAGE.search(url):
            keys = _keys(url, packed)
            # A few pages a word, so that thousands of index.html cost no quadratic time.
            shared = Counter(page for key in keys for page in pages.get(key, [])[:20])
            if shared and max(shared.values()) >= _SHARED * len(keys):
                copies.add(url)
    return copies


def _keys(url: str, packed: bytes) -> list[tuple[str, int]]:
    name = re.sub(r"(\.[a-z]+)+$", "", url.rpartition("/")[2].lower().removesuffix(".txt"), count=1)
    return [(name, value) for (value,) in struct.iter_unpack("<I", packed)]
