"""The whole public surface of the code as it is."""

from doggedly.client import Client, Settings
from tests.compatibility.surface.front_ends import add_commands, add_routes, add_tools
from tests.compatibility.surface.payloads import add_payloads
from tests.compatibility.surface.promises import Surface
from tests.compatibility.surface.python_api import add_python_api


async def todays_surface():
    # The client is never opened: the servers are only asked to describe themselves.
    surface, client = Surface(), Client(Settings.from_variables({}))
    add_python_api(surface)
    add_commands(surface)
    add_routes(surface, client)
    await add_tools(surface, client)
    add_payloads(surface)
    return surface
