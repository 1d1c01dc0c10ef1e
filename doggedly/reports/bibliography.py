"""The cited sources, for a reference manager."""

import re
import unicodedata
from collections.abc import Sequence

from doggedly.core.report import ReportSource
from doggedly.reports.printable import one_line, printable_json

_DATE = re.compile(r"(\d{4})(?:-(0[1-9]|1[0-2])(?:-(\d\d))?)?")
# BibTeX counts braces even after a backslash, so they are written as commands.
_TEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_"}
    | {
        "\\": r"\textbackslash{}",
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
    }
)
_VERBATIM = str.maketrans({mark: f"%{ord(mark):02X}" for mark in "\\{}^ "})


def bibtex(sources: Sequence[ReportSource]) -> str:
    entries = []
    for number, source in enumerate(sources, 1):
        date = _date(source)
        # Further braces keep a title's capitals, and an "and" that is part of one name.
        names = (
            f"{{{_tex(a)}}}" if re.search(r"(?i)\band\b|,.*,", a) else _tex(a)
            for a in source.authors
        )
        fields = {
            "title": f"{{{_tex(_title(source))}}}",
            "author": " and ".join(names),
            "journal": _tex(source.venue or ""),
            "year": date and str(date[0]),
            "month": date[1:] and str(date[1]),
            "doi": one_line(source.doi or "").translate(_VERBATIM),
            "url": one_line(source.url).translate(_VERBATIM),
            "urldate": f"{source.fetched_at:%Y-%m-%d}",
            "note": "Retracted" if source.retracted else "",
        }
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        kind = "article" if source.venue else "misc"
        entries.append(f"@{kind}{{{_key(source, number)},\n{lines}}}\n")
    return "\n".join(entries)


def ris(sources: Sequence[ReportSource]) -> str:
    entries = []
    for number, source in enumerate(sources, 1):
        date = _date(source)
        fields = [
            ("TY", "JOUR" if source.venue else "ELEC"),
            ("ID", _key(source, number)),
            ("TI", _title(source)),
            *(("AU", author) for author in source.authors),
            ("T2", source.venue),
            ("PY", str(date[0]) if date else None),
            ("DA", "/".join(f"{part:02}" for part in date)),
            ("DO", source.doi),
            ("UR", source.url),
            ("Y2", f"{source.fetched_at:%Y/%m/%d}"),
            ("N1", "Retracted" if source.retracted else None),
        ]
        lines = "".join(f"{tag}  - {one_line(value)}\n" for tag, value in fields if value)
        entries.append(f"{lines}ER  - \n")
    return "\n".join(entries)


def csl_json(sources: Sequence[ReportSource]) -> str:
    entries = []
    for number, source in enumerate(sources, 1):
        date, read = _date(source), source.fetched_at
        fields = {
            "id": _key(source, number),
            "type": "article-journal" if source.venue else "webpage",
            "title": _title(source),
            # Which part of a name is the family's cannot be told from the name.
            "author": [{"literal": one_line(author)} for author in source.authors],
            "container-title": one_line(source.venue or ""),
            "issued": date and {"date-parts": [date]},
            "DOI": source.doi,
            "URL": source.url,
            "accessed": {"date-parts": [[read.year, read.month, read.day]]},
            "note": source.retracted and "Retracted",
        }
        entries.append({name: value for name, value in fields.items() if value})
    return printable_json(entries) + "\n"


def _tex(text: str) -> str:
    return one_line(text).translate(_TEX)


def _title(source: ReportSource) -> str:
    return one_line(source.title or source.url)


def _date(source: ReportSource) -> list[int]:
    found = _DATE.match(source.published or "")
    return [int(part) for part in found.groups() if part] if found else []


def _key(source: ReportSource, number: int) -> str:
    """It ends in the source's number in the report, which makes it unique."""
    name = source.authors[0].partition(",")[0].split()[-1:] if source.authors else []
    plain = unicodedata.normalize("NFKD", "".join(name) or source.title).encode("ascii", "ignore")
    word = re.search("[a-z]{2,}", plain.decode().lower())
    return f"{word[0] if word else 'source'}{''.join(map(str, _date(source)[:1]))}-{number}"
