import os

import pytest

from support import Project

pytest.register_assert_rewrite("reliability.jobs", "reliability.processes")


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the reliability tests for longer")


@pytest.fixture(autouse=True, scope="session")
def cached_bytecode(tmp_path_factory):
    """Where bytecode is turned off, compiling would be most of each process's time."""
    with pytest.MonkeyPatch.context() as patch:
        if os.environ.get("PYTHONDONTWRITEBYTECODE"):
            patch.delenv("PYTHONDONTWRITEBYTECODE")
            patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
        yield


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, which is where the ledger gets created."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()
    monkeypatch.delenv("SCENARIO_LEDGER", raising=False)
    monkeypatch.setenv("SCENARIO_LEDGER_AUTHOR", "tester")


@pytest.fixture
def project(tmp_path):
    """suite.json at version 1. Of its four scenarios, `small` and `big` need `discount`."""
    return Project.started(tmp_path)
