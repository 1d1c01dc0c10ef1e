import io
import zipfile

import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.readers import archives
from doggedly.readers.archives import Archive, member_names, stated_type
from doggedly.readers.source import Source


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def source(data):
    return Source(data, "file:///notes", "")


def test_members_of_an_embedded_file_are_not_the_outer_file_s():
    inner = zipped({"xl/workbook.xml": "<a/>"})
    outer = zipped({"word/document.xml": "<a/>", "chart.xlsx": inner}, zipfile.ZIP_STORED)
    assert member_names(source(outer)) == ["word/document.xml", "chart.xlsx"]


def test_a_member_is_found_whatever_its_case_and_slashes():
    archive = Archive(source(zipped({"xl\\Book.xml": "<a/>"})), "workbook")
    assert archive.read("xl/book.xml") == b"<a/>"


def test_a_file_that_is_cut_short_is_still_known_by_its_members():
    cut = source(zipped({"word/document.xml": "<a/>"})[:-30])
    assert member_names(cut) == ["word/document.xml"]
    with pytest.raises(DoggedlyError, match="damaged or incomplete Word document"):
        Archive(cut, "Word document")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_the_stated_type(method):
    data = zipped({"mimetype": "application/epub+zip", "a": ""}, method)
    assert stated_type(source(data)) == "application/epub+zip"


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"a.xml": "a" * 1_000_001}, "inflates to more than 1 MB"),
        ({f"{n}.xml": "a" * 900_000 for n in range(3)}, "inflates to more than 2 MB"),
        ({"META-INF/manifest.xml": "<m:encryption-data/>"}, "encrypted sheet.*password"),
    ],
)
def test_refusals_name_their_cause(members, cause, monkeypatch):
    monkeypatch.setattr(archives, "LARGEST_PART", 1_000_000)
    monkeypatch.setattr(archives, "LARGEST_TOTAL", 2_000_000)
    with pytest.raises(DoggedlyError, match=cause):
        list(map(Archive(source(zipped(members)), "sheet").read, members))
