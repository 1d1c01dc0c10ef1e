"""Reads the title, byline, journal, DOI and date off the first page of a paper or report."""

import re
from collections.abc import Iterator
from itertools import groupby
from statistics import median

from doggedly.core.papers import plain_doi
from doggedly.readers.metadata.authors import is_person
from doggedly.readers.metadata.dates import dateline
from doggedly.readers.metadata.headline import key

_OF_A_PAPER = re.compile(
    r"^(?:a ?b ?s ?t ?r ?a ?c ?t|key ?words|index terms|how to cite|arXiv:\d|proceedings of)"
    r"|^\W*correspond(?:ence|ing author)|^(?:received|accepted):? \w+ \w+,? \d{4}",
    re.I | re.M,
)
_REFERENCES = re.compile(r"^(?:references|bibliography|literature cited)\W*$", re.I | re.M)
# What is set large without naming the document: its genre, a section, or a letterhead.
_LABEL = re.compile(
    r"(?:(?:original|research|review|case|short|rapid|open) ?)*"
    r"(?:article|paper|research|review|report|communication|access)?|for immediate release"
    r"|form \S+|\W*\d+(?:\.\d+)*\.? [^\d]{,40}(?<=ion|ons)|\d+(?:\.\d+)+ .*"
    r"|united states|(?-i:[A-Z ]+ (?:COMMISSION|DEPARTMENT|MINISTRY))|washington, d\.c\..*",
    re.I,
)
_ARXIV = re.compile(r"^arXiv:(\S+?)(?:v\d+)? +(?:\[\S+\] +)?(\d\d? \w+ \d{4})", re.M)
_DOI = re.compile(r"10\.\d{4,9}/\S*[^\s.,;)]")
_DOI_LABEL = re.compile(
    r"(?i)(?:doi|digital object identifier)?\W*(?:https?://(?:dx\.)?doi\.org/)?"
)
_REFERENCE = re.compile(r"\W*\d\d?\b.*\b(?:19|20)\d\d\)")
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_VENUE = r"(?P<venue>[A-Z][^\W\d]*\.?(?: (?:[A-Z][^\W\d]*[.:]?|of|and|in|on|for|the|&)){,15})"
# How a journal names itself at the top or foot of the page, perhaps after the authors.
_CITATIONS = [
    re.compile(rf"(?:\d+ )?(?:.{{1,60}}?(?: et al\.?,?| /) (?:/ )?)?{_VENUE}{numbers}")
    for numbers in (
        rf"\.?,? \(?{_YEAR}\)?(?: \w{{3}}(?: \d\d?)?)?[,;]? ?\d+(?:[:(]|, \d)",
        rf",? (?:[Vv]ol(?:ume|\.) )?\d+(?: ?\(\d+\)|, (?:No\.|Issue) \d+)?,? \({_YEAR}\)",
        rf",? (?i:vol(?:ume|\.)) ?\d+, (?i:no\.|issue) ?\d+, (?:\w+ )?{_YEAR}",
    )
]
_PROCEEDINGS = re.compile(r"(Proceedings of .+?), p(?:ages|p\.) \d")
_VOLUME = re.compile(r"Volume ((?:19|20)\d\d)\b|(?:\w+ )?((?:19|20)\d\d), Volume \d")
_HOW_TO_CITE = re.compile(
    rf"(?:[Cc]ite this|Citation:).{{,200}}?\({_YEAR}\).{{1,300}}?[a-z]{{3}}[.?] {_VENUE},? \d+[:(]"
)
_PUBLISHED = re.compile(r"(?:Published(?: online)?|Available online)(?: on)?:? ([^;\n]{6,20})")
# A report may name the day on which its year ends, or from which it is in force.
_LEADS_TO_A_DATE = re.compile(r"(?i)\b(?:ended|ending|of|from|effective|effective date)$|:$")
_MARKS = re.compile(r"\s*(?:[\d*∗†‡§¶$#+✉]|\(\s*\))[\s\d*∗†‡§¶$#+✉,]*")
_BLOCK = re.compile(r"([^\n,@]+),?\n(?:[^\n@]+\n){1,5}[^\n@]+@[^\n]+\n")
_BLOCKS = re.compile(f"(?:{_BLOCK.pattern}){{2,}}")
_EDGE_LINES, _LONGEST_TITLE = 4, 300


def largest_text(lines: list[tuple[str, float]], heading: str) -> str:
    """Finds the title among lines and their sizes: what is set largest, or a `heading` on top."""
    worded = [(text, size) for text, size in lines if re.search(r"[^\W\d_]{3}", key(text))]
    if not worded:
        return ""
    usual = median(size for text, size in worded for _ in text)
    runs = []
    for size, run in groupby(worded, key=lambda line: round(line[1])):
        texts = [text for text, _ in run if not _ARXIV.match(text)]
        # Labels are sometimes set with spaces between their letters.
        kept = [
            text for text in texts if not (_LABEL.fullmatch(text) or _LABEL.fullmatch(key(text)))
        ]
        if texts:
            runs.append((size, " ".join(kept).strip("_ ")))
    size, title = max(runs, key=lambda run: run[0], default=(0, ""))
    if size <= 1.1 * usual:
        title = heading if heading.startswith(worded[0][0]) else ""
    return "" if len(title) > _LONGEST_TITLE or _LABEL.fullmatch(title) else title


