"""Monitors and their timelines, in words and tables. Times are in the monitor's own zone."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from doggedly.cli.streams import command_for
from doggedly.cli.views import fitted, table
from doggedly.core.goal import Goal
from doggedly.core.monitors.options import Monitor
from doggedly.core.monitors.records import Check
from doggedly.core.persona import Persona
from doggedly.reports.wording import counted, dollars


def describe_monitor(monitor: Monitor) -> str:
    mend = f"give it another with: {command_for('monitor edit', monitor.name)} --every 1d"
    each, month = dollars(monitor.goal.budget), dollars(monitor.monthly_budget_usd)
    most, spent = dollars(monitor.most_per_month_usd), dollars(monitor.spent_this_month_usd)
    sent = f"changes of {monitor.threshold} importance and up"
    sent += f", in a {monitor.digest} digest" if monitor.digest else ""
    secret = monitor.webhook_secret
    fields = {
        "Monitor": [monitor.name],
        "Question": [monitor.goal.question],
        "Sources": monitor.goal.sources,
        "Options": _options(monitor.goal),
        "State": [_state(monitor)],
        "Schedule": [f"{monitor.cadence} ({monitor.time_zone})" if monitor.cadence else mend],
        "Next checks": [_time(moment, monitor) for moment in monitor.next_times],
        "Budget": [f"{each} a check, {month} a month"],
        "Cost": [f"at most {most} a month; {spent} so far this month"],
        "Sends": [sent if monitor.targets else "nothing: it has no target"],
        "To": monitor.targets,
        "Webhook secret": [f"{secret}  (shown only this once)"] if secret else [],
    }
    return table(
        [
            ("" if index else name, line)
            for name, lines in fields.items()
            for index, line in enumerate(lines)
        ]
    )


def _options(goal: Goal) -> list[str]:
    """Lists the research options that are not at their defaults, and have no line of their own."""
    given = goal.model_dump(
        mode="json", exclude_defaults=True, exclude={"question", "sources", "budget"}
    )
    # These two hold whole files by now.
    given |= {"persona": goal.persona.name} if isinstance(goal.persona, Persona) else {}
    given |= {"prompts": list(goal.prompts)} if isinstance(goal.prompts, Mapping) else {}
    return [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in given.items()]


def describe_monitors(monitors: Sequence[Monitor]) -> str:
    rows = [("NAME", "STATE", "SCHEDULE", "NEXT", "LAST CHECK", "THIS MONTH", "QUESTION")]
    for each in monitors:
        when = _time(each.next_times[0], each) if each.next_times else "-"
        last = _outcome(each.latest_check) if each.latest_check else "-"
        spent, cadence = dollars(each.spent_this_month_usd), each.cadence or "-"
        rows.append((each.name, _state(each), cadence, when, last, spent, each.goal.question))
    return fitted(table(rows, figures={5}))


def describe_history(monitor: Monitor, checks: Sequence[Check]) -> str:
    if not checks:
        return f"No check yet. Take the baseline with: {command_for('monitor run', monitor.name)}"
    timeline = [("CHECK", "STARTED", "RESULT", "COST", "NOTE")]
    for check in checks:
        started, cost = _time(check.started_at, monitor), dollars(check.usage.cost_usd)
        timeline.append((str(check.number), started, _outcome(check), cost, _note(check)))
    sent = [(_time(d.due_at, monitor), d.target, d.state, d.cause) for d in monitor.deliveries]
    show = command_for("monitor show", monitor.name)
    parts = [
        table(timeline, figures={0, 3}),
        table([("DUE", "TARGET", "DELIVERY", "NOTE"), *sent]) if sent else "",
        f"One check:       {show} --check N\nThe full report: {show} --report",
    ]
    return "\n\n".join(filter(None, parts))


def after_a_reboot(*, embedded: bool) -> str:
    if not embedded:
        return "Checks need a running `doggedly worker`; after a reboot, start it again."
    return (
        "The embedded stack stays up while a monitor is active. After a reboot nothing is checked "
        "until a command, such as `doggedly monitor list`, starts it with your keys; then one "
        "check makes up for those missed. docs/monitors.md has systemd and launchd units."
    )


def _state(monitor: Monitor) -> str:
    if monitor.cadence is None:
        return "schedule deleted"
    return "paused" if monitor.paused else "active"


def _outcome(check: Check) -> str:
    return counted(len(check.changes), "change") if check.state == "changed" else check.state


def _note(check: Check) -> str:
    if check.problem:
        return check.problem.cause
    counts = {"down": check.coverage.down, "left to the next check": check.coverage.left}
    return ", ".join(f"{count} {words}" for words, count in counts.items() if count)


def _time(moment: datetime, monitor: Monitor) -> str:
    local = moment.astimezone(ZoneInfo(monitor.time_zone))
    return f"{local:%Y-%m-%d %H:%M:%S %Z}"
