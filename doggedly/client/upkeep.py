"""Keeping the database from growing for ever."""

from datetime import UTC, datetime, timedelta

from doggedly.client.session import Session
from doggedly.core.durations import parse_duration
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.pruned import Pruned

_OLDEST = timedelta(weeks=9999)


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

        # Taking "90" for seconds, or "6m" for minutes, would delete everything.
        age = parse_duration(str(older_than), units="hdw")
        if age is None or age > _OLDEST.total_seconds():
            cause, fix = f"{older_than!r:.40} is not an age.", "Write it like 12h, 90d or 52w."
            raise DoggedlyError(ErrorKind.USAGE, cause, fix)
        if delete_facts and not delete_runs:
            cause = "A remembered fact stays as long as a run that used it."
            raise DoggedlyError(ErrorKind.USAGE, cause, "Add --delete-runs.")
        return await pruning.prune(
            self._database,
            datetime.now(UTC) - timedelta(seconds=age),
            delete_runs=delete_runs,
            delete_facts=delete_facts,
            dry_run=dry_run,
        )
