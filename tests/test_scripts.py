"""Scripts and benchmarks are run by hand, so nothing else would notice that a name has moved."""

import pkgutil
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
IMPORT = re.compile(r"^from ((?:doggedly|testkit|benchmarks)[\w.]*) import (\([^)]*\)|.*)", re.M)
FILES = [
    str(path.relative_to(ROOT))
    for pattern in ("scripts/*", "benchmarks/**/*.py", "examples/*.py")
    for path in sorted(ROOT.glob(pattern))
    if path.is_file() and IMPORT.search(path.read_text())
]


@pytest.mark.parametrize("file", FILES)
def test_what_a_script_imports_from_the_project_exists(file):
    for module, names in IMPORT.findall((ROOT / file).read_text()):
        for name in re.findall(r"\w+", re.sub(r" as \w+|#.*", "", names)):
            assert pkgutil.resolve_name(f"{module}.{name}") is not None
