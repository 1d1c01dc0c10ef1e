import pytest

from doggedly.core.errors import ErrorKind

PLUGIN = """
from doggedly.plugins import Hit, search_backend

@search_backend(description="Notes.")
def notes(query, context):
    return [Hit(url="note:1", text="First.\\n\\nSecond."), Hit(url="note:without-text")]
"""


async def test_a_plain_function_in_a_folder_is_found_and_an_edit_is_seen(search, tmp_path):
    for word in ("First", "Fresh"):
        (tmp_path / "mine.py").write_text(PLUGIN.replace("First", word))
        (hit,) = await search("notes", DOGGEDLY_PLUGINS=str(tmp_path))
        assert (hit.url, hit.text) == ("note:1", f"{word}.\n\nSecond.")


async def test_an_entry_point_is_loaded_only_when_used(search, failure, tmp_path, monkeypatch):
    (tmp_path / "packaged_notes.py").write_text(PLUGIN)
    (info := tmp_path / "packaged_notes-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: packaged-notes\nVersion: 1\n")
    points = "[doggedly.search]\nnotes = packaged_notes:notes\nlost = packaged_notes:lost\n"
    (info / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)

    assert [hit.url for hit in await search("notes")] == ["note:1"]
    assert "Cannot load packaged_notes:lost" in (await failure("lost")).cause


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (None, "FileNotFoundError"),
        ("def (", "SyntaxError"),
        (PLUGIN.replace("def notes", "def arxiv"), "is taken"),
        (PLUGIN.replace("def notes", "def memos"), "tavily, memos"),
    ],
)
async def test_a_fault_is_a_usage_error(failure, tmp_path, source, said):
    if source:
        (tmp_path / "mine.py").write_text(source)
    error = await failure("notes", DOGGEDLY_PLUGINS=str(tmp_path / "mine.py"))
    assert error.kind is ErrorKind.USAGE and said in str(error)
