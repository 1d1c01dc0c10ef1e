"""What the embedded worker is started with, and how a change to that is noticed."""

import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from doggedly.settings import Settings

PACKAGE = Path(__file__).parents[1]
_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_NETWORK = (*_PROXIES, *map(str.upper, _PROXIES), "SSL_CERT_FILE", "SSL_CERT_DIR")
_SETTINGS = {name.upper() for name in Settings.model_fields}


def worker_environment(settings: Settings) -> dict[str, str]:
    """The caller's environment with exactly these settings, and nothing about another cluster."""
    merged = {name: text for name, text in os.environ.items() if name not in _SETTINGS}
    merged |= settings.as_variables()
    return {name: text for name, text in merged.items() if not name.startswith("TEMPORAL_")} | {
        "DOGGEDLY_EMBEDDED_WORKER": "1",
        "TEMPORAL_CONFIG_FILE": os.devnull,
    }


def inheritance(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """The keys that `new` lacks, each with its address: a key must never go to another server."""
    inherited: dict[str, str] = {}
    for key in _SETTINGS:
        if key.endswith("_API_KEY") and not new.get(key):
            service = key.removesuffix("_API_KEY")
            addresses = _SETTINGS & {f"{service}_BASE_URL", f"{service}_URL"}
            if all(new[name] == old.get(name) for name in addresses if name in new):
                names = (key, *addresses)
                inherited |= {name: old[name] for name in names if name in old and name not in new}
    if "SMTP_URL" not in new:  # it holds the password
        mail = ("SMTP_URL", "SMTP_FROM")
        inherited |= {name: old[name] for name in mail if name in old and name not in new}
    return inherited


def fingerprint(environment: Mapping[str, str], salt: str) -> str:
    """Changes with the settings, the route to the network, and the installed code."""
    names = sorted(_SETTINGS.union(_NETWORK) & environment.keys())
    libraries = [folder for folder in sys.path if folder.endswith("site-packages")]
    facts = [
        salt,
        [(name, environment[name]) for name in names],
        sys.prefix,
        sorted(_file_stamps(str(PACKAGE))),
        # Installing or removing a library changes its parent folder.
        [Path(folder).stat().st_mtime_ns for folder in libraries if Path(folder).is_dir()],
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def _file_stamps(folder: str) -> Iterator[tuple[str, int, int]]:
    """The version number alone would miss a `git pull`."""
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__pycache__":
                continue
            if entry.is_dir():
                yield from _file_stamps(entry.path)
            else:
                stat = entry.stat()
                yield entry.path, stat.st_size, stat.st_mtime_ns
