"""Reads the `mcpServers` file. No message quotes a value of it, since any may be a secret."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import AliasChoices, ConfigDict, Field, ValidationError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.text.decoding import decode
from doggedly.core.urls import is_web_url, mask_passwords
from doggedly.core.value import Value
from doggedly.toolbox.tool import DEFAULT_SECONDS, MOST_SECONDS

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_NAMES_A_SECRET = re.compile(r"key|token|secret|pass|pwd|auth|cred|cookie|sig", re.IGNORECASE)
_LIKE_A_KEY = re.compile(r"(?=\D*\d)[\w+=.-]{20,}")
_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s@]+)@")
_SHORTEST_SECRET = 4
# Clients disagree on the unit of `timeout`, but nobody means so many seconds.
_LEAST_MILLISECONDS = 1000


class Server(Value):
    """One entry. `tools` are offered though not marked read-only. `price` is for each call."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str
    type: str = Field("", validation_alias=AliasChoices("type", "transport"))
    command: str = ""
    args: tuple[str, ...] = Field((), repr=False)
    env: Mapping[str, str | bool] = Field({}, repr=False)
    cwd: str = "."
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"), repr=False)
    headers: Mapping[str, str] = Field({}, repr=False)
    tools: tuple[str, ...] = ()
    disabled_tools: tuple[str, ...] = Field((), validation_alias="disabledTools")
    public: bool | tuple[str, ...] = False
    timeout: Annotated[float, Field(gt=0)] = DEFAULT_SECONDS
    price: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0

    @property
    def origin(self) -> str:
        return "mcp://" + re.sub(r"[^\w-]", "-", self.name)

    @property
    def seconds(self) -> float:
        seconds = self.timeout / 1000 if self.timeout >= _LEAST_MILLISECONDS else self.timeout
        return min(seconds, MOST_SECONDS)

    @property
    def variables(self) -> dict[str, str]:
        return {name: v if isinstance(v, str) else json.dumps(v) for name, v in self.env.items()}

    def masked(self, text: str, *, strictly: bool = False) -> str:
        """Stars the entry's secrets in what the server said.

        A result would be spoilt if a region or a folder were starred, so only in an error is
        every value taken for a secret.
        """
        values = {
            form
            for name, value in self._values()
            if strictly or _NAMES_A_SECRET.search(name) or _LIKE_A_KEY.fullmatch(value)
            if len(value) >= _SHORTEST_SECRET
            for form in (value, json.dumps(value)[1:-1])
        }
        for value in sorted(values, key=len, reverse=True):
            text = text.replace(value, "***")
        return mask_passwords(text) if strictly else text

    def _values(self) -> Iterator[tuple[str, str]]:
        """Each value that may be a secret, with the name that it goes by."""
        address = urlsplit(self.url)
        named = [*self.variables.items(), *self.headers.items(), *parse_qsl(address.query)]
        named += [("", part) for part in address.path.split("/") if _LIKE_A_KEY.fullmatch(part)]
        for before, argument in zip(("", *self.args), self.args, strict=False):
            name, _, value = argument.partition("=")
            if _NAMES_A_SECRET.search(before) and before.startswith("-") and "=" not in before:
                name, value = before, argument
            elif not value and (": " in argument or _LIKE_A_KEY.fullmatch(argument)):
                name, _, value = argument.rpartition(": ")
            named.append((name, value))
        for name, value in named:
            yield name, value
            if " " in value.strip():
                yield name, value.split()[-1]  # as after "Bearer"
        for text in (self.url, *self.args, *self.variables.values()):
            for password in _PASSWORD.findall(text):
                yield from (("password", password), ("password", unquote(password)))


def load_servers(path: Path | None) -> list[Server]:
    """Gives the servers that are not disabled, or raises with what is wrong in the file."""
    if path is None:
        return []
    servers: dict[str, Server] = {}
    for name, entry in _entries(path).items():
        if not isinstance(entry, dict):
            raise _broken(path, f"has a server {name} that is not a JSON object")
        if entry.get("disabled") or entry.get("enabled") is False:
            continue
        try:
            server = _server(name, entry, path.parent)
        except ValueError as error:
            raise _broken(path, f"has a server {name} {error}") from None
        if servers.setdefault(server.origin, server) is not server:
            raise _broken(path, f"has two servers with names like {name}")
    return list(servers.values())


def _entries(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(decode(path.read_bytes()).text.lstrip("\ufeff"))
    except OSError as error:
        raise _broken(path, f"cannot be read: {error.strerror}") from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise _broken(path, f"is not valid JSON at {where}: {error.msg}") from None
    except (UnicodeError, RecursionError):
        raise _broken(path, "is not JSON text") from None
    entries = config.get("mcpServers", config.get("servers")) if isinstance(config, dict) else None
    if not isinstance(entries, dict):
        raise _broken(path, 'has no "mcpServers" object')
    return entries


def _server(name: str, entry: dict[str, Any], folder: Path) -> Server:
    given = {key: value for key, value in entry.items() if value is not None}
    for key in given.keys() & {"command", "args", "env", "cwd", "url", "serverUrl", "headers"}:
        given[key] = _expanded(given[key])
    try:
        server = Server.model_validate(given | {"name": name})
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].replace("tuple", "list").replace("Input", "it")
        raise ValueError(f'whose "{fault["loc"][0]}" is not valid: {reason}') from None
    if not name.strip():
        raise ValueError("with no name")
    if bool(server.command) == bool(server.url):
        raise ValueError('that needs either "command" or "url"')
    if server.url and not is_web_url(server.url):
        raise ValueError('whose "url" is not an http:// or https:// address')
    if not all(text.isascii() and text.isprintable() for text in server.headers.values()):
        raise ValueError('whose "headers" hold a character that no header has')
    return server.model_copy(update={"cwd": str(folder / server.cwd)})


def _expanded(value: object) -> object:
    """Puts the environment's values in place of `${NAME}` and `${NAME:-default}`."""

    def lookup(found: re.Match[str]) -> str:
        if (text := os.environ.get(found[1], found[2])) is None:
            raise ValueError(f"that needs the variable {found[1]}, which is not set")
        return text

    if isinstance(value, dict):
        return {key: _expanded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_expanded(each) for each in value]
    return _VARIABLE.sub(lookup, value) if isinstance(value, str) else value


def _broken(path: Path, fault: str) -> DoggedlyError:
    return DoggedlyError(
        ErrorKind.USAGE, f"{path} {fault}.", "Correct the file or DOGGEDLY_MCP_CONFIG."
    )
