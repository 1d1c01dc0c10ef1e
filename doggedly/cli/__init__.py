"""The command line. It holds no rule of its own: every command calls `doggedly.client`.

The client, the servers and the worker take a second to import, so a command imports them only when
it runs, and --help stays quick.
"""

import asyncio
import inspect
import io
import itertools
import os
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Group, Parameter, UnusedCliTokensError

from doggedly.cli.commands import (
    audit,
    evaluate,
    memory,
    monitor,
    read,
    research,
    runs,
    stack,
    steering,
)
from doggedly.cli.streams import Exit, emit_json, say
from doggedly.core.errors import DoggedlyError, ErrorKind


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    tokens = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected report is UTF-8, like one written with -o, whatever the locale.
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="replace")
    try:
        return _run_and_explain(tokens)
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BrokenPipeError:
        return Exit.CLOSED_PIPE


def build_app() -> App:
    app = App(
        name="doggedly",
        help="Research a question and get a cited report, within a budget.",
        help_format="plaintext",
        version=lambda: version("doggedly"),
        default_parameter=Parameter(negative=(), json_list=False),
    )
    for position, module in enumerate((research, runs, steering, audit, read, evaluate, stack)):
        _add_commands(app, module.COMMANDS, Group(module.TITLE, sort_key=position))
    for word, module in (("memory", memory), ("monitor", monitor)):
        group = Group(module.TITLE, sort_key=position - 0.5)
        family = App(name=word, help=module.HELP, group=group, version_flags=())
        app.command(family)
        _add_commands(family, module.COMMANDS)
    for flag in ("--help", "--version"):
        app[flag].group = "Options"
    return app


def _add_commands(
    app: App, commands: Mapping[str, Callable[..., object]], group: Group | None = None
) -> None:
    for order, (name, command) in enumerate(commands.items()):
        app.command(command, name=name, group=group, sort_key=order, version_flags=())


def _run_and_explain(tokens: list[str]) -> int:
    try:
        return _run(tokens)
    except DoggedlyError as error:
        failure = error
    except BrokenPipeError:
        raise
    except Exception as error:  # noqa: BLE001 - even a bug must give --json callers an answer
        if os.environ.get("LOG_LEVEL", "").upper() == "DEBUG":
            traceback.print_exc()
        failure = _explained(error)
    say(f"Error: {failure}")
    # Read from the tokens, because the failure may be that they did not parse.
    if "--json" in itertools.takewhile("--".__ne__, tokens):
        emit_json({"error": {"kind": failure.kind, "cause": failure.cause, "fix": failure.fix}})
    return Exit.USAGE if failure.kind == ErrorKind.USAGE else Exit.FAILURE


def _explained(error: Exception) -> DoggedlyError:
    from doggedly.store.database import OUTAGES, outage_error

    if isinstance(error, OUTAGES):
        return outage_error(error)
    return DoggedlyError(
        ErrorKind.INTERNAL,
        f"Doggedly failed unexpectedly: {error!r}.",
        "Run the command again with LOG_LEVEL=DEBUG for a traceback, and report it.",
    )


def _run(tokens: list[str]) -> int:
    app = build_app()
    try:
        command, bound, _ = app.parse_args(
            tokens, print_error=False, exit_on_error=False, verbose=False
        )
    except CycloptsError as error:
        raise _usage_error(error) from None
    outcome = command(*bound.args, **bound.kwargs)
    if inspect.iscoroutine(outcome):
        outcome = asyncio.run(outcome)
    return int(outcome or Exit.DONE)


def _usage_error(error: CycloptsError) -> DoggedlyError:
    fix = f"See: {' '.join(['doggedly', *(error.command_chain or ()), '--help'])}"
    if isinstance(error, UnusedCliTokensError):
        fix = f"Put text that has spaces in quotes, and repeat an option for each value. {fix}"
    return DoggedlyError(ErrorKind.USAGE, str(error), fix)
