"""The commands, the REST routes and the MCP tools."""

from doggedly import cli
from doggedly.cli.streams import Exit
from doggedly.server.app import build_app
from doggedly.server.mcp.app import build_server


def add_commands(surface):
    app = cli.build_app()

    def add(name, command):
        surface.add(name)
        for word in command:
            if word.startswith("-"):
                surface.add(f"{name} {word}")
            else:
                add(f"{name} {word}", command[word])
        if command.default_command:
            for each in command.assemble_argument_collection(
                default_parameter=app.default_parameter
            ):
                _add_argument(surface, name, each)

    add("command doggedly", app)
    for code in Exit:
        surface.add(f"command exit code {code.value}")


def _add_argument(surface, command, argument):
    spellings = [name for name in argument.names if name.startswith("-")]
    if argument.index is not None:
        spellings.append(f"argument {argument.index + 1}")
    for spelling in spellings:
        surface.add(f"{command} {spelling}", required_by=argument.required and command)
        for choice in argument.get_choices() or ():
            surface.add(f"{command} {spelling} = {choice}")


def add_routes(surface, client):
    api = build_app(client, token="").openapi()
    for path, operations in api["paths"].items():
        for method, operation in operations.items():
            route = f"route {path} {method.upper()}"
            surface.add(route)
            for parameter in operation.get("parameters", ()):
                name = f"{route} {parameter['in']} {parameter['name']}"
                surface.add(name, required_by=parameter["required"] and route)
                surface.add_fields(name, parameter["schema"], root=api)
            if body := operation.get("requestBody"):
                surface.add(f"{route} body", required_by=body.get("required") and route)
                for content in body["content"].values():
                    surface.add_fields(f"{route} body", content["schema"], root=api)
            for status, response in operation["responses"].items():
                surface.add(f"{route} {status}")
                for content in response.get("content", {}).values():
                    schema = content.get("schema", {})
                    surface.add_fields(f"{route} {status}", schema, is_read=False, root=api)


async def add_tools(surface, client):
    for tool in await build_server(client).list_tools():
        surface.add_fields(f"tool {tool.name}", tool.input_schema)
        surface.add_fields(f"tool {tool.name} returns", tool.output_schema or {}, is_read=False)
