"""The address under which a tool's result is stored, such as `mcp://crm/find?name=Acme`.

It says who gave the result and whether it is public, so both go wherever the snapshot goes.
"""

import json
import re
from collections.abc import Mapping
from urllib.parse import quote

from doggedly.core.evidence import text_digest

_ORIGIN = re.compile(r"(?:tool|mcp)://[^/?#]+")
_PUBLIC = "#public"
_LONGEST_QUERY = 200


def tool_url(address: str, arguments: Mapping[str, object], *, public: bool) -> str:
    """Gives one address to each call, however its arguments are ordered or spaced."""
    pairs = (
        (name, value if isinstance(value, str) else json.dumps(value, sort_keys=True))
        for name, value in sorted(arguments.items())
    )
    query = "&".join("=".join(quote(part, safe="") for part in pair) for pair in pairs)
    if len(query) > _LONGEST_QUERY:
        query = f"call={text_digest(query)[:16]}"
    return f"{address}{'?' if query else ''}{query}{_PUBLIC if public else ''}"


def tool_origin(url: str) -> str | None:
    """Names the function or the server behind an address. None if it is not a tool's."""
    found = _ORIGIN.match(url)
    return found[0] if found else None


def without_arguments(url: str) -> str:
    """Shortens a tool's address, for beside the title that has its arguments. Others stay whole."""
    return re.split("[?#]", url)[0] if tool_origin(url) else url


def is_public_result(url: str) -> bool:
    return bool(tool_origin(url)) and url.endswith(_PUBLIC)
