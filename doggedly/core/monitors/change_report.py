"""Rules for a check's change report: its quotes, their order, and when the user is told."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from typing import get_args
from zoneinfo import ZoneInfo

from doggedly.core.errors import NEEDS_THE_USER
from doggedly.core.evidence import Snapshot
from doggedly.core.monitors.records import (
    Change,
    ChangeKind,
    Check,
    Importance,
    MonitorConfig,
    Quoted,
)
from doggedly.core.report import Report, ReportFact
from doggedly.core.run.working_memory import Finding
from doggedly.core.text.passages import context_at
from doggedly.core.text.terms import terms

FAILURES_BEFORE_TELLING = 3
DIGEST_TIME = time(8)

_IMPORTANCE: tuple[Importance, ...] = get_args(Importance)


def quote_of(finding: Finding, snapshot: Snapshot, seen_at: datetime | None) -> Quoted:
    document = snapshot.document
    page = document.page_at(finding.start)
    return Quoted(
        claim=finding.claim,
        quote=document.text[finding.start : finding.end],
        confidence=finding.confidence,
        page=page,
        context=context_at(document, finding.start) or None,
        ocr=page in document.ocr_pages,
        header=finding.header or None,
        url=snapshot.url,
        title=document.title,
        sha256=snapshot.sha256,
        published=document.published,
        fetched_at=seen_at or snapshot.fetched_at,
    )


def quotes_of(report: Report) -> list[Quoted]:
    """Lists a report's facts with their sources, the cited ones first."""
    sources, cited = {source.id: source for source in report.sources}, _cited(report)
    record = {"url", "title", "sha256", "published", "fetched_at"}
    return [
        Quoted(**dict(fact), **sources[fact.source_id].model_dump(include=record), run_id=report.id)
        for fact in sorted(report.facts, key=lambda fact: fact.id not in cited)
    ]


def ranked(changes: Sequence[Change], old: Report | None, new: Report | None) -> list[Change]:
    """Sorts changes. Each is as important as either side is in the full report that holds it."""
    weighed = []
    for change in changes:
        (before, was), (after, now) = _placed(change.before, old), _placed(change.after, new)
        # With no new report to go by, a new claim is not taken for a minor one.
        now = "medium" if change.after and not new else now
        importance = min(was, now, key=_IMPORTANCE.index)
        weighed.append(Change(kind=change.kind, importance=importance, before=before, after=after))
    kinds = get_args(ChangeKind)
    return sorted(weighed, key=lambda c: (_IMPORTANCE.index(c.importance), kinds.index(c.kind)))


def worth_telling(check: Check, threshold: Importance) -> tuple[Change, ...]:
    least = _IMPORTANCE.index(threshold)
    return tuple(each for each in check.changes if _IMPORTANCE.index(each.importance) <= least)


def failures_to_tell(latest: Sequence[Check]) -> list[Check]:
    """The run of failed checks, oldest first, at the one check that makes it worth a notice.

    `latest` is newest first, and reaches one check further back than the limit.
    """
    streak: list[Check] = []
    for check in latest:
        if not check.problem:
            break
        streak.insert(0, check)
    return streak if _is_serious(streak) and not _is_serious(streak[:-1]) else []


def next_digest(config: MonitorConfig, now: datetime) -> datetime:
    """The coming morning in the monitor's time zone, or the coming Monday's."""
    zone = ZoneInfo(config.time_zone)
    due = datetime.combine(now.astimezone(zone).date(), DIGEST_TIME, zone)
    while due.astimezone(UTC) <= now or (config.digest == "weekly" and due.weekday()):
        due += timedelta(days=1)
    return due


def _is_serious(streak: Sequence[Check]) -> bool:
    needs_the_user = any(each.problem and each.problem.kind in NEEDS_THE_USER for each in streak)
    return needs_the_user or len(streak) >= FAILURES_BEFORE_TELLING


def _placed(side: Quoted | None, report: Report | None) -> tuple[Quoted | None, Importance]:
    if not (side and report):
        return side, "low"
    here = {source.id: source.sha256 for source in report.sources if source.url == side.url}
    cited = _cited(report)

    def importance(fact: ReportFact) -> Importance:
        if fact.id in report.answer_fact_ids:
            return "high"
        return "medium" if fact.id in cited else "low"

    facts = [fact for fact in report.facts if fact.source_id in here]
    holding = [fact for fact in facts if side.quote in fact.quote or fact.quote in side.quote]
    if not holding:
        # The report may have the quote as earlier readers gave it.
        words = set(terms(side.quote))
        alike = (
            fact for fact in facts if here[fact.source_id] != side.sha256 and _is_alike(words, fact)
        )
        return side, min(map(importance, alike), key=_IMPORTANCE.index, default="low")
    holding = [fact for fact in holding if fact.context == side.context] or holding
    fact = min(holding, key=lambda fact: _IMPORTANCE.index(importance(fact)))
    known = fact.model_dump(include={"id", "source_id", "status", "confidence"})
    return side.model_copy(update=known | {"run_id": report.id}), importance(fact)


def _is_alike(words: set[str], fact: ReportFact) -> bool:
    own = set(terms(fact.quote))
    return 3 * len(words & own) >= len(words) + len(own) > 0


def _cited(report: Report) -> set[str]:
    lines = (line for section in report.sections for line in section.statements)
    return {
        *report.answer_fact_ids,
        *(id for line in lines for id in line.fact_ids),
        *(id for dispute in report.disputes for side in dispute.sides for id in side),
    }
