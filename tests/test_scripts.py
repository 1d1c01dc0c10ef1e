"""Scripts and benchmarks are run by hand, so nothing else would notice that a name has moved."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
IMPORT = re.compile(r"^from ((?:doggedly|testkit|benchmarks)[\w.]*) import (\([^)]*\)|.*)", re.M)
FILES = [
    path
    for pattern in ("scripts/*", "benchmarks/**/*.py", "examples/*.py")
    for path in sorted(ROOT.glob(pattern))
    if path.is_file()
]


def test_what_scripts_import_from_the_project_exists():
    wanted = {
        f"{module}.{name}"
        for file in FILES
        for module, names in IMPORT.findall(file.read_text())
        for name in re.findall(r"\w+", re.sub(r" as \w+|#.*", "", names))
    }
    # In a process of its own, so that what a benchmark changes cannot reach other tests.
    program = "import pkgutil, sys; [pkgutil.resolve_name(name) for name in sys.argv[1:]]"
    done = subprocess.run([sys.executable, "-c", program, *wanted], cwd=ROOT, capture_output=True)

    assert wanted and done.returncode == 0, done.stderr.decode()
