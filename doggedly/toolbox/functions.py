"""The user's own tools: those in their plugin files, and those that packages declare."""

from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.plugin_files import defined_in, installed
from doggedly.toolbox.sheets.query import NAME as BUILT_IN
from doggedly.toolbox.tool import Tool

ENTRY_POINT_GROUP = "doggedly.tools"


def listed_tools(plugins: Path | None) -> dict[str, Tool]:
    """A tool that the user has put in their own file need not be marked read-only."""
    found: dict[str, Tool] = {}
    for path, each in defined_in(plugins, Tool):
        name = each.offer.name
        if name == BUILT_IN or found.setdefault(name, each) is not each:
            cause = f"The name of the tool {name} in {path} is taken."
            raise DoggedlyError(ErrorKind.USAGE, cause, "Rename the function.")
    return found


def installed_tools() -> tuple[dict[str, Tool], list[str]]:
    """Gives the packages' read-only tools, and the cause of each that cannot be loaded."""
    found, problems = {}, []
    for point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name):
        try:
            each = installed(point, Tool, "tool")
        except DoggedlyError as error:
            problems.append(f"The tool {point.name} was not used. {error}")
            continue
        if each.read_only and point.name != BUILT_IN:
            offer = each.offer.model_copy(update={"name": point.name})
            found[point.name] = replace(each, offer=offer, address=f"tool://{point.name}")
    return found, problems
