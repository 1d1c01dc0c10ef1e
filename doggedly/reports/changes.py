"""What a monitor's check found, and the notices that tell of it, laid out for a person."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import get_args

from doggedly.core.monitors.records import Change, ChangeKind, Check, Notice, Quoted
from doggedly.reports import markdown
from doggedly.reports.blocks import Address, Block, Heading, ItemList, Mark, Paragraph, Quote
from doggedly.reports.links import link_to, readable
from doggedly.reports.passages import place_of, read_passage, with_headers
from doggedly.reports.printable import one_line
from doggedly.reports.wording import counted, dollars


def render_check(check: Check) -> str:
    """Markdown that opens with the outcome, and ends in a newline."""
    blocks = [
        Heading(1, one_line(f"{check.monitor}: {outcome(check)}")),
        _line("Question:", check.question),
        *_findings(check, level=2),
        *_next_step(check),
    ]
    return markdown.write(blocks) + "\n"


def render_notice(notice: Notice) -> str:
    """Markdown that opens with the headline, and ends in a newline."""
    return markdown.write(outline_notice(notice)) + "\n"


def outline_notice(notice: Notice) -> list[Block]:
    blocks: list[Block] = [Heading(1, headline(notice)), _line("Question:", notice.question)]
    if notice.kind == "failing":
        # The newest failure is the one to mend; the others only show since when.
        for latest in notice.checks[-1:]:
            blocks += [*_trouble(latest), *_findings(latest, level=2)]
        if earlier := notice.checks[:-1]:
            items: list[list[Block]] = [[_line(f"{_named(c)}:", outcome(c))] for c in earlier]
            blocks += [Heading(2, "Earlier checks"), ItemList(items)]
    elif len(notice.checks) == 1:
        blocks += [*_trouble(notice.checks[0]), *_findings(notice.checks[0], level=2)]
    else:
        for check in notice.checks:
            blocks += [Heading(2, f"Check {check.number}: {outcome(check)}")]
            blocks += _findings(check, level=3)
    for latest in [check for check in notice.checks if check.report_id][-1:]:
        blocks += _next_step(latest)
    return blocks


def headline(notice: Notice) -> str:
    changes = [change for check in notice.checks for change in check.changes]
    match notice.kind:
        case "changes":
            news = _tally(changes)
        case "digest":
            news = f"digest of {_tally(changes)}"
        case "failing":
            news = "checks keep failing" if len(notice.checks) > 1 else "a check failed"
    return one_line(f"{notice.monitor}: {news}")


def outcome(check: Check) -> str:
    match check.state:
        case "running":
            return "still checking"
        case "baseline":
            return "baseline taken"
        case "changed":
            return _tally(list(check.changes))
        case "failed" if check.problem:
            return one_line(f"failed. {check.problem.cause} {check.problem.fix}")
        case "failed":
            return "failed"
        case "unchanged":
            partial = check.coverage.down or check.coverage.left or check.coverage.unsure
            return "nothing changed in what could be checked" if partial else "nothing changed"


def _tally(changes: list[Change]) -> str:
    kinds = Counter(change.kind for change in changes)
    parts = ", ".join(f"{kinds[kind]} {kind}" for kind in get_args(ChangeKind) if kinds[kind])
    return f"{counted(len(changes), 'change')} ({parts})" if changes else "no changes"


def _trouble(check: Check) -> Iterator[Block]:
    if check.problem:
        yield _line("Cause:", check.problem.cause)
        if check.problem.fix:
            yield _line("Fix:", check.problem.fix)


def _findings(check: Check, *, level: int) -> Iterator[Block]:
    for number, change in enumerate(check.changes, 1):
        yield Heading(
            level, f"{number}. {change.kind.capitalize()}, {change.importance} importance"
        )
        for label, side in (("Before:", change.before), ("Now:", change.after)):
            if side:
                yield from _side(label, side)
        if change.kind == "withdrawn":
            yield Paragraph((Mark("Now:", strong=True), Mark("the source no longer says this.")))
    if check.changes:
        yield Heading(level, "About this check")
    yield ItemList([[line] for line in _account(check)])


def _side(label: str, side: Quoted) -> Iterator[Block]:
    claim = one_line(side.claim)
    restated = [claim] if claim and claim != one_line(side.quote) else []
    place = filter(None, [place_of(side, "")])
    yield Paragraph((Mark(label, strong=True), *(f"({each})" for each in place), *restated))
    if passage := list(read_passage(with_headers(side.quote, [side]), quoted=True)):
        yield Quote([*passage])
    facts = [
        f"page {side.page}" if side.page else "",
        "read by OCR" if side.ocr else "",
        f"published {one_line(side.published)}" if side.published else "",
        f"read {_moment(side.fetched_at)}",
    ]
    address = Address(side.url if link_to(side.url) else readable(side.url))
    title = filter(None, [one_line(side.title)])
    yield Paragraph((Mark("Source:"), *title, address, f"({', '.join(filter(None, facts))})"))


def _account(check: Check) -> Iterator[Paragraph]:
    yield Paragraph((Mark(f"{_named(check)}."),))
    covered = check.coverage
    if covered.checked:
        text = f"{covered.checked:,} checked, {covered.changed:,} with changed text."
        yield _line("Sources, feeds and searches:", text)
    if covered.down:
        yield _line("Down:", f"{covered.down:,}. A source that is down withdraws nothing.")
    if covered.left:
        yield _line("Left for the next check:", f"{covered.left:,}.")
    for gap in check.gaps:
        yield _line("Gap:", gap)
    calls = counted(check.usage.model_calls, "model call")
    yield _line("Cost:", f"{dollars(check.usage.cost_usd)}, {calls}.")


def _next_step(check: Check) -> list[Block]:
    if not check.report_id:
        return []
    return [_line("The current full report:", f"`doggedly show {check.report_id}`")]


def _line(label: str, text: str) -> Paragraph:
    return Paragraph((Mark(label), one_line(text)))


def _named(check: Check) -> str:
    return f"Check {check.number}, {_moment(check.started_at)}"


def _moment(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
