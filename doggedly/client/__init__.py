"""The public Python API. Every front end goes through it."""

from doggedly.client.caller_limits import CallerLimits
from doggedly.client.choices import Choices
from doggedly.client.client import Client
from doggedly.core.audit import Audit
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.evidence import Snapshot
from doggedly.core.goal import Goal
from doggedly.core.monitors.options import Monitor, MonitorOptions
from doggedly.core.monitors.records import Check
from doggedly.core.progress import DailySpend, Event, Passage
from doggedly.core.report import Report
from doggedly.core.status import Status
from doggedly.memory.upkeep.pruning import Pruned
from doggedly.settings import Settings

__all__ = [
    "Audit",
    "CallerLimits",
    "Check",
    "Choices",
    "Client",
    "Confinement",
    "DailySpend",
    "DoggedlyError",
    "ErrorKind",
    "Event",
    "Goal",
    "Monitor",
    "MonitorOptions",
    "Passage",
    "Pruned",
    "Report",
    "Settings",
    "Snapshot",
    "Status",
]

# Its name in 0.1, which programs may still import.
Confinement = CallerLimits
