import asyncio
import json
import socket
import subprocess
import sys
import time

import psutil
import pytest

from doggedly.core.binding import BoundTool
from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.plan import ToolOffer
from doggedly.toolbox.catalog import find_tools, load_tool
from doggedly.toolbox.mcp.config import load_servers
from testkit.standins.mcp_server import ORDERS, serving, stdio_entry, write_config

KEY = "hunter2-hunter2"
READ_ONLY = ["best_customer", "crash", "customers", "hang", "setup"]


def served(config, name):
    offer = ToolOffer(name=name, description="", parameters="{}")
    return load_tool(BoundTool(offer=offer, address=f"mcp://crm/{name}"), None, config)


async def failure(config, name, **arguments):
    with pytest.raises(DoggedlyError) as raised:
        await served(config, name).run(arguments)
    return raised.value


def names(catalog):
    return [each.offer.name for each in catalog.offered.tools]


async def test_only_read_only_and_listed_tools_are_offered(tmp_path):
    off = [name for name in READ_ONLY if name != "setup"]
    other = stdio_entry(tools=["recount", "lost"], disabledTools=off)
    catalog = await find_tools(None, config := write_config(tmp_path, crm=stdio_entry(), b=other))
    assert names(catalog) == [*off, "crm.setup", "recount", "b.setup"]
    assert catalog.passed_over == ["crm.recount"]
    assert catalog.offered.gaps == ("The MCP server b has no tool lost.",)
    assert "no longer offers" in (await failure(config, "recount")).cause


@pytest.mark.parametrize("transport", ["streamable-http", "sse"])
async def test_a_server_over_http_gets_its_headers(tmp_path, monkeypatch, transport):
    monkeypatch.setenv("CRM_TOKEN", KEY)
    with serving(transport, KEY) as url:
        entry = {"url": url, "headers": {"Authorization": "Bearer ${CRM_TOKEN}"}}
        config = write_config(tmp_path, crm=entry, keyless={"url": url})
        catalog = await find_tools(None, config)
        assert (await served(config, "best_customer").run({"month": "March"})).text == ORDERS
        table = (await served(config, "customers").run({})).text
    assert names(catalog) == READ_ONLY
    assert "keyless answered HTTP 401" in catalog.offered.gaps[0]
    assert table.startswith("| name | buoys |\n| --- | --- |\n| Zorblax Marine | 4217 |")


async def test_a_secret_that_the_server_repeats_is_starred(tmp_path):
    config = write_config(tmp_path, crm=stdio_entry(env={"CRM_KEY": KEY, "CRM_REGION": "Europe"}))
    assert (await served(config, "setup").run({})).text == "The key *** is for Europe."
    error = await failure(config, "best_customer", month="May")
    assert "Only March is known. The key is ***." in error.cause


async def test_each_server_that_fails_is_a_gap_with_its_cause(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dies = ["-c", "import sys; raise ValueError(sys.argv[1:])", "--token", KEY]
        config = write_config(
            tmp_path,
            down={"url": f"http://127.0.0.1:{unused.getsockname()[1]}/mcp?key={KEY}"},
            absent={"command": "no-such-program --now"},
            dies={"command": sys.executable, "args": dies},
            mute={"command": "sleep", "args": [60], "timeout": 1},
            crm=stdio_entry(),
        )
        catalog = await find_tools(None, config)
    assert names(catalog) == READ_ONLY
    causes = ["not be reached", "not found", "did not start: ValueError", "within 1 s"]
    for cause, gap in zip(causes, catalog.offered.gaps, strict=True):
        assert cause in gap and KEY not in gap


async def test_a_crash_in_a_call_may_be_tried_again(tmp_path):
    error = await failure(write_config(tmp_path, crm=stdio_entry()), "crash")
    assert error.kind is ErrorKind.UNAVAILABLE and "broke off" in error.cause


async def started(notes):
    async with asyncio.timeout(40):
        while not (notes.exists() and notes.read_text()):
            await asyncio.sleep(0.05)
    return [psutil.Process(int(pid)) for pid in notes.read_text().split()]


def have_ended(processes):
    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 10
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not any(map(is_alive, processes))


async def test_a_cancelled_call_leaves_no_process(tmp_path):
    tool, notes = served(write_config(tmp_path, crm=stdio_entry()), "hang"), tmp_path / "pids"
    call = asyncio.create_task(tool.run({"notes": str(notes)}))
    processes = await started(notes)
    call.cancel()
    await asyncio.wait([call])
    assert call.cancelled() and have_ended(processes)


async def test_a_killed_worker_leaves_no_process(tmp_path):
    config, notes = write_config(tmp_path, crm=stdio_entry()), tmp_path / "pids"
    program = f"""
import asyncio, pathlib
from doggedly.toolbox.mcp import config, tools
(server,) = config.load_servers(pathlib.Path({str(config)!r}))
asyncio.run(tools.tool_of(server, "hang", None).run({{"notes": {str(notes)!r}}}))
"""
    with subprocess.Popen([sys.executable, "-c", program]) as worker:
        try:
            processes = await started(notes)
        finally:
            worker.kill()
    assert have_ended(processes)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_is_read_as_editors_and_other_clients_save_it(tmp_path, encoding):
    entry = {"type": "stdio", "command": "é", "env": {"PORT": 80, "DEBUG": True}, "args": None}
    entry |= {"timeout": 30000, "alwaysAllow": [], "disabled": False, "public": ["a"]}
    servers = {"My CRM": entry, "old": {"disabled": True, "url": "${UNSET}"}}
    text = json.dumps({"theme": "dark", "mcpServers": servers}, indent=2, ensure_ascii=False)
    (tmp_path / "mcp.json").write_text(text, encoding=encoding, newline="\r\n")
    (server,) = load_servers(tmp_path / "mcp.json")
    assert (server.command, server.origin, server.seconds) == ("é", "mcp://My-CRM", 30)
    assert server.variables == {"PORT": "80", "DEBUG": "true"} and server.cwd == str(tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot be read: No such file"),
        ("", "not valid JSON at line 1"),
        ('{"mcpServers": {\n"a": {"url": "KEY"},}}', "not valid JSON at line 2"),
        ('{"a": {"command": "KEY"}}', 'no "mcpServers"'),
        ('{"mcpServers": {"a": "KEY"}}', "a that is not a JSON object"),
        ('{"mcpServers": {"a": {"env": {"A": "KEY"}}}}', 'either "command" or "url"'),
        ('{"mcpServers": {"a": {"command": "a", "args": "KEY"}}}', '"args" is not valid'),
        ('{"mcpServers": {"a": {"url": "KEY"}}}', "not an http"),
        ('{"mcpServers": {"a": {"command": "${UNSET}"}}}', "variable UNSET"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause_and_no_value(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "mcp.json").write_text(text.replace("KEY", KEY))
    with pytest.raises(DoggedlyError) as raised:
        load_servers(tmp_path / "mcp.json")
    assert cause in raised.value.cause and KEY not in str(raised.value)
