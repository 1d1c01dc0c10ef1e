"""What released versions left on disk: `VERSION-home.zip` and `VERSION-paused.zip`."""

import json
import shutil
from pathlib import Path

from sqlalchemy import select, update

from doggedly.store.tables.monitor_tables import monitors
from doggedly.store.tables.run_tables import bindings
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


def addresses_of(lab):
    return {name: value for name, value in lab.variables.items() if name.endswith("_BASE_URL")}


def readdress(connection, expected, lab):
    """Runs and monitors keep their providers, and the stand-ins have new ports each time."""
    for key, column in (
        (bindings.c.run_id, bindings.c.binding),
        (monitors.c.key, monitors.c.terms),
    ):
        for id, stored in connection.execute(select(key, column)).all():
            text = json.dumps(stored)
            for name, recorded in expected.get("addresses", {}).items():
                text = text.replace(f'"{recorded}"', f'"{lab.variables[name]}"')
            connection.execute(
                update(key.table).where(key == id).values({column: json.loads(text)})
            )


def as_released(today, released):
    """Today's JSON without the fields that have been added since."""
    if hasattr(today, "model_dump"):
        today = today.model_dump(mode="json")
    if isinstance(today, dict) and isinstance(released, dict):
        return {key: as_released(today[key], released[key]) for key in released if key in today}
    if isinstance(today, list) and isinstance(released, list):
        return [*map(as_released, today, released), *today[len(released) :]]
    return today
