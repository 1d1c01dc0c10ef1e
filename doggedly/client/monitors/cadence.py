"""When a monitor fires: from options to Temporal's spec, and from any spec back to words."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from temporalio.client import (
    ScheduleCalendarSpec,
    ScheduleIntervalSpec,
    ScheduleRange,
    ScheduleSpec,
)

from doggedly.core.durations import duration_in_words
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.monitors.options import MonitorOptions


def spec_for(options: MonitorOptions, zone: str, current: ScheduleSpec | None) -> ScheduleSpec:
    if seconds := options.every_seconds:
        # Temporal counts intervals from 1970; the offset counts them from now.
        offset = timedelta(seconds=int(time.time()) % seconds)
        interval = ScheduleIntervalSpec(timedelta(seconds=seconds), offset)
        return ScheduleSpec(intervals=[interval], time_zone_name=zone)
    if options.cron:
        return ScheduleSpec(cron_expressions=[options.cron], time_zone_name=zone)
    if current:
        return replace(current, time_zone_name=zone)
    fix = 'Give --every, such as 6h, or --cron, such as "0 9 * * 1-5".'
    raise DoggedlyError(ErrorKind.USAGE, "The monitor needs a schedule.", fix)


def plain_interval(spec: ScheduleSpec) -> timedelta | None:
    """Returns the interval, if the spec is nothing more."""
    if len(spec.intervals) == 1 and not (spec.calendars or spec.cron_expressions or spec.skip):
        return spec.intervals[0].every
    return None


def in_words(spec: ScheduleSpec) -> str:
    seconds = (round(interval.every.total_seconds()) for interval in spec.intervals)
    parts = [f"every {duration_in_words(each)}" for each in seconds]
    parts += [f"cron {_cron_line(calendar)}" for calendar in spec.calendars]
    return (" and ".join(parts) or "never") + (", with exceptions" if spec.skip else "")


def _cron_line(calendar: ScheduleCalendarSpec) -> str:
    """Writes a calendar as a cron line. Temporal keeps only the calendar."""
    second, year = _field(calendar.second, 0, 59), _field(calendar.year, 0, 0)
    fields = [
        _field(calendar.minute, 0, 59),
        _field(calendar.hour, 0, 23),
        _field(calendar.day_of_month, 1, 31),
        _field(calendar.month, 1, 12),
        _field(calendar.day_of_week, 0, 6),
    ]
    if second != "0":
        return " ".join([second, *fields, year or "*"])
    return " ".join([*fields, year]).strip()


def _field(ranges: Sequence[ScheduleRange], first: int, last: int) -> str:
    parts = []
    for each in ranges:
        span = f"{each.start}-{each.end}" if each.end > each.start else str(each.start)
        span = "*" if (each.start, each.end) == (first, last) else span
        parts.append(f"{span}/{each.step}" if each.step > 1 else span)
    return ",".join(parts)
