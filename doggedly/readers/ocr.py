"""Recognises the text in a picture, with the extra `doggedly[ocr]`."""

import os
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from statistics import fmean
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

_LEGIBLE, _SURE = 0.8, 0.9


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
    """Lists the phrases in a picture, from top to bottom.

    A page that lies on its side or head is turned first, and the boxes are as on the upright one.
    """
    if not is_installed():
        raise missing("Its text is in a picture")
    picture = picture.convert("RGB")
    phrases, confidence = _read(picture)
    # The long side of a line of text is its width.
    if sum(each.bottom - each.top - (each.right - each.left) for each in phrases) > 0:
        picture = picture.rotate(90, expand=True)
        phrases, confidence = _read(picture)
    if confidence < _SURE:
        turned, its_confidence = _read(picture.rotate(180))
        if its_confidence > confidence:
            phrases, confidence = turned, its_confidence
    # In a script that the engine does not know, even its best guesses are wrong.
    return [each for each in phrases if each.text] if confidence >= _LEGIBLE else []


def _read(picture: "Image") -> tuple[list[Phrase], float]:
    """Gives the phrases, with no text where they are illegible, and the confidence in the whole."""
    found = _engine()(picture)
    advance()
    texts, boxes, scores = (getattr(found, name, None) for name in ("txts", "boxes", "scores"))
    if texts is None or boxes is None or scores is None:
        return [], 1
    phrases = [
        Phrase(text.strip() if score >= 0.5 else "", *box.min(0).tolist(), *box.max(0).tolist())
        for text, box, score in zip(texts, boxes, scores, strict=True)
    ]
    areas = [(each.right - each.left) * (each.bottom - each.top) + 1 for each in phrases]
    return phrases, fmean(scores, areas)


@cache
def _engine() -> "RapidOCR":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.text_score": 0,
            # It would turn single lines over, and may take 68 for 89.
            "Global.use_cls": False,
            "Global.max_side_len": LONGEST_SIDE,
            # Parsers already run side by side, and idle threads would spin away their CPU time.
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        }
    )
