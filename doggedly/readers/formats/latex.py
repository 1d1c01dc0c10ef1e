"""LaTeX source, read as the text that it typesets."""

import re

from doggedly.core.evidence import Document
from doggedly.readers.source import Evidence, Format, Source

_OPENING = re.compile(r"(?:\s*+[%\\].*\n)*?\s*\\(?:documentclass|begin\{document\})")
_SUFFIXES = (".tex", ".ltx", ".latex")


def _recognises(source: Source) -> bool:
    is_labelled = source.suffix in _SUFFIXES or source.media_type.endswith(("x-tex", "x-latex"))
    return bool(source.text) and (is_labelled or bool(_OPENING.match(source.text[:20_000])))


def _read(source: Source) -> Document:
    from doggedly.readers.latex.paper import read_paper  # slow to load

    return read_paper(source.text)


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
