import doctest
import importlib
import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")


def test_the_examples_print_what_the_page_shows():
    without_fences = re.sub(r"^```.*$", "", PAGE, flags=re.MULTILINE)
    examples = doctest.DocTestParser().get_doctest(without_fences, {}, "api.md", "api.md", 0)
    result = doctest.DocTestRunner().run(examples)
    assert result.attempted > 0
    assert result.failed == 0


@pytest.mark.parametrize("module", ["doggedly.client", "doggedly.plugins", "doggedly.core.claims"])
def test_every_exported_name_is_on_the_page(module):
    exported = importlib.import_module(module).__all__
    assert [name for name in exported if not re.search(rf"[`(=]{name}\b", PAGE)] == []
