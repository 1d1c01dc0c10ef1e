"""Keeping the database from growing for ever."""

import re
from datetime import UTC, datetime, timedelta

from doggedly.client.session import Session
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.pruned import Pruned

_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


class Upkeep(Session):
    async def prune(
        self,
        older_than: str,
        *,
        delete_runs: bool = False,
        delete_facts: bool = False,
        dry_run: bool = False,
    ) -> Pruned:
        """Keeps every report, with all that its audit needs, unless `delete_runs` is set."""
        from doggedly.memory.upkeep import pruning

        # A bare number is refused: taking days for seconds would delete everything.
        age = re.fullmatch(r"([0-9]{1,4})([hdw])", str(older_than).strip())
        if not age:
            cause, fix = f"{older_than!r:.40} is not an age.", "Write it like 12h, 90d or 52w."
            raise DoggedlyError(ErrorKind.USAGE, cause, fix)
        if delete_facts and not delete_runs:
            cause = "A remembered fact stays as long as a run that used it."
            raise DoggedlyError(ErrorKind.USAGE, cause, "Add --delete-runs.")
        return await pruning.prune(
            self._database,
            datetime.now(UTC) - int(age[1]) * _UNITS[age[2]],
            delete_runs=delete_runs,
            delete_facts=delete_facts,
            dry_run=dry_run,
        )
