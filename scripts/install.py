"""Install Doggedly and pinned requirements into the checkout's own virtual environment.

Usage: install.py CHECKOUT PINS...   Called by environment.sh, with only the standard library.
"""

import fcntl
import os
import shutil
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

# Inherited, these would make pip count packages elsewhere as installed, or install them there.
MISLEADING = ("PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX")


def main(root: Path, pins: list[str]) -> None:
    folder = root / ".venv-scripts"
    with (root / ".venv-scripts.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("Waiting for another command to finish installing…", flush=True)
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_sound(folder, root):
            create(folder)
        project = f"{root}\n".encode() + (root / "pyproject.toml").read_bytes()
        stamps = {name: project + (root / name).read_bytes() for name in pins}
        if any(contents(folder / name) != stamp for name, stamp in stamps.items()):
            # Until the stamps are back, an interrupted install is seen as one.
            kept = {path.name: contents(path) for path in folder.glob("requirements*.txt")}
            for name in kept:
                (folder / name).unlink()
            install(folder, root, pins)
            for name, stamp in (kept | stamps).items():
                (folder / name).write_bytes(stamp)


def contents(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def is_sound(folder: Path, root: Path) -> bool:
    """Not after an interrupted install, a move of the checkout or the removal of its Python."""
    stamp = contents(folder / "requirements.txt")
    return stamp.startswith(f"{root}\n".encode()) and (folder / "bin/python").exists()


def create(folder: Path) -> None:
    # Debian and Ubuntu ship Python without ensurepip.
    if not (find_spec("ensurepip") or find_spec("pip")):
        sys.exit(
            "This Python has no pip. Install it (on Debian or Ubuntu: apt install python3-venv)."
        )
    print(f"Creating a virtual environment in {folder}…", flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    venv.create(folder, symlinks=True, with_pip=bool(find_spec("ensurepip")))


def install(folder: Path, root: Path, pins: list[str]) -> None:
    print(f"Installing the packages in {' and '.join(pins)}…", flush=True)
    python = folder / "bin/python"
    environment = {name: text for name, text in os.environ.items() if name not in MISLEADING}
    has_pip = (folder / "bin/pip").exists()
    pip = [python, "-m", "pip"] if has_pip else [sys.executable, "-m", "pip", "--python", python]
    options = ["--quiet", "--disable-pip-version-check", "--no-user", "--no-deps", "--no-compile"]
    wanted = [*(f"--requirement={name}" for name in pins), "--editable=."]
    if subprocess.call([*pip, "install", *options, *wanted], cwd=root, env=environment):
        sys.exit("pip failed, for the reason above. Check the network, then run the command again.")
    # On every core, unlike pip. Files that do not compile, such as templates, do not matter.
    sources = [folder / "lib", root / "doggedly"]
    subprocess.call([python, "-m", "compileall", "-qq", "-j0", *sources], env=environment)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), sys.argv[2:])
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"Cannot install into {sys.argv[1]}: {error}. Use a writable copy of the checkout."
        )
    except KeyboardInterrupt:
        sys.exit(130)
