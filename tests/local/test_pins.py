import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]


def pins_in(name):
    lines = (ROOT / name).read_text().splitlines()
    return [Requirement(line) for line in lines if not line.startswith("#")]


def test_the_pins_satisfy_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for name, declared in (
        ("requirements.txt", project["project"]["dependencies"]),
        ("requirements-dev.txt", project["dependency-groups"]["dev"]),
    ):
        pinned = {pin.name: next(iter(pin.specifier)).version for pin in pins_in(name)}
        for wanted in map(Requirement, declared):
            version = pinned.get(wanted.name.lower().replace("_", "-"))
            assert version and version in wanted.specifier, f"Run scripts/pin for {wanted}"
