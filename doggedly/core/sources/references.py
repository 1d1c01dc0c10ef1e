"""Takes a paper's reference list apart, and finds the places in its text that cite each entry."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from doggedly.core.sources.addresses import addresses_in, without_addresses

_LONGEST_ENTRY = 2000
_LONGEST_TITLE = 200
# Entries whose numbers were lost in reading must not end the list.
_LONGEST_SKIP = 5

_LIST_HEADING = re.compile(
    r"""^(\#{1,6}[ ])?(?:[\dIVX]{1,3}\.?[ ])?
    (?: (?:notes[ ]and[ ]|cited[ ]|selected[ ])?references?(?:[ ]and[ ]notes|[ ]cited|[ ]list)?
      | bibliogra(?:ph|f)(?:y|ie|[ií]a) | (?:works|literature)[ ]cited | literatur(?:verzeichnis)?
      | einzelnachweise | références(?:[ ]bibliographiques)? | refer[eê]ncias
      | (?:список[ ])?литератур[аы] | [参參]考文[献獻] | 참고[ ]?문헌 ) [:：]?$""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# A reader may take a line of bold names for a heading, and those have commas.
_HEADING = re.compile(r"^(#{1,6}) (?!.*,.*,)", re.MULTILINE)
_NUMBER = re.compile(
    r"(?P<line>^(?:[-#]+ )?[\[(]?(\d{1,3})(?:[.)\]] |\](?=\w)| (?=[A-Z][\w-]+,? [A-Z]\b)))"
    r"|(?<=[.\d] )\[?(\d{1,3})[.\]] (?=[^\W\da-z])",
    re.MULTILINE,
)
_YEAR = re.compile(r"(?<![\w./:–-])((?:1[89]|20)\d\d[a-z]?)(?![\w–]|\.\d)")
_LINE_END = re.compile(r"(?<=\S)$", re.MULTILINE)
_BACK_LINKS = re.compile(r"^[↑^] ?(?:Jump up to: )?(?:\[?[a-z]\]? )*")
_LINE = re.compile(r"^(- |#+ )?(\S.*)", re.MULTILINE)

_CAPITAL = r"[^\W\d_a-zß-ÿ]"
_WORD = rf"{_CAPITAL}[’']?{_CAPITAL}?(?!{_CAPITAL})[^\W\d_][\w’'-]*+"
_PARTICLES = r"(?:(?:van|von|de[lnr]?|d[aiu]|dos|l[ae]|te[nr]|al) )*+"
_SURNAME = rf"{_PARTICLES}{_WORD}(?: {_PARTICLES}{_WORD}){{0,2}}"
_INITIALS = rf"(?:{_CAPITAL}\.[ -]?){{0,3}}{_CAPITAL}\."
_BETWEEN = r"(?:[,;]? (?:and|&) |[,;] )"
_NAME_ENDS = r"(?=[,.:;]| \(| \d{4}| et al| and (?![a-z]{4})| &)"
# The ways to write a name: Kudsk KA; Kudsk, K. A.; K. A. Kudsk; Ken A. Kudsk; Kudsk, Ken.
_NAMES = (
    rf"(?P<surname>{_SURNAME}) (?:{_CAPITAL}-?){{1,4}}\b(?: Jr\b| [23][nr]d)?{_NAME_ENDS}",
    rf"(?P<surname>{_SURNAME}),? {_INITIALS}(?:,? Jr\.)?",
    rf"{_INITIALS} ?(?P<surname>{_SURNAME})(?:,? Jr\.)?",
    rf"(?:(?:{_WORD}|{_CAPITAL}\.?) ){{1,3}}(?P<surname>{_PARTICLES}{_WORD})(?!:){_NAME_ENDS}",
    rf"(?P<surname>{_SURNAME}), {_WORD}(?: {_CAPITAL}\.)*(?=[.;,]| \()",
)
_AUTHOR_LISTS = [
    re.compile(rf"{name}(?:{_BETWEEN}{name.replace('?P<surname>', '?:')})*+(?:,? et al\b\.?)?")
    for name in _NAMES
]
_AFTER_AUTHORS = re.compile(r"[\s.,:;]*(?:\([^()]*\d{4}[^()]*\)|\d{4}[a-z]?(?=[.,:]))?[\s.,:;]*")
# Names that fit no pattern, which still end where the year stands alone.
_MORE_NAMES = re.compile(rf",(?:[^.\d]|(?<=\b{_CAPITAL})\.)*+(?=\. \d{{4}}[a-z]?\. )")
_QUOTED = re.compile(r"[“\"„«]([^“”\"«»]{12,})[”\"“»]")
_BEFORE_TITLE = re.compile(r"(?:^|\d\)\.? )$")
_TITLE = re.compile(r".{8,}?(?:(?<!\b[A-Z])(?<!\bvs)(?=\.(?: |$))|[?!](?= )|$)")

_NUMBERS = r"\d{1,3}\b(?: ?[,;–—-] ?\d{1,3}\b)*"
_NUMBERS_CITED = re.compile(rf"\[({_NUMBERS}),?\](?:[–-]\[(\d{{1,3}})\])?")
_OTHER_NUMBERS_CITED = re.compile(
    rf"(?: \((?={_NUMBERS}\))|(?<=\w\w[^\W\d]|..[.,)])\^)({_NUMBERS})()"
)
_NAME_CITED = re.compile(
    rf"({_WORD})(?: et al\.?|(?:, {_SURNAME})?,? (?:and|&) {_SURNAME})?(?:[’']s)?,? [(\[]?"
    r"(\d{4}[a-z]?(?:[,;] ?\d{4}[a-z]?)*)\b"
)


class Reference(NamedTuple):
    """An entry, at `start:end` of the paper's text. `number` is the one that it is cited by."""

    start: int
    end: int
    number: int
    title: str
    surname: str
    year: str

    @property
    def query(self) -> str:
        year = "" if self.year[:4] in self.title else self.year[:4]
        return " ".join(filter(None, (self.title, self.surname, year)))


class Citation(NamedTuple):
    """A mark at an offset of the text. `entries` are places in the list of references."""

    offset: int
    entries: tuple[int, ...]


def references_in(text: str) -> list[Reference]:
    references = []
    for start, end in _lists(text):
        entries = list(_numbered(text, start, end)) or _unnumbered(text, start, end)
        for number, first, last in entries:
            last = min(last, first + _LONGEST_ENTRY)
            references.append(Reference(first, last, number, *_parts(text[first:last])))
    return references


def citations_in(text: str, references: Sequence[Reference]) -> list[Citation]:
    """Finds marks such as [12], [3-5] and (Li et al., 2020) outside the lists themselves."""
    if not references:
        return []
    for start, end in _lists(text):
        text = text[:start] + " " * (end - start) + text[end:]
    citations = [*_cited_by_number(text, references), *_cited_by_name(text, references)]
    return sorted(citation for citation in citations if citation.entries)


def _cited_by_number(text: str, references: Sequence[Reference]) -> Iterator[Citation]:
    numbered: dict[int, list[int]] = defaultdict(list)
    for at, entry in enumerate(references):
        numbered[entry.number].append(at)
    # "(3)" and "^3" are as often a step or a power, so the commoner kind of mark is the paper's.
    kinds = (list(kind.finditer(text)) for kind in (_NUMBERS_CITED, _OTHER_NUMBERS_CITED))
    for mark in max(kinds, key=len):
        entries = []
        for same in filter(None, map(numbered.get, _expanded(mark[1], mark[2]))):
            # Of several lists, as in a book's chapters, the next one is meant.
            entries.append(next((at for at in same if references[at].start > mark.end()), same[-1]))
        yield Citation(mark.start(), tuple(entries))


def _cited_by_name(text: str, references: Sequence[Reference]) -> Iterator[Citation]:
    named: dict[tuple[str, str], list[int]] = defaultdict(list)
    for at, entry in enumerate(references):
        for year in {entry.year, entry.year[:4]}:
            named[entry.surname.casefold().rpartition(" ")[2], year].append(at)
    for mark in _NAME_CITED.finditer(text):
        keys = ((mark[1].casefold(), year) for year in re.findall(r"\w+", mark[2]))
        yield Citation(mark.start(), tuple(at for key in keys for at in named.get(key, ())))


def _lists(text: str) -> Iterator[tuple[int, int]]:
    """Each runs to the next heading that is not under its own."""
    end = 0
    for heading in _LIST_HEADING.finditer(text):
        if heading.start() >= end:
            level = len((heading[1] or "######").strip())
            others = _HEADING.finditer(text, heading.end())
            end = next((other.start() for other in others if len(other[1]) <= level), len(text))
            yield heading.end(), end


def _numbered(text: str, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Entries may share a line or take several, so it is the count that tells where one begins."""
    marks: list[tuple[int, re.Match[str]]] = []
    for mark in _NUMBER.finditer(text, start, end):
        number, last = int(mark[2] or mark[3]), marks[-1][0] if marks else 0
        if number == last + 1 or (mark["line"] and last < number <= last + _LONGEST_SKIP):
            marks.append((number, mark))
    # A number far down a list without any is an edition's or a volume's.
    if marks and marks[0][1].start() < start + _LONGEST_TITLE:
        # What follows the last entry may be the paper's own DOI, or a notice of its publisher's.
        first = marks[-1][1].end()
        lines = _LINE_END.finditer(text, first, min(end, first + _LONGEST_ENTRY))
        closed = (line.end() for line in lines if not _is_unfinished(text[first : line.end()]))
        ends = [*(mark.start() for _, mark in marks[1:]), next(closed, end)]
        yield from ((n, mark.end(), last) for (n, mark), last in zip(marks, ends, strict=True))


def _unnumbered(text: str, start: int, end: int) -> list[tuple[int, int, int]]:
    """Only the items of a list have a number, which is their place in it."""
    entries: list[tuple[int, int, int]] = []
    items = 0
    for line in _LINE.finditer(text, start, end):
        if line[1] == "- ":
            items += 1
            entries.append((items, *line.span(2)))
            continue
        # A PDF's entries may run together, and then one's DOI is followed by the next one's names.
        cuts = (line.start(2) + address.end for address in addresses_in(line[2]))
        for first, last in pairwise([line.start(2), *cuts, line.end()]):
            first += len(text[first:last]) - len(text[first:last].lstrip(". "))
            if entries and _goes_on(text[entries[-1][1] : entries[-1][2]], text[first:last]):
                entries[-1] = (*entries[-1][:2], last)
            else:
                entries.append((0, first, last))
    return [entry for entry in entries if entry[0] or _YEAR.search(text, entry[1], entry[2])]


def _goes_on(entry: str, following: str) -> bool:
    if len(entry) >= _LONGEST_ENTRY:
        return False
    if _is_unfinished(entry):
        return True
    # A line that is mostly names begins an entry whose year is on the next.
    names = _authors(following)
    is_names = names and "," in names[0] and names.end() > len(following) / 2
    return bool(_YEAR.search(entry)) and not (is_names or _YEAR.search(following))


def _is_unfinished(entry: str) -> bool:
    """Whether it has its authors, and its year or its title is yet to come."""
    if not (names := _authors(entry)):
        return False
    return not _YEAR.search(entry) or bool(_AFTER_AUTHORS.fullmatch(entry, names.end()))


def _authors(entry: str) -> re.Match[str] | None:
    """The names that an entry opens with, in whichever way of writing them reaches furthest."""
    lists = filter(None, (style.match(entry) for style in _AUTHOR_LISTS))
    return max(lists, key=lambda names: names.end(), default=None)


def _parts(written: str) -> tuple[str, str, str]:
    """Gives the title, the first author's surname and the year, as far as they can be told."""
    entry = _BACK_LINKS.sub("", " ".join(without_addresses(written).replace("#", " ").split()))
    names = _authors(entry)
    rest = entry
    if names:
        more = _MORE_NAMES.match(entry, names.end()) or names
        rest = _AFTER_AUTHORS.sub("", entry[more.end() :], count=1)
    quoted = _QUOTED.search(rest)
    if quoted and (not names or _BEFORE_TITLE.search(rest, 0, quoted.start())):
        title = quoted[1]
    else:
        title = found[0] if names and (found := _TITLE.match(rest)) else rest
    if len(title) > _LONGEST_TITLE:
        title = title[:_LONGEST_TITLE].rpartition(" ")[0] or title[:_LONGEST_TITLE]
    # A year in the title is seldom that of the work.
    year = _YEAR.search(entry.replace(title, " ", 1)) or _YEAR.search(entry)
    return title.strip(" .,;:"), names["surname"] if names else "", year[1] if year else ""


def _expanded(listed: str, last: str | None) -> Iterator[int]:
    for part in re.split("[,;]", f"{listed}-{last}" if last else listed):
        bounds = [int(number) for number in re.findall(r"\d+", part)]
        yield from range(max(bounds[0], 1), bounds[-1] + 1)
