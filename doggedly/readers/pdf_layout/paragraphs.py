"""From lines in reading order to headings, tables and paragraphs that run on across pages."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

from doggedly.core.text.sentences import split_sentences
from doggedly.readers.blocks import unwrap
from doggedly.readers.pdf_layout.lines import BULLET, Line

_ITEM = re.compile(rf"{BULLET.pattern}|\[\d{{1,3}}\] (?![a-z])|\^\d{{1,2}} ?|\[[x ]\] ")
_NUMBERED = re.compile(r"(?:\d{1,2}[.)]|\(\w{1,4}\)|[-–]) ")
CAPTION = re.compile(r"(?:Table|Figure|Fig\.) ?\d+(?:[:.] | [A-Z]|$)", re.I)
FINISHED = re.compile(r"[.!?:。！？][\"”’)\]」]*(?:\^[\d,–]+|\[[\d,– ]+\])?$")
_SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z])(?:\.\d{1,2})+\.? [A-Z]")
_TITLED_PART = re.compile(r"[A-Z]\w+ \d{1,2}[A-Z]?\. [^.]+\.")
_BYLINE = re.compile(r",.*,|[†‡∗]|\[\d")
_CODE = re.compile(r"[={}]|\w_\w|\w[(\[]|;$|(?<!:)//")
_LONGEST_HEADING = 200

_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN = re.compile(r"[\w-]*\w(?=-$)")
_OPEN_ADDRESS = re.compile(r"(?:https?:|www\.)(?:\S*[/_=-])?$")
_SHORTEST_PART = 3


@dataclass
class Block:
    """An `aside` is a caption, or text in smaller type than the body's, such as a footnote."""

    kind: Literal["body", "heading", "aside", "table", "code"]
    lines: list[Line]


def blocks_of(lines: list[Line]) -> list[Block]:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += 1 if line.table else len(line.text)
    body_size = sizes.most_common(1)[0][0]
    steps = Counter(
        round((b.y - a.y) / b.size, 1)
        for a, b in pairwise(lines)
        if _is_below(a, b) and b.text[0].islower()
    )
    leading = steps.most_common(1)[0][0] if steps else 1.3
    blocks: list[Block] = []
    for code, run in groupby(zip(_listings(lines), lines, strict=True), lambda each: each[0]):
        part = [line for _, line in run]
        if code:
            blocks += (Block("code", list(each)) for _, each in groupby(part, lambda x: x.page))
        else:
            blocks += (_classified(group, body_size) for group in _paragraphs(part, leading))
    for title, block in pairwise(blocks):
        first = block.lines[0]
        is_below_title = title.kind == block.kind == "heading" and first.size < title.lines[0].size
        if first.page == 1 and is_below_title and _BYLINE.search(first.text):
            block.kind = "body"
    return _mended(blocks)


class Hyphens:
    """Tells whether a hyphen at a line's end belongs to the word, by the document's own words."""

    def __init__(self, lines: Iterable[str]) -> None:
        whole = re.sub(r"\w{1,40}-\n\w+", " ", "\n".join(lines).lower())
        compounds = set(_WORD.findall(whole))
        self._words = {part for word in compounds for part in word.split("-")}
        self._pairs = set(re.findall(r"\b(?=(\w+-\w+))", " ".join(compounds)))

    def joined(self, text: str) -> str:
        """Makes one line of several."""
        lines = [line for line in text.split("\n") if line] or [""]
        return "".join([*(self.ending(*pair) for pair in pairwise(lines)), lines[-1]])

    def ending(self, line: str, following: str) -> str:
        """The line as it stands before the next one in a paragraph."""
        if _OPEN_ADDRESS.search(line) and re.match(r"\S*[/._-]\w", following):
            return line
        start, end = _BROKEN.search(line[-60:]), re.match(r"\w+", following)
        if start and end:
            if end[0] in ("and", "or") and (start[0] + end[0]).lower() not in self._words:
                return f"{line} "  # as in "pre- and post-war"
            return line if self._is_compound(start[0], end[0]) else line[:-1]
        is_closed_up = re.search(r"\S[–—]$", line) or " " not in unwrap(
            f"{line[-1]}\n{following[0]}"
        )
        return line if is_closed_up else f"{line} "

    def _is_compound(self, start: str, end: str) -> bool:
        left, right = start.rpartition("-")[2].lower(), end.lower()
        if left + right in self._words and not (left[-1].isdigit() or right[0].isdigit()):
            return False
        if f"{left}-{right}" in self._pairs or not (left[-1].isalpha() and right[0].isalpha()):
            return True
        if end[0].isupper() != start[-1].isupper():
            return True
        return all(len(part) >= _SHORTEST_PART and part in self._words for part in (left, right))


def _listings(lines: list[Line]) -> Iterator[bool]:
    """Tells of each line whether it is in a listing of code. A typed letter is monospaced too."""
    for monospaced, group in groupby(lines, lambda line: line.monospaced and not line.table):
        run = [bool(monospaced and _CODE.search(line.text)) for line in group]
        yield from [len(run) > 1 and sum(run) >= len(run) / 3] * len(run)


