"""Operating Doggedly: the servers, the worker, the embedded stack and pruning."""

import asyncio
from threading import Timer
from typing import Annotated

from cyclopts import Parameter

from doggedly.cli.commands.shared import Json, open_client
from doggedly.cli.streams import Exit, emit_result, say
from doggedly.reports.wording import counted
from doggedly.settings import Settings

_Flag = Annotated[bool, Parameter(show_default=False)]


def serve(*, host: str = "127.0.0.1", port: int = 8420, json: Json = False) -> None:
    """Serve the web app and the REST API, until Ctrl-C or SIGTERM.

    Args:
        host: The address to listen on. Any but loopback needs DOGGEDLY_TOKEN.
        port: 0 takes a free one.
    """
    from doggedly.server import app

    def announce(url: str) -> None:
        emit_result({"url": url}, f"Doggedly is at {url}. Ctrl-C stops it; runs go on.", json=json)

    asyncio.run(app.serve(Settings.load(), host, port, announce))


async def mcp() -> None:
    """Serve an assistant over the Model Context Protocol, on stdin and stdout."""
    from doggedly.server.mcp.app import serve

    await serve(Settings.load())


def worker(*, json: Json = False) -> None:
    """Run a worker in the foreground, until Ctrl-C or SIGTERM."""
    from doggedly.local.stack import ensure_stack
    from doggedly.worker import serve

    settings = Settings.load()
    address = ensure_stack(settings, adopt_settings=True).address if settings.embedded else None
    say("Starting a worker. Ctrl-C stops it.")
    asyncio.run(serve(settings, address))
    emit_result({"stopped": True}, "The worker has stopped.", json=json)


async def doctor(*, json: Json = False) -> Exit:
    """Check each part of the set-up and print the fixes."""
    from doggedly.local.doctor import examine

    checks = await examine(Settings.load())
    healthy = all(check.ok for check in checks)
    width = max((len(check.name) for check in checks), default=0)
    lines = []
    for check in checks:
        lines.append(f"{'ok' if check.ok else 'FAIL':4}  {check.name:{width}}  {check.detail}")
        if check.fix:
            lines.append(f"{'':{width + 8}}{check.fix}")
    found = [{"name": c.name, "ok": c.ok, "detail": c.detail, "fix": c.fix} for c in checks]
    emit_result({"ok": healthy, "checks": found}, "\n".join(lines), json=json)
    return Exit.DONE if healthy else Exit.FAILURE


def down(*, json: Json = False) -> None:
    """Stop the embedded stack. Unfinished runs go on when it next starts."""
    from doggedly.local.stack import stop_stack

    notice = Timer(3, say, ["Stopping. The worker first waits for replies that it has paid for."])
    notice.start()
    try:
        stopped = stop_stack(Settings.load())
    finally:
        notice.cancel()
    text = "Stopped the embedded stack." if stopped else "The embedded stack was not running."
    emit_result({"stopped": stopped}, text, json=json)


async def prune(
    *,
    older_than: str,
    delete_runs: _Flag = False,
    delete_facts: _Flag = False,
    dry_run: _Flag = False,
    json: Json = False,
) -> None:
    """Remove old prompts, replies and unused snapshots. Reports stay whole.

    Args:
        older_than: An age, such as 12h, 90d or 52w.
        delete_runs: Also delete the runs that ended that long ago, with their reports.
        delete_facts: With --delete-runs, also the old remembered facts that no kept run used.
        dry_run: Only count what would go.
    """
    async with open_client() as client:
        pruned = await client.prune(
            older_than, delete_runs=delete_runs, delete_facts=delete_facts, dry_run=dry_run
        )
    parts = [counted(pruned.deleted_runs, "whole run")] if delete_runs else []
    parts += [counted(pruned.facts, "remembered fact")] if delete_facts else []
    parts += [counted(pruned.snapshots, "snapshot")]
    trimmed = counted(pruned.trimmed_runs, "run")
    listed = f"{', '.join(parts)} and the prompts and replies of {trimmed}"
    text = f"{'Would remove' if dry_run else 'Removed'} {listed}."
    emit_result(pruned, text, json=json)


TITLE = "Operate"
COMMANDS = {
    "serve": serve,
    "mcp": mcp,
    "worker": worker,
    "doctor": doctor,
    "prune": prune,
    "down": down,
}
