"""LaTeX source, read as the text that it typesets."""

import re

from doggedly.core.evidence import Document
from doggedly.readers.source import Evidence, Format, Source

_OPENING = re.compile(r"(?:\s*+[%\\].*\n){0,500}?\s*\\(?:documentclass|begin\{document\})")
_SUFFIXES = (".tex", ".ltx", ".latex")


def _recognises(source: Source) -> bool:
    is_labelled = source.suffix in _SUFFIXES or source.media_type.endswith(("x-tex", "x-latex"))
    is_page = source.text.lstrip().startswith("<")  # one that shows a .tex file has its name
    return bool(source.text and not is_page and (is_labelled or _OPENING.match(source.text)))


def _read(source: Source) -> Document:
    from doggedly.readers.latex.paper import read_paper  # slow to load

    return read_paper(source.text)


FORMAT = Format(Evidence.SIGNATURE, _recognises, _read)
