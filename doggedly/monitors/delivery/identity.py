"""A notice's id in the forms that mail, feeds and file systems accept."""

import re
from uuid import NAMESPACE_URL, UUID, uuid5

from doggedly.core.monitors.records import Notice


def uuid_of(notice: Notice) -> UUID:
    return uuid5(NAMESPACE_URL, f"doggedly:notice:{notice.id}")


def file_stem(notice: Notice) -> str:
    """The id itself where that is a safe name. Different ids never share one."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", notice.id)[:120].strip("-")
    return stem if stem == notice.id else f"{stem}-{uuid_of(notice).hex[:12]}".lstrip("-")
