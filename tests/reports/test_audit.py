"""Through the real command line and client."""

import io
import json
import os
import sys
import zipfile
from pathlib import Path

import pytest

from doggedly.cli import main
from doggedly.cli.destination import choose_destination
from doggedly.client import Client
from doggedly.core.errors import DoggedlyError
from doggedly.core.report import Report
from doggedly.reports import bundle, export
from testkit.standins.server import Response
from testkit.standins.web import Page, WebServer
from tests.reports.samples import DOCUMENTS, full_report


def files_of(report):
    archive = zipfile.ZipFile(io.BytesIO(export(report, "bundle", DOCUMENTS)))
    return {name: archive.read(name).decode() for name in archive.namelist()}


def pack(files):
    with zipfile.ZipFile("r.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)


@pytest.fixture
def audit(capsys):
    def run(*options):
        code = main(["audit", "r.zip", *options])
        return code, " ".join("".join(capsys.readouterr()).split())

    return run


def test_a_genuine_bundle_passes_and_nothing_is_stored(audit):
    pack(files_of(full_report()))
    assert audit() == (
        0,
        "The report of heat passes. Checked: 2 snapshots, 5 quotes, 5 statements.",
    )
    assert json.loads(audit("--json")[1])["ok"] is True
    assert not list(Path(os.environ["DOGGEDLY_HOME"]).iterdir())


@pytest.mark.parametrize(
    ("name", "old", "new", "named"),
    [
        ("snapshots/S2.txt", "Page one", "Page two", "was altered: It is heavy, at 5 kg."),
        ("report.json", "It is heavy,", "It is hefty,", "was made: It is hefty, at 5 kg."),
        ("report.json", "runs for 12 hours.", "runs", "The quote F4 from S1 was changed"),
        ("report.json", '"inference": false', '"inference": true', "made: It is heavy"),
        ("report.json", '"retracted": true', '"retracted": false', "report.json was altered"),
        ("report.md", "€19", "€9", "report.md was altered: The Alder costs €9."),
        ("report.html", "heavy", "light", "It is light, at 5 kg."),
    ],
)
def test_any_change_to_a_file_is_named(audit, name, old, new, named):
    files = files_of(full_report())
    pack(files | {name: files[name].replace(old, new)})
    code, said = audit()
    assert (code, named in said) == (1, True), said


def test_added_and_removed_things_are_named(audit):
    files = files_of(full_report())
    del files["snapshots/S2.txt"]
    pack(files | {"report.json": full_report(disputes=[]).model_dump_json(), "note.txt": "x"})
    code, said = audit()
    assert code == 1
    assert all(each in said for each in ("S2 is missing", "lost 2 of", "note.txt was added"))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("€19.", "€29.", "The answer is not supported"),
        ('"text":"19 euros"', '"text":"9 euros"', "The cell for Alder, price is not supported"),
        ('"text":"unknown"', '"text":"2 years"', "warranty cites nothing: 2 years"),
        ("heavy, at 5 kg", "heavy, at 6 kg", "): It is heavy, at 6 kg."),
        ('"text":"It comes in red."', '"text":"It comes in blue."', "cites: It comes in blue."),
        ("weighs 5 kg", "weighs 8 kg", "not in its snapshot: It is heavy, at 5 kg."),
        ('"fact_ids":["F3"]', '"fact_ids":["F2"]', "): It is heavy, at 5 kg."),
        ('"fact_ids":["F3"]', '"fact_ids":["F9"]', "cites F9, which is not a fact"),
        ('"page":2', '"page":1', "is not on the page given"),
    ],
)
def test_fresh_hashes_do_not_hide_what_the_snapshots_contradict(audit, old, new, named):
    pack(files_of(Report.model_validate_json(full_report().model_dump_json().replace(old, new))))
    code, said = audit()
    assert (code, named in said) == (1, True), said


def test_a_file_that_is_no_usable_bundle_gets_a_clear_error(audit, monkeypatch):
    def refused(why):
        code, said = audit()
        assert (code, why in said) == (1, True), said

    files, whole = files_of(full_report()), export(full_report(), "bundle", DOCUMENTS)
    refused("Cannot read r.zip")
    for data in (b"", whole[:-30], whole[:80] + bytes(40) + whole[120:]):
        Path("r.zip").write_bytes(data)
        refused("is damaged")
    for foreign in ({"a.txt": "a"}, {"manifest.json": '{"name": "extension"}'}):
        pack(foreign)
        refused("not a Doggedly bundle")
    pack({"manifest.json": '{"format": "doggedly-bundle", "format_version": 2}'})
    refused("Upgrade Doggedly")
    pack(files | {"report.json": "{"})
    refused("no readable report.json")
    pack(files | {"big": "0" * 2**21})
    monkeypatch.setattr(bundle, "MOST_BYTES", 2**20)
    refused("more than a bundle may")


@pytest.mark.parametrize(
    ("now", "state", "lost"),
    [
        (Page("Paper", "A new preface stands here now.\nThe Alder weighs 5 kg."), "intact", 0),
        (Page("Paper", "A new preface stands here now.\nThe Alder weighs 4 kg."), "changed", 1),
        (Response(404, b"", {}), "gone", 1),
        (Response(503, b"", {}), "unknown", 0),
    ],
)
async def test_live_says_which_quotes_have_left(monkeypatch, now, state, lost):
    monkeypatch.setenv("DOGGEDLY_ALLOW_HOSTS", "127.0.0.1")
    with WebServer({"/paper": now}) as web:
        urls = ("file:///notes/shop.md", f"{web.url}/paper")
        sources = [
            s.model_copy(update={"url": url})
            for s, url in zip(full_report().sources, urls, strict=True)
        ]
        pack(files_of(full_report(sources=sources)))
        assert (await Client().audit("r.zip")).ok
        assert not web.fetches
        result = await Client().audit(Path("r.zip"), live=True)
    assert result.ok
    assert [page.state for page in result.pages] == ["unknown", state]
    assert result.pages[1].lost == ("The Alder weighs 5 kg.",) * lost
    assert ("Another version" in result.pages[1].detail) == (state == "changed")


def test_extensions_choose_formats_and_binary_ones_avoid_terminals(monkeypatch):
    names = {"a.csl.json": "csl-json", "a.PDF": "pdf", "a.bib": "bibtex", "a.zip": "bundle"}
    assert {
        name: choose_destination(Path(name), None, json=False).format for name in names
    } == names
    master, slave = os.openpty()
    with os.fdopen(master), os.fdopen(slave, "w") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", terminal)
        for path in (None, Path(os.ttyname(slave))):
            with pytest.raises(DoggedlyError, match="binary"):
                choose_destination(path, "docx", json=False)
