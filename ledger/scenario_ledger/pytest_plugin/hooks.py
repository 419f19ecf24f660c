"""What the plugin does in a project that has settings."""

import json
import os
import subprocess
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from scenario_ledger.pytest_plugin.matching import Listed, Matcher

_SKIPPED = "dropped by scenario-ledger"
_SHARED = "scenario_ledger"


class Hooks:
    def __init__(self, config: pytest.Config, folder: Path) -> None:
        self._config, self._folder = config, folder
        self._child: subprocess.Popen[bytes] | None = None
        # A prover that ran pytest would take a skip for a proof.
        self._runs_dropped = config.option.run_dropped or "SCENARIO_LEDGER_PROVING" in os.environ

    def pytest_sessionstart(self) -> None:
        if not hasattr(self._config, "workerinput"):
            self._start()

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """xdist's workers share one answer, so that each tool server starts once."""
        node.workerinput[_SHARED] = self._answer

    @pytest.hookimpl(tryfirst=True)  # before -k deselects any
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        matcher = Matcher([Listed(*fields) for fields in json.loads(self._answer)])
        for item, candidates in matcher.match(items):
            if not candidates and item.get_closest_marker("needs"):
                item.warn(pytest.PytestWarning(_unlisted(item)))
            for name, stated in (
                ("scenario_key", {one.key for one in candidates}),
                ("scenario_suite", {one.suite for one in candidates}),
            ):
                if len(stated) == 1:
                    item.user_properties.append((name, stated.pop()))
            if candidates and all(one.why_dropped for one in candidates) and not self._runs_dropped:
                item.add_marker(pytest.mark.skip(f"{_SKIPPED}: {candidates[0].why_dropped}"))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        reports = terminalreporter.stats.get("skipped", ())
        if skipped := sum(_SKIPPED in str(report.longrepr) for report in reports):
            line = f"scenario-ledger: {skipped:,} skipped as dropped. --run-dropped runs them."
            terminalreporter.write_line(line, yellow=True)

    def pytest_unconfigure(self) -> None:
        if self._child and self._child.returncode is None:
            self._child.terminate()
            self._child.communicate()

    def _start(self) -> subprocess.Popen[bytes]:
        """Another process reads the suites while pytest collects, and keeps our imports apart."""
        self._child = self._child or subprocess.Popen(
            [sys.executable, "-P", "-m", "scenario_ledger.pytest_plugin.listing"],
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        return self._child

    @cached_property
    def _answer(self) -> str:
        if shared := getattr(self._config, "workerinput", {}).get(_SHARED):
            return str(shared)
        child = self._start()
        answer, errors = child.communicate()
        if child.returncode:
            raise pytest.UsageError(
                f"scenario-ledger cannot tell which scenarios are dropped. "
                f"{errors.decode(errors='replace').strip()}\n"
                "To run every test without it, pass `-p no:scenario-ledger`."
            )
        return answer.decode()


def _unlisted(item: pytest.Item) -> str:
    return (
        f"{item.name} has a `needs` mark, but is no case of a suite, so it is never skipped. "
        "List its file in scenario-ledger's settings, and name the tools in the mark itself."
    )
