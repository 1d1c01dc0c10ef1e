"""What released versions left on disk: `VERSION-home.zip` and `VERSION-paused.zip`."""

import json
import shutil
from pathlib import Path

from tests.compatibility import checksums

FOLDER = Path(__file__).parent / "releases"
MONITOR = "barrage"
HOOK_PATH = "/hook"


def archives(kind):
    return [name for name in checksums.listed(FOLDER) if name.endswith(f"-{kind}.zip")]


def unpack(name, home):
    """Returns what the release itself said about the contents."""
    shutil.unpack_archive(FOLDER / name, home)
    return json.loads((home / "expected.json").read_text())


def as_released(today, released):
    """Today's JSON without the fields that have been added since."""
    if hasattr(today, "model_dump"):
        today = today.model_dump(mode="json")
    if isinstance(today, dict) and isinstance(released, dict):
        return {key: as_released(today[key], released[key]) for key in released if key in today}
    if isinstance(today, list) and isinstance(released, list):
        return [*map(as_released, today, released), *today[len(released) :]]
    return today
