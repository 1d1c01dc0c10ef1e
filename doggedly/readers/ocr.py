"""Recognises the text in a picture, with the extra `doggedly[ocr]`."""

import os
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from doggedly.core.errors import DoggedlyError
from doggedly.readers.progress import advance
from doggedly.readers.source import unreadable

if TYPE_CHECKING:
    from PIL.Image import Image
    from rapidocr import RapidOCR

LONGEST_SIDE = 2000
"""The pixels at which a page is read. A larger picture is scaled down."""
MOST_PAGES = 500
"""The pages of one document that may need OCR. Each takes some seconds."""


class Phrase(NamedTuple):
    """A line of a column, or a table's cell. Its box is in pixels from the top left corner."""

    text: str
    left: float
    top: float
    right: float
    bottom: float


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def version() -> str:
    """Names the engine, or is empty without it. Scans may read differently when this changes."""
    return f"rapidocr-{metadata.version('rapidocr')}" if is_installed() else ""


def missing(what: str) -> DoggedlyError:
    """Makes the error for a document that only OCR can read. `what` is as in "It is a picture"."""
    # The fix is part of the cause, which is all that a report's gap shows.
    return unreadable(f"{what.removesuffix('.')}. Install doggedly[ocr] to read it.")


def recognise(picture: "Image") -> list[Phrase]:
    """Lists the phrases in a picture, from top to bottom."""
    if not is_installed():
        raise missing("Its text is in a picture")
    found = _engine()(picture.convert("RGB"))
    advance()
    texts, boxes = getattr(found, "txts", None), getattr(found, "boxes", None)
    if texts is None or boxes is None:
        return []
    return [
        Phrase(text.strip(), *box.min(axis=0).tolist(), *box.max(axis=0).tolist())
        for text, box in zip(texts, boxes, strict=True)
    ]


@cache
def _engine() -> "RapidOCR":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.max_side_len": LONGEST_SIDE,
            # Parsers already run side by side, and idle threads would spin away their CPU time.
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        }
    )
