import json
import os
from pathlib import Path

import pytest

from doggedly.cli import main
from testkit.standins.web import WebServer
from tests.readers.documents import drawn, pdf

PDF = pdf([drawn(50, 100, "Gates close.")], [drawn(50, 100, "Pumps hum.")])


def test_a_file_is_read_without_a_stack_or_a_database(capsys):
    Path("notes").write_bytes(PDF)
    assert main(["read", "notes"]) == 0
    assert capsys.readouterr().out == "Gates close.\n\nPumps hum.\n"
    assert main(["read", "notes", "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert (shown["title"], shown["page_starts"]) == ("notes", [0, 14])
    assert not list(Path(os.environ["DOGGEDLY_HOME"]).iterdir())


def test_an_address_is_read_under_the_rules_of_a_run(capsys, monkeypatch):
    with WebServer({"/paper": PDF}) as web:
        assert main(["read", f"{web.url}/paper"]) == 1
        assert "DOGGEDLY_ALLOW_HOSTS" in capsys.readouterr().err
        monkeypatch.setenv("DOGGEDLY_ALLOW_HOSTS", "127.0.0.1")
        assert main(["read", f"{web.url}/paper"]) == 0
    assert capsys.readouterr().out == "Gates close.\n\nPumps hum.\n"


@pytest.mark.parametrize(
    ("name", "code", "cause"),
    [("missing", 2, "does not exist"), (".", 2, "is a folder"), ("cut", 1, "cut: It is a damaged")],
)
def test_failures(capsys, name, code, cause):
    Path("cut").write_bytes(PDF[:50])
    assert main(["read", name, "--json"]) == code
    assert cause in json.loads(capsys.readouterr().out)["error"]["cause"]
