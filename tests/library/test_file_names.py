import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.library import folders
from tests.readers.documents import drawn, pdf


@pytest.mark.parametrize(
    ("name", "title"), [("Apache-2.0", "Apache-2.0"), ("notes-1.2.txt", "notes-1.2")]
)
def test_a_file_without_a_title_is_called_by_its_name(tmp_path, name, title):
    (tmp_path / name).write_text("Pumps hum.")
    assert folders.read_file(tmp_path / name).document.title == title


def test_only_a_pdf_may_be_very_large(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "LARGEST_FILE", 100)
    (tmp_path / "a").write_bytes(pdf([drawn(50, 50, "Pumps hum.")]))
    (tmp_path / "b").write_text("Pumps hum. " * 10)
    assert folders.read_file(tmp_path / "a").document.text == "Pumps hum."
    with pytest.raises(DoggedlyError, match="larger than"):
        folders.read_file(tmp_path / "b")
