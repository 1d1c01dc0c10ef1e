import re
import runpy
from pathlib import Path

import pytest

from doggedly.settings import Settings

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(ROOT / "scripts" / "cli-reference"))


def test_the_page_is_up_to_date(script):
    assert script["regenerated"](PAGE) == PAGE, "Run scripts/cli-reference."


def test_every_argument_is_explained(script):
    app = script["build_app"]()
    commands = list(script["read_commands"](app, app))
    assert {"research", "monitor add"} <= {command.name for command in commands}
    for command in commands:
        for parameter in command.parameters:
            assert parameter.meaning, f"{command.name} {parameter.name} has no help."
            assert f"| `{parameter.spelling}` |" in PAGE


def test_every_setting_is_explained():
    explained = set(re.findall(r"^\| `([A-Z_]+)` \|.*\| \S.* \|$", PAGE, re.MULTILINE))
    assert {name.upper() for name in Settings.model_fields} - {"TEMPORAL"} <= explained


def test_only_an_option_that_takes_a_value_is_shown_with_one():
    assert "| `--budget VALUE` |" in PAGE
    assert "| `--no-memory` |" in PAGE
    assert "| `--json` |" in PAGE
