"""The cited sources, for a reference manager."""

import re
import unicodedata
from collections.abc import Sequence

from doggedly.core.evidence import Name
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
        fields = {
            "title": f"{{{_tex(_title(source))}}}",  # further braces keep its capitals
            "author": " and ".join(map(_tex_name, _authors(source))),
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
            *(("AU", _ris_name(author)) for author in _authors(source)),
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
            "author": [_csl_name(author) for author in _authors(source)],
            "container-title": one_line(source.venue or ""),
            "issued": date and {"date-parts": [date]},
            "DOI": source.doi,
            "URL": source.url,
            "accessed": {"date-parts": [[read.year, read.month, read.day]]},
            "note": source.retracted and "Retracted",
        }
        entries.append({name: value for name, value in fields.items() if value})
    return printable_json(entries) + "\n"


def _authors(source: ReportSource) -> list[str | Name]:
    """Gives a name's parts only where its source did. They cannot be told from the name."""
    known = {str(name): name for name in source.names}
    return [known.get(author, author) for author in source.authors]


def _tex_name(author: str | Name) -> str:
    """Braces keep together an organisation's name, and one with an "and" or with commas."""
    if isinstance(author, str):
        return (
            f"{{{_tex(author)}}}"
            if re.search(r"(?i)\band\b|,.*,|, [JS]r\b", author)
            else _tex(author)
        )
    if not author.given:
        return f"{{{_tex(str(author))}}}"
    parts = (_tex(part) for part in (author.family, author.suffix, author.given) if part)
    return ", ".join(f"{{{part}}}" if re.search(r"(?i)\band\b|,", part) else part for part in parts)


def _ris_name(author: str | Name) -> str:
    if isinstance(author, str) or not author.given:
        return str(author)
    return ", ".join(filter(None, (author.family, author.given, author.suffix)))


def _csl_name(author: str | Name) -> dict[str, str]:
    if isinstance(author, str) or not author.given:
        return {"literal": one_line(str(author))}
    return {part: one_line(text) for part, text in author if text}


def _tex(text: str) -> str:
    return one_line(text).translate(_TEX)


def _title(source: ReportSource) -> str:
    return one_line(source.title or source.url)


def _date(source: ReportSource) -> list[int]:
    found = _DATE.match(source.published or "")
    return [int(part) for part in found.groups() if part] if found else []


def _key(source: ReportSource, number: int) -> str:
    """It ends in the source's number in the report, which makes it unique."""
    first = next(iter(_authors(source)), "")
    name = (first if isinstance(first, str) else first.family).partition(",")[0].split()[-1:]
    plain = unicodedata.normalize("NFKD", "".join(name) or source.title).encode("ascii", "ignore")
    word = re.search("[a-z]{2,}", plain.decode().lower())
    return f"{word[0] if word else 'source'}{''.join(map(str, _date(source)[:1]))}-{number}"
