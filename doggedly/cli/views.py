"""A run's status, in words and tables."""

import shutil
import sys
from collections.abc import Container, Sequence
from datetime import datetime

from rich.cells import cell_len, set_cell_size

from doggedly.cli.streams import command_for
from doggedly.core.status import Status
from doggedly.reports.printable import one_line
from doggedly.reports.wording import STOPPED_BECAUSE, counted, describe_usage, dollars


def awaits_approval(run: Status) -> bool:
    return run.state == "paused" and run.phase == "awaiting approval"


def state_of(run: Status) -> str:
    if run.state == "running" or awaits_approval(run):
        return f"{run.state} ({run.phase})"
    if run.state == "finished" and run.report_status:
        return f"finished ({run.report_status.replace('_', ' ')})"
    return run.state


def tally(run: Status) -> str:
    cap = "" if run.budget_usd is None else f" of {dollars(run.budget_usd)}"
    found = f"{counted(run.sources, 'source')}, {counted(run.facts, 'fact')}"
    return f"{found}, {dollars(run.usage.cost_usd)}{cap}"


def next_step(run: Status) -> list[str]:
    """The commands that the user is likely to want now."""
    if awaits_approval(run):
        return [
            f"Approve the plan: {command_for('resume', run.id)}",
            f'Change it:        {command_for("redirect", run.id)} "WHAT TO CHANGE"',
            f"Cancel the run:   {command_for('cancel', run.id)}",
        ]
    if run.state == "paused":
        return [f"Resume it with: {command_for('resume', run.id)}"]
    if run.state == "running":
        return [f"Follow it with: {command_for('watch', run.id)}"]
    return [] if run.state == "failed" else [f"Read it with: {command_for('show', run.id)}"]


def describe_plan(run: Status) -> str:
    steps = (f"  {number}. {one_line(step)}" for number, step in enumerate(run.plan, 1))
    return "\n".join(["Plan", *steps])


def describe_run(run: Status) -> str:
    fields = {
        "Run": run.id,
        "Question": run.question,
        "State": state_of(run),
        "Step": run.step if run.state == "running" else None,
        "Stopped": run.stop_reason and f"because {STOPPED_BECAUSE[run.stop_reason]}",
        "Problem": run.problem and run.problem.cause,
        "Fix": run.problem and run.problem.fix,
        "Started": local_time(run.started_at),
        "Progress": tally(run),
        "Usage": describe_usage(run.usage),
        "Temporal UI": run.ui_url,
    }
    parts = [
        table([(name, text) for name, text in fields.items() if text]),
        describe_plan(run) if run.plan else "",
        _describe_spend(run) if run.spend else "",
        "\n".join(f"Note: {one_line(notice)}" for notice in run.notices),
        "\n".join(next_step(run)),
    ]
    return "\n\n".join(filter(None, parts))


def describe_runs(runs: Sequence[Status]) -> str:
    rows = [
        (r.id, state_of(r), local_time(r.started_at), dollars(r.usage.cost_usd), r.question)
        for r in runs
    ]
    return fitted(table([("ID", "STATE", "STARTED", "SPENT", "QUESTION"), *rows], figures={3}))


def fitted(text: str) -> str:
    """Cut to the width of the terminal, if there is one."""
    if not sys.stdout.isatty():
        return text
    width = max(shutil.get_terminal_size().columns, 80)
    return "\n".join(
        line if cell_len(line) <= width else f"{set_cell_size(line, width - 1)}…"
        for line in text.split("\n")
    )


def _describe_spend(run: Status) -> str:
    rows = [("STEP", "MODEL", "CALLS", "TOKENS IN", "TOKENS OUT", "COST")]
    for spend in run.spend:
        calls, read, written = spend.calls, spend.input_tokens, spend.output_tokens
        cost = dollars(spend.cost_usd)
        rows.append((spend.step, spend.model, f"{calls:,}", f"{read:,}", f"{written:,}", cost))
    return table(rows, figures=range(2, 6))


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def table(rows: Sequence[Sequence[str]], figures: Container[int] = ()) -> str:
    """One line a row, never wrapped, so that ids and links can be copied and searched for."""
    columns = []
    for index, column in enumerate(zip(*rows, strict=True)):
        cells = [one_line(cell) for cell in column]
        width = max(map(cell_len, cells))
        padded = ((cell, " " * (width - cell_len(cell))) for cell in cells)
        columns.append([pad + cell if index in figures else cell + pad for cell, pad in padded])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
