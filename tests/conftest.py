"""Every test runs offline, without the developer's settings, in a home of its own."""

import os
from pathlib import Path

import pytest

from doggedly.local.binary import find_temporal
from doggedly.settings import Settings
from testkit.offline import loopback_only
from testkit.standins.server import DEAD_URL
from testkit.temporal_server import temporal_server

FOREIGN_PREFIXES = ("ANTHROPIC_", "DOGGEDLY_", "OPENAI_", "TAVILY_", "TEMPORAL_")
# No package registry has a Weaviate server, so CI cannot install one.
ALLOWED_SKIP = "WEAVIATE_URL is not set"


def pytest_addoption(parser):
    parser.addoption(
        "--fail-on-skip", action="store_true", help="fail every skipped test but Weaviate's"
    )


def pytest_configure(config):
    """Runs before collection, so that imports and session fixtures are covered too."""
    loopback_only.install()
    ours = {name.upper() for name in Settings.model_fields}
    for name in list(os.environ):
        foreign = name.startswith(FOREIGN_PREFIXES) or name.upper().endswith("_PROXY")
        # The cache stays: scripts/test has put its downloads there.
        if name.startswith("WEAVIATE_"):
            # Put aside for the contract suite, also in xdist's processes; no other test wants it.
            os.environ[f"TESTED_{name}"] = os.environ.pop(name)
        elif (name in ours or foreign) and name != "DOGGEDLY_CACHE_DIR":
            del os.environ[name]
    for name, field in Settings.model_fields.items():
        if name.endswith("_url") and str(field.default).startswith("http"):
            os.environ[name.upper()] = DEAD_URL
    os.environ["DOGGEDLY_EMBEDDINGS"] = "off"
    os.environ["HF_ENDPOINT"] = DEAD_URL
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    root = Path(__file__).parents[1]
    os.environ["PYTHONPATH"] = os.pathsep.join([str(root / "testkit/offline"), str(root)])
    for fixtures in ("testkit.database_fixtures", "testkit.lab_fixtures"):
        config.pluginmanager.import_plugin(fixtures)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _fail_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    """Covers a module that is skipped whole, as by `importorskip`."""
    return _fail_if_skipped((yield), collector.config)


def _fail_if_skipped(report, config):
    if report.skipped and config.getoption("fail_on_skip") and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        if ALLOWED_SKIP not in reason:
            report.outcome, report.longrepr = "failed", f"{reason} (--fail-on-skip forbids it)"
    return report


@pytest.fixture(scope="session", autouse=True)
def _session_home(tmp_path_factory):
    """For fixtures of wider scope, which are set up before the home of any one test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOGGEDLY_HOME", str(tmp_path_factory.mktemp("home")))
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(autouse=True)
def _own_home(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DOGGEDLY_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def temporal_binary():
    binary = find_temporal(Settings.from_variables(os.environ))
    if binary is None:
        pytest.fail("The Temporal CLI is missing. Run scripts/test, which downloads it.")
    return binary


@pytest.fixture(scope="session")
def temporal_address(temporal_binary, tmp_path_factory):
    """A real server with the embedded one's options; each xdist process has its own."""
    database = tmp_path_factory.mktemp("temporal") / "temporal.db"
    with temporal_server(temporal_binary, database) as address:
        yield address
