"""The pytest plugin: it skips the tests of dropped scenarios, and only reads.

Every pytest run imports this file, so it imports nothing else until settings are found.

PYTEST_DONT_REWRITE
"""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the child process loads this file too, and has no use for pytest
    import pytest

_IN_PYPROJECT = rb"""tool\.["']?scenario-ledger"""


def pytest_addoption(parser: "pytest.Parser") -> None:
    parser.getgroup("scenario-ledger").addoption(
        "--run-dropped", action="store_true", help="run the tests of dropped scenarios too"
    )


def pytest_configure(config: "pytest.Config") -> None:
    config.addinivalue_line(
        "markers", "needs(*tools, any_of=[]): the agent's tools that this scenario needs"
    )
    here = config.invocation_params.dir
    starts = [Path(os.path.abspath(here / word.partition("::")[0])) for word in config.args[:1]]
    if folder := next(filter(None, map(_settings_folder, [*starts, here])), None):
        from scenario_ledger.pytest_plugin.hooks import Hooks

        config.pluginmanager.register(Hooks(config, folder), "scenario-ledger-hooks")


def _settings_folder(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        pyproject = folder / "pyproject.toml"
        if os.path.isfile(folder / "scenario-ledger.toml") or (
            os.access(pyproject, os.R_OK) and re.search(_IN_PYPROJECT, pyproject.read_bytes())
        ):
            return folder
        if os.path.exists(folder / ".git"):
            break
    return None
