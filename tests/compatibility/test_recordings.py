"""The guards around what releases left, and that each of them can fail."""

import base64
import gzip
import json

import pytest

from tests.compatibility import checksums, releases
from tests.compatibility.anonymity import traces_in
from tests.compatibility.releases import as_released


def test_nothing_that_a_release_left_is_changed_or_dropped():
    assert not checksums.differences(releases.FOLDER, "*.zip")
    assert "0.1.0-home.zip" in releases.archives("home")
    assert "0.1.0-paused.zip" in releases.archives("paused")


def test_nothing_tells_of_the_machine_that_recorded_it():
    assert not [t for path in releases.FOLDER.glob("*.zip") for t in traces_in(path.read_bytes())]


def test_a_recording_cannot_be_replaced_unnoticed(tmp_path):
    checksums.add(tmp_path, "one.gz", b"1")
    checksums.add(tmp_path, "two.gz", b"2")
    (tmp_path / "one.gz").write_bytes(b"again")
    (tmp_path / "two.gz").rename(tmp_path / "zwei.gz")

    differences = checksums.differences(tmp_path, "*.gz")
    assert differences == ["one.gz has changed", "two.gz is missing", "zwei.gz is not listed"]
    with pytest.raises(FileExistsError):
        checksums.add(tmp_path, "two.gz", b"again")


@pytest.mark.parametrize(
    "trace", ["file:///home/ann/a.md", "/tmp/a", "4321@laptop", "laptop:3c337aa3-1ab2-4610"]
)
def test_a_trace_is_found_inside_a_compressed_payload(trace):
    payload = base64.b64encode(json.dumps([trace, "/tmp/doggedly-home/a"]).encode()).decode()
    assert traces_in(gzip.compress(json.dumps({"data": payload}).encode())) == [trace]


def test_only_added_fields_are_left_out_of_a_comparison():
    released = {"facts": [{"id": 1}]}
    assert as_released({"facts": [{"id": 1, "new": 2}], "new": 3}, released) == released
    for facts in ([], [{}], [{"id": 2}], [{"id": 1}, {"id": 2}]):
        assert as_released({"facts": facts}, released) != released