class FirstPage:
    """A page's lines as they were drawn, with its margins but without any list of references."""

    def __init__(self, lines: list[str]) -> None:
        self.text = _REFERENCES.split("\n".join(lines))[0]
        self._lines = self.text.split("\n")
        self._stamp = _ARXIV.search(self.text)

    @property
    def is_of_a_paper(self) -> bool:
        return bool(_OF_A_PAPER.search(self.text))

    def doi(self) -> str | None:
        """Finds the DOI that stands alone or with the journal's name, as a cited one does not."""
        own = set()
        for before, line in zip(["", *self._lines], self._lines, strict=False):
            if found := _DOI.search(line):
                is_alone = _DOI_LABEL.fullmatch(line[: found.start()])
                is_own = (is_alone and not _REFERENCE.match(before)) or _citation(line)
                if is_own or _HOW_TO_CITE.search(f"{before} {line}"):
                    own.add(doi_in_text(line))
        if len(own) == 1:
            return own.pop()
        return self._stamp and f"10.48550/arxiv.{self._stamp[1].lower()}"

    def journal(self, subject: str) -> tuple[str | None, str | None]:
        """Finds the venue and the year of the issue. Publishers also put them in `subject`."""
        lines, top = self._lines, self._lines[:_EDGE_LINES]
        edges = [*top, *filter(_DOI.search, lines), *lines[-_EDGE_LINES - 2 :]]
        cited = next(filter(None, map(_citation, [*edges, subject])), None)
        if cited := cited or _HOW_TO_CITE.search(" ".join(lines)):
            return cited["venue"], cited["year"]
        for at, line in enumerate(top):
            if found := _PROCEEDINGS.match(line):
                return found[1], _year(" ".join([found[1], *lines[at + 1 : at + 2]]))
            if at and (found := _VOLUME.match(line)):
                above = lines[at - 1]
                return subject if subject and subject in above else above, found[1] or found[2]
        if subject in edges and re.search("Journal|Conference|Symposium|Workshop", subject):
            return subject, _year(subject)
        return None, None

    def published(self) -> str | None:
        """Finds the day on which a paper says that it came out."""
        if found := _PUBLISHED.search(self.text):
            return dateline(found[1])
        return self._stamp and dateline(self._stamp[2])

    def dateline(self) -> str | None:
        """Finds the date at the head of a letter, memo or report."""
        for at, line in enumerate(self._lines[:8]):
            is_labelled = re.match(r"(?i)(?:date|published|issued)\b", line)
            is_alone = at == 0 or (at < 3 and not _LEADS_TO_A_DATE.search(self._lines[at - 1]))
            if len(line) < 40 and (is_labelled or is_alone) and (found := dateline(line)):
                return found
        return None

    def byline(self, title: str) -> Iterator[str]:
        """Reads the names under a paper's title, up to the first thing that is something else."""
        letters = r"[\W_]*".join(map(re.escape, key(title)[:_LONGEST_TITLE]))
        if not (letters and (found := re.search(letters, self.text, re.I))):
            return
        text = self.text[found.end() :].partition("\n")[2][:3000]
        text = re.sub(r"\s*,\s*", ",", _MARKS.sub(",", text))
        # Where each author has a block, the next name follows an e-mail address.
        if blocks := _BLOCKS.match(text):
            text = ",".join(_BLOCK.findall(blocks[0]))
        # A line may break inside a name, which leaves one word by itself.
        text = re.sub(r"(,[^\s,]+)\n|\n([^\s,A-Z]*[A-Z][^\sA-Z,]+,)", r"\1 \2", text)
        pieces = re.split(r"([,\s](?:and|&)\s|,(?!(?:and|&)\s|[JS]r\b)|\n)", f",{text}\n")
        for before, piece, after in zip(pieces[1::2], pieces[2::2], pieces[3::2], strict=False):
            name = re.sub(r"^(?:Dr|Prof)\. ", "", piece.strip()).replace(",", ", ")
            # A line that holds one name and follows no comma is more often an employer's.
            is_alone = before == after == "\n" or re.search(" [A-Z]{2}$", name)
            if name and (is_alone or not is_person(name)):
                return
            yield name
            if len(before) > 1:
                return


def doi_in_text(text: str) -> str | None:
    return plain_doi(found[0]) if (found := _DOI.search(text)) else None


def _citation(line: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.match(line) for pattern in _CITATIONS)), None)


def _year(text: str) -> str | None:
    return found[0] if (found := re.search(_YEAR, text)) else None
