"""Keeps a folder of recordings append-only, by a list in the format of `sha256sum`."""

import hashlib

LIST = "SHA256SUMS"


def listed(folder):
    """The checksum of each file that was ever added, by name."""
    lines = (folder / LIST).read_text().splitlines() if (folder / LIST).exists() else []
    return {name: checksum for checksum, name in map(str.split, lines)}


def add(folder, name, data):
    """Refuses a name that is listed, even if its file has been deleted."""
    if name in listed(folder):
        raise FileExistsError(f"{name} is recorded, and is never recorded again.")
    with (folder / name).open("xb") as file:
        file.write(data)
    with (folder / LIST).open("a") as file:
        file.write(f"{hashlib.sha256(data).hexdigest()}  {name}\n")


def differences(folder, pattern):
    known = listed(folder)
    found = {p.name: hashlib.sha256(p.read_bytes()).hexdigest() for p in folder.glob(pattern)}
    return sorted(
        [f"{name} is missing" for name in known.keys() - found.keys()]
        + [f"{name} is not listed" for name in found.keys() - known.keys()]
        + [f"{name} has changed" for name in known.keys() & found if known[name] != found[name]]
    )
