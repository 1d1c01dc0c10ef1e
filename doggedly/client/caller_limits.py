"""What a caller may ask for, if they are not the one whose files and keys are at stake."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Goal, is_url
from doggedly.core.monitors.options import MonitorOptions
from doggedly.core.value import Value
from doggedly.settings import Settings, expand_home

REMOTE_MAX_BUDGET = 10.0


class CallerLimits(Value):
    """The folders that callers may have read, and the most they may spend. None is no limit."""

    folders: tuple[Path, ...] | None = None
    max_budget_usd: float | None = None

    @classmethod
    def for_callers(cls, settings: Settings, *, remote: bool) -> "CallerLimits":
        """Reads the limits from the settings. A local caller gets only those that are set."""
        listed = filter(None, map(str.strip, settings.doggedly_folders.split(",")))
        folders = tuple(expand_home(folder).resolve() for folder in listed)
        if missing := next((folder for folder in folders if not folder.is_dir()), None):
            cause = f"DOGGEDLY_FOLDERS names {missing}, which is not a folder."
            raise DoggedlyError(ErrorKind.USAGE, cause, "List folders, with commas between them.")
        ceiling = settings.doggedly_max_budget
        return cls(
            folders=folders if remote or folders else None,
            max_budget_usd=REMOTE_MAX_BUDGET if remote and ceiling is None else ceiling,
        )

    def admit(self, goal: Goal) -> Goal:
        """Returns the goal within the limits, or raises. Call it before opening its files."""
        names_file = isinstance(goal.persona, str) and goal.persona.lower().endswith(".toml")
        if self.folders is not None and (names_file or goal.prompts):
            fix = "Name a shipped persona, or give a persona's fields."
            raise _refused("This server takes no prompts and no persona file.", fix)
        is_given = "budget" in goal.model_fields_set
        budget = self.budget(goal.budget) if is_given else self.lowered(goal.budget)
        return goal.model_copy(update={"budget": budget, "sources": self.sources(goal.sources)})

    def admit_options(self, options: MonitorOptions) -> None:
        self.budget(options.monthly_budget or 0)
        if self.folders is not None and (options.markdown or options.atom):
            raise _refused("This server writes no files for its callers.", "Use another target.")

    def budget(self, usd: float) -> float:
        if usd > self.lowered(usd):
            cause = f"${usd:g} is over this server's ceiling of ${self.max_budget_usd:g}."
            raise _refused(cause, "Ask for less, or have DOGGEDLY_MAX_BUDGET raised.")
        return usd

    def lowered(self, usd: float) -> float:
        return usd if self.max_budget_usd is None else min(usd, self.max_budget_usd)

    def sources(self, sources: Sequence[str]) -> tuple[str, ...]:
        return tuple(source if is_url(source) else self._path(source) for source in sources)

    def _path(self, source: str) -> str:
        """Resolves an allowed path. The refusal is the same whether or not the path exists."""
        if self.folders is None:
            return source
        with suppress(OSError, RuntimeError, ValueError):
            path = Path(source).resolve()
            if any(map(path.is_relative_to, self.folders)):
                return str(path)
        allowed = ", ".join(map(str, self.folders))
        fix = f"Use a path under {allowed}." if allowed else "Have it added to DOGGEDLY_FOLDERS."
        raise _refused(f"{source!r:.100} is not in a folder that this server may read.", fix)


def _refused(cause: str, fix: str) -> DoggedlyError:
    return DoggedlyError(ErrorKind.FORBIDDEN, cause, fix)
