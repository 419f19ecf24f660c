"""The commands by name. A module of them is loaded only when it is needed, to start up sooner."""

import functools
from collections import UserDict
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import click

import scenario_ledger as sl

# Each is a module of `commands` with a tuple COMMANDS. The ones that run most often come first.
_MODULES = (
    *("keys", "rebuild", "renames", "declare", "tools", "branches"),
    *("runs", "audit", "report", "transfer", "scan", "demo"),
)


class CommandTable(UserDict[str, click.Command]):
    def __init__(self) -> None:
        super().__init__()
        self._unloaded = list(_MODULES)

    def __contains__(self, name: object) -> bool:
        self._load(until=name)
        return name in self.data

    def __getitem__(self, name: str) -> click.Command:
        self._load(until=name)
        return self.data[name]

    def __iter__(self) -> Iterator[str]:
        self._load()
        return iter(self.data)

    def __len__(self) -> int:
        self._load()
        return len(self.data)

    def _load(self, until: object = None) -> None:
        while self._unloaded and until not in self.data:
            module = import_module(f"scenario_ledger_cli.commands.{self._unloaded.pop(0)}")
            self.data |= {command.name: _guarding_output(command) for command in module.COMMANDS}


def _guarding_output(command: click.Command) -> click.Command:
    """No command's `-o` may replace a suite or its tool list."""
    callback = command.callback
    if callback and any(parameter.name == "output" for parameter in command.params):

        @functools.wraps(callback)
        def guarded(**given: Any) -> Any:
            if given["output"] not in (None, "-"):
                ledger = sl.find_ledger(given.get("ledger"), given.get("suite"))
                writes_tools = command.name == "tools"
                sl.check_output(given["output"], ledger=ledger, may_hold_tools=writes_tools)
            return callback(**given)

        command.callback = guarded
    return command
