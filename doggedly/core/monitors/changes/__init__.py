"""Rules that tell a change in what a source says from a change in how it says it."""

from doggedly.core.monitors.changes.across_sources import is_copy, reconcile
from doggedly.core.monitors.changes.edits import Edit, edit_between
from doggedly.core.monitors.changes.judging import Shift, SourceChanges, judge
from doggedly.core.monitors.changes.novelty import bears_on

__all__ = [
    "Edit",
    "Shift",
    "SourceChanges",
    "bears_on",
    "edit_between",
    "is_copy",
    "judge",
    "reconcile",
]
