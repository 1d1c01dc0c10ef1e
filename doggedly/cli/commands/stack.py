"""The servers, the worker and the embedded stack."""

from doggedly.cli.commands.prune import prune
from doggedly.cli.commands.shared import Json
from doggedly.cli.streams import Exit, emit_result, say


def serve(*, host: str = "127.0.0.1", port: int = 8420, json: Json = False) -> None:
    """Serve the web app and the REST API, until Ctrl-C or SIGTERM.

    Parameters
    ----------
    host
        The address to listen on. Any but loopback needs DOGGEDLY_TOKEN.
    port
        0 takes a free one.
    """
    import asyncio

    from doggedly.server import app
    from doggedly.settings import Settings

    def announce(url: str) -> None:
        emit_result({"url": url}, f"Doggedly is at {url}. Ctrl-C stops it; runs go on.", json=json)

    asyncio.run(app.serve(Settings.load(), host, port, announce))


async def mcp() -> None:
    """Serve an assistant over the Model Context Protocol, on stdin and stdout."""
    from doggedly.server.mcp.app import serve
    from doggedly.settings import Settings

    await serve(Settings.load())


def worker(*, json: Json = False) -> None:
    """Run a worker in the foreground, until Ctrl-C or SIGTERM."""
    import asyncio

    from doggedly.local.stack import ensure_stack
    from doggedly.settings import Settings
    from doggedly.worker import serve

    settings = Settings.load()
    address = ensure_stack(settings, adopt_settings=True).address if settings.embedded else None
    say("Starting a worker. Ctrl-C stops it.")
    asyncio.run(serve(settings, address))
    emit_result({"stopped": True}, "The worker has stopped.", json=json)


async def doctor(*, json: Json = False) -> Exit:
    """Check each part of the set-up and print the fixes."""
    from doggedly.local.doctor import examine
    from doggedly.settings import Settings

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
    from threading import Timer

    from doggedly.local.stack import stop_stack
    from doggedly.settings import Settings

    notice = Timer(3, say, ["Stopping. The worker first waits for replies that it has paid for."])
    notice.start()
    try:
        stopped = stop_stack(Settings.load())
    finally:
        notice.cancel()
    text = "Stopped the embedded stack." if stopped else "The embedded stack was not running."
    emit_result({"stopped": stopped}, text, json=json)


TITLE = "Operate"
COMMANDS = {
    "serve": serve,
    "mcp": mcp,
    "worker": worker,
    "doctor": doctor,
    "prune": prune,
    "down": down,
}
