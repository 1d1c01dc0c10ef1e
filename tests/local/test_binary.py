from concurrent.futures import ThreadPoolExecutor

import pytest

from doggedly.core.errors import DoggedlyError
from doggedly.local import binary
from doggedly.settings import Settings


@pytest.fixture
def origins(monkeypatch):
    """Stands in for both downloads. Those named in `working` succeed."""
    tried, working = [], set()

    def fake(name):
        async def fetch(scratch):
            tried.append(name)
            (scratch / "download").write_text(name)
            if name not in working:
                raise RuntimeError(f"{name} broke off")
            return scratch / "download"

        return fetch

    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(binary, "_from_conda_forge", fake("conda"))
    monkeypatch.setattr(binary, "_from_sdk", fake("sdk"))
    return tried, working


@pytest.fixture
def settings(tmp_path):
    return Settings.from_variables({"DOGGEDLY_CACHE_DIR": str(tmp_path)})


def test_commands_at_once_download_once_and_fall_back(origins, settings):
    tried, working = origins
    working.add("sdk")
    with ThreadPoolExecutor() as pool:
        (path,) = set(pool.map(binary.provide_temporal, [settings] * 3))
    assert (path.read_text(), tried) == ("sdk", ["conda", "sdk"])


def test_a_failed_download_leaves_no_binary_and_names_the_fix(origins, settings):
    with pytest.raises(DoggedlyError, match=r"conda broke off.*on PATH"):
        binary.provide_temporal(settings, conda_forge_only=True)
    assert origins[0] == ["conda"]
    assert binary.find_temporal(settings) is None
