"""Checks the goal and the options of a monitor, and applies them to its configuration."""

from collections.abc import Collection, Mapping
from typing import get_args

from doggedly.client import intake
from doggedly.client.caller_limits import CallerLimits
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import OPTIONS, Goal, option_name, parse_goal, require_offered
from doggedly.core.monitors.options import MonitorOptions
from doggedly.core.monitors.records import MonitorConfig, Target, TargetKind
from doggedly.monitors.delivery.sender import require_usable
from doggedly.monitors.delivery.targets import new_secret, parse_target
from doggedly.settings import Settings

GoalLike = Goal | str | Mapping[str, object]

_KINDS: tuple[TargetKind, ...] = get_args(TargetKind)
_CLEARABLE = (*_KINDS, "digest", *OPTIONS)
# Checking these takes keys and files, which a change of budget should not need.
_SETTLED = ("sources", "search", "model", "persona", "prompts")


def parse_clear(names: Collection[str]) -> set[str]:
    cleared = {option_name(name) for name in ([names] if isinstance(names, str) else names)}
    if unknown := sorted(cleared.difference(_CLEARABLE)):
        fix = f"Choose from: {', '.join(_CLEARABLE)}."
        raise DoggedlyError(ErrorKind.USAGE, f"{unknown[0]!r:.60} cannot be cleared.", fix)
    return cleared


def new_goal(settings: Settings, limits: CallerLimits, given: GoalLike) -> Goal:
    goal = limits.admit(given if isinstance(given, Goal) else parse_goal(given))
    require_offered(goal, "monitor", "A monitor")
    return intake.checked_goal(settings, goal)


def changed_goal(
    settings: Settings, limits: CallerLimits, old: Goal, changes: GoalLike, cleared: set[str]
) -> Goal:
    if isinstance(changes, Goal):
        changes = changes.model_dump(exclude_unset=True)
    elif isinstance(changes, str):
        changes = {"question": changes}
    goal = limits.admit(parse_goal({**old.model_dump(exclude=cleared), **changes}))
    require_offered(goal, "monitor", "A monitor")
    if all(getattr(goal, name) == getattr(old, name) for name in _SETTLED):
        return goal
    return intake.checked_goal(settings, goal)


def with_goal(settings: Settings, config: MonitorConfig, goal: Goal) -> MonitorConfig:
    """Replaces the goal. Only another model moves the monitor to today's providers."""
    same_model = goal.model == config.goal.model
    binding = config.binding if same_model else intake.binding_for(settings, goal)
    return config.model_copy(update={"goal": goal, "binding": binding})


async def with_options(
    settings: Settings,
    config: MonitorConfig,
    options: MonitorOptions,
    cleared: Collection[str] = (),
) -> tuple[MonitorConfig, str | None]:
    """Applies the options, and also returns the webhook secret if one had to be made."""
    secret = options.webhook_secret or next((t.secret for t in config.targets if t.secret), "")
    made = new_secret() if options.webhook and not secret else None
    targets: list[Target] = []
    for kind in _KINDS:
        addresses = getattr(options, kind)
        if addresses is None:
            addresses = [
                t.address for t in config.targets if t.kind == kind and kind not in cleared
            ]
        signed_with = (made or secret) if kind == "webhook" else ""
        targets += [parse_target(kind, address, signed_with) for address in addresses]
    if options.webhook_secret and not any(target.kind == "webhook" for target in targets):
        cause = "There is a webhook secret, but no webhook."
        raise DoggedlyError(ErrorKind.USAGE, cause, "Give --webhook too.")
    for target in targets:
        if target not in config.targets:
            await require_usable(settings, target)
    changes = {"digest": None} if "digest" in cleared else {}
    plain = {"time_zone", "monthly_budget", "threshold", "digest"}
    given = options.model_dump(include=plain, exclude_none=True)
    update = {**changes, **given, "targets": tuple(dict.fromkeys(targets))}
    return config.model_copy(update=update), made