def _paragraphs(lines: list[Line], leading: float) -> list[list[Line]]:
    groups: list[list[Line]] = []
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        if groups and _continues(groups[-1], line, following, leading):
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups


def _is_below(above: Line, line: Line) -> bool:
    overlaps = line.left < above.right and above.left < line.right
    return above.page == line.page and overlaps and 0 < line.y - above.y < 3 * line.size


def _same_size(one: Line, other: Line) -> bool:
    return abs(one.size - other.size) < 0.06 * one.size


def _continues(group: list[Line], line: Line, following: Line | None, leading: float) -> bool:
    last = group[-1]
    if not (_is_below(last, line) and _same_size(last, line)):
        return False
    if last.table or line.table or last.spaced or line.spaced:
        return False
    # A line with raised text in it is set lower.
    slack = 0.6 if line.text[0].islower() and not FINISHED.search(last.text) else 0.25
    if line.y - last.y > (leading + slack) * line.size or _ITEM.match(line.text):
        return False
    if line.text[0].islower() or last.text.endswith("-"):
        return True
    if last.bold != line.bold and (FINISHED.search(last.text) or all(x.bold for x in group)):
        return False
    room = max(each.right for each in (*group[-3:], line)) - last.right
    next_word = line.text.split()[0][:20]
    stops_short = room > (0.6 * len(next_word) + 2) * line.size
    if not FINISHED.search(last.text):
        return line.bold or not stops_short
    goes_back = following and _is_below(line, following) and following.left < line.left - 2
    is_indented = line.left > last.left + 0.5 * line.size and goes_back
    return not (stops_short or is_indented or _NUMBERED.match(line.text))


def _classified(lines: list[Line], body_size: float) -> Block:
    first, text = lines[0], " ".join(line.text for line in lines)
    if first.table:
        return Block("table", lines)
    if CAPTION.match(text) or first.size < 0.9 * body_size:
        return Block("aside", lines)
    stands_out = first.size > 1.12 * body_size or all(line.bold for line in lines)
    is_capitals = len(lines) == 1 and text.isupper() and len(text.split()) > 1 and not first.spaced
    stands_out |= is_capitals and text[-1].isalpha()
    is_sentence = text.endswith((".", ",")) and not _TITLED_PART.fullmatch(text)
    is_short = len(text) < _LONGEST_HEADING and len(lines) < 5 and not is_sentence
    is_worded = sum(map(str.isalpha, text)) > len(text) / 2 and not text[0].islower()
    is_numbered = len(lines) == 1 and _SECTION_NUMBER.match(text) and ". " not in text[8:]
    if is_short and is_worded and (stands_out or is_numbered):
        return Block("heading", lines)
    return Block("aside" if first.size < 0.95 * body_size else "body", lines)


def _mended(blocks: list[Block]) -> list[Block]:
    """Joins each paragraph that the end of a column or a page cut in two."""
    done: list[Block] = []
    for block in blocks:
        at = _start_of(block, done)
        if at is None:
            done.append(block)
            continue
        start, between = done[at], done[at + 1 :]
        # What interrupted the sentence moves out of its way, yet stays among its own page's text.
        earlier = [each for each in between if each.lines[0].page < block.lines[0].page]
        head, tail = before_last_sentence(start.lines) if earlier else ([], start.lines)
        finished = [Block(start.kind, head)] if head else []
        whole = Block(start.kind, tail + block.lines)
        done[at:] = [*finished, *earlier, whole, *between[len(earlier) :]]
    return done


def _start_of(block: Block, done: list[Block]) -> int | None:
    first = block.lines[0]
    if block.kind not in ("body", "aside") or CAPTION.match(first.text) or _ITEM.match(first.text):
        return None
    for at in range(len(done) - 1, max(len(done) - 80, -1), -1):
        other, last = done[at], done[at].lines[-1]
        if last.page < first.page - 1:
            break
        if other.kind in ("heading", "code") and (
            _is_below(last, first) or not first.text[0].islower()
        ):
            break
        is_prose = len(other.lines) > 1 or len(last.text) > 30
        if other.kind != block.kind or not (is_prose and _same_size(last, first)) or last.spaced:
            continue
        if CAPTION.match(other.lines[0].text):
            continue
        return at if _runs_on(other.lines, block.lines) else None
    return None


def _runs_on(before: list[Line], after: list[Line]) -> bool:
    last, first = before[-1], after[0]
    is_finished = FINISHED.search(last.text)
    if first.text[0].islower() and not first.spaced:
        return not is_finished or last.text.endswith(":")
    if is_finished or first.spaced:
        return False
    is_full = len(before) > 1 and last.right > before[-2].right - 3 * last.size
    has_turned = first.page > last.page or (first.y < last.y and first.left > last.right)
    return is_full and has_turned and (len(after) > 1 or bool(FINISHED.search(first.text)))


def before_last_sentence(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    text = " ".join(line.text for line in lines)
    spans = split_sentences(text)
    cut = spans[-1].start if len(spans) > 1 else 0
    head, tail = [], []
    for line in lines:
        before, after = line.text[: max(cut, 0)].strip(), line.text[max(cut, 0) :]
        head += [line._replace(text=before)] if before else []
        tail += [line._replace(text=after)] if after else []
        cut -= len(line.text) + 1
    return head, tail
