"""Recognises the text in a picture, with the extra `doggedly[ocr]`."""

import os
import re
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
_NEXT_COLUMNS_SIGN = re.compile(r"([\d,.()]+) \$")


class Phrase(NamedTuple):
    """A line of a column, or a table's cell. Its box is in pixels from the top left corner."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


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
    """Lists the phrases in a picture, in the order in which a PDF would draw them.

    A page that lies on its side or head is turned first, and the boxes are as on the upright one.
    """
    if not is_installed():
        raise missing("Its text is in a picture")
    picture = picture.convert("RGB")
    phrases, confidence = _read(picture)
    # The long side of a line of text is its width.
    if sum(each.height - each.width for each in phrases) > 0:
        picture = picture.rotate(90, expand=True)
        phrases, confidence = _read(picture)
    if confidence < _SURE:
        turned, its_confidence = _read(picture.rotate(180))
        if its_confidence > confidence:
            phrases, confidence = turned, its_confidence
    # In a script that the engine does not know, even its best guesses are wrong.
    if confidence < _LEGIBLE:
        return []
    return _in_columns(_in_rows([_without_sign(each) for each in phrases if _is_text(each)]))


def _is_text(phrase: Phrase) -> bool:
    """Whether it is legible, and no stamp that runs up the margin."""
    return bool(phrase.text) and (len(phrase.text) < 3 or phrase.height < 2 * phrase.width)


def _without_sign(phrase: Phrase) -> Phrase:
    """Drops the currency sign of a table's next column, which stands closer to this figure."""
    if found := _NEXT_COLUMNS_SIGN.fullmatch(phrase.text):
        right = phrase.right - min(1.3 * phrase.height, phrase.width / 2)
        return phrase._replace(text=found[1], right=right)
    return phrase


def _in_columns(rows: list[list[Phrase]]) -> list[Phrase]:
    """Puts the lines of each column of prose together. Tables stay row by row."""
    prose = {run[0]: run for run in _runs(rows) if _is_prose(run)}
    in_prose = {each for run in prose.values() for each in run}
    ordered: list[Phrase] = []
    for row in rows:
        for line in (line for each in row for line in prose.get(each, [])):
            # A box reaches a little into the gutter, which may be narrow.
            ordered.append(line._replace(right=line.right - min(line.height, line.width / 2)))
        ordered += (each for each in row if each not in in_prose)
    return ordered


def _runs(rows: list[list[Phrase]]) -> list[list[Phrase]]:
    """Finds each long line with the lines that follow under it."""
    runs: list[list[Phrase]] = []
    for each in (each for row in rows for each in row):
        if above := next((run for run in runs if _continues(run, each)), None):
            above.append(each)
        elif each.width > 7 * each.height:
            runs.append([each])
    return runs


def _is_prose(run: list[Phrase]) -> bool:
    """The labels of a table's rows start with capitals, as few lines of prose do."""
    starts = (each.text[0] for each in run)
    return sum(start.isalpha() and not start.isupper() for start in starts) > 1 + len(run) / 3


def _continues(run: list[Phrase], line: Phrase) -> bool:
    """Whether a line stands right under a run of lines, in their column."""
    first, slack = run[0], 1.5 * run[0].height
    is_below = 0.5 < (line.top - run[-1].top) / max(run[-1].height, 1) < 2
    is_inside = abs(line.left - first.left) < slack and line.right < first.right + 2 * slack
    return is_below and is_inside and line.height > first.height / 2


def _in_rows(phrases: list[Phrase]) -> list[list[Phrase]]:
    rows: list[list[Phrase]] = []
    for each in sorted(phrases, key=lambda each: each.top + each.bottom):
        first = rows[-1][0] if rows else None
        if first and each.top + each.bottom - (first.top + first.bottom) < each.height:
            rows[-1].append(each)
        else:
            rows.append([each])
    return [sorted(row, key=lambda each: each.left) for row in rows]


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
    areas = [each.width * each.height + 1 for each in phrases]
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
