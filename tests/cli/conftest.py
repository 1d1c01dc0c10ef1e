import sys
from types import SimpleNamespace

import pytest

from doggedly.cli import main
from tests.cli.fake_client import FakeClient


@pytest.fixture
def client(monkeypatch):
    fake = FakeClient()
    monkeypatch.setitem(sys.modules, "doggedly.client", fake.as_module())
    return fake


@pytest.fixture
def cli(client, capsys):
    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run
