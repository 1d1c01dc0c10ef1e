"""Find the Temporal CLI, or download it into the user's cache."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from filelock import FileLock

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.settings import Settings

CONDA_PACKAGE = "temporalio-cli >=1.7,<2"
_NAME = "temporal.exe" if os.name == "nt" else "temporal"


def find_temporal(settings: Settings) -> Path | None:
    """The CLI on PATH or in the cache. Downloads nothing."""
    if on_path := shutil.which("temporal"):
        return Path(on_path).absolute()
    cached = _cached_path(settings)
    return cached if cached.is_file() else None


def provide_temporal(settings: Settings, *, conda_forge_only: bool = False) -> Path:
    """Finds or downloads the CLI. `conda_forge_only` is for tests, which reach only registries."""
    if found := find_temporal(settings):
        return found
    target = _cached_path(settings)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.parent / "download.lock"):
            if not target.is_file():
                _download(target, conda_forge_only)
    except OSError as error:
        raise DoggedlyError(
            ErrorKind.USAGE,
            f"Cannot write to {target.parent}: {error.strerror}.",
            "Set DOGGEDLY_CACHE_DIR to a writable folder with 1 GB free.",
        ) from error
    return target


def _cached_path(settings: Settings) -> Path:
    return settings.doggedly_cache_dir / "temporal" / _NAME


def _download(target: Path, conda_forge_only: bool) -> None:
    """Only the binary is kept, and it appears whole or not at all."""
    scratch = target.parent / "partial"
    failures = []
    origins = [("conda-forge", _from_conda_forge), ("Temporal", _from_sdk)]
    for origin, fetch in origins[:1] if conda_forge_only else origins:
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        print(f"Downloading the Temporal server from {origin} (once)…", file=sys.stderr)
        try:
            asyncio.run(fetch(scratch)).replace(target)
        except Exception as error:  # noqa: BLE001 - rattler's errors share no other base class
            failures.append(f"{origin}: {' '.join(str(error).split())[:200]}")
        else:
            return
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    raise DoggedlyError(
        ErrorKind.UNAVAILABLE,
        f"Cannot download the Temporal server ({'; '.join(failures)}).",
        "Check the network, or install the Temporal CLI so that `temporal` is on PATH.",
    )


async def _from_conda_forge(scratch: Path) -> Path:
    from rattler import Gateway, VirtualPackage, install, solve

    records = await solve(
        ["conda-forge"],
        [CONDA_PACKAGE],
        gateway=Gateway(cache_dir=scratch / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    prefix = scratch / "prefix"
    await install(
        # The binary is static: it needs none of the packages that come with it.
        [record for record in records if record.name.normalized == "temporalio-cli"],
        target_prefix=prefix,
        cache_dir=scratch / "packages",
        show_progress=sys.stderr.isatty(),
    )
    return _binary_in(prefix, _NAME)


async def _from_sdk(scratch: Path) -> Path:
    """The SDK downloads the CLI only as a side effect of starting it."""
    from temporalio.testing import WorkflowEnvironment

    environment = await WorkflowEnvironment.start_local(download_dest_dir=str(scratch))
    await environment.shutdown()
    return _binary_in(scratch, "temporal*")


def _binary_in(folder: Path, pattern: str) -> Path:
    for path in folder.rglob(pattern):
        if path.is_file() and os.access(path, os.X_OK):
            return path.resolve()
    raise FileNotFoundError("the download holds no Temporal binary")
