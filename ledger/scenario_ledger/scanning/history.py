"""When a name last stood in the agent's source, by git."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from scenario_ledger.errors import CannotRun
from scenario_ledger.repository import git, run_git
from scenario_ledger.repository.objects import Repository
from scenario_ledger.scanning.constants import Constants
from scenario_ledger.scanning.evidence import is_evidence, is_source, line_of
from scenario_ledger.scanning.paths import Role
from scenario_ledger.scanning.project import LARGEST_CODE, File, Project
from scenario_ledger.scanning.providers import providers_in
from scenario_ledger.scanning.tools import Tool, tools_in

_MOST_VERSIONS = 100  # parsed for one name; a common word is in thousands
_AROUND = 200  # bytes
_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--relative", "--no-ext-diff")


class Change(NamedTuple):
    commit: str | None  # None: it is not committed yet
    date: str | None
    path: str
    old: str | None  # the ids of its blobs
    new: str | None


class Past(NamedTuple):
    """What history shows of a name."""

    commit: str | None  # the last that took its definition away, else its name out of a file
    date: str | None
    tool: Tool | None  # that definition, if one is recognised


class History:
    def __init__(self, project: Project, cases: Collection[str]) -> None:
        self._project = project
        self._cases = cases
        self._repository = Repository(project.root)
        self.gap = self._gap()  # why it cannot say all, if it cannot

    def __enter__(self) -> "History":
        return self

    def __exit__(self, *_: object) -> None:
        self._repository.__exit__()

    def pasts(self, names: Collection[str]) -> dict[str, Past]:
        """One walk, from the newest commit, which ends when all were seen defined."""
        found: dict[str, Past] = {}
        tried: Counter[str] = Counter()
        wanted = dict.fromkeys(names)
        for change in self._changes if wanted else ():
            self._project.progress(f"Reading the history, back to {change.date or 'today'}")
            data = self._data(change.old)
            there = [name for name in wanted if _has_word(data, name) or name in change.path]
            if not (there and data) or not is_evidence(old := File(change.path, data)):
                continue
            new = File(change.path, self._data(change.new))
            for name in there:
                if _is_unchanged(name, old, new):
                    continue
                if name not in found and line_of(name, old) is not None:
                    found[name] = Past(change.commit, change.date, None)
                tried[name] += 1
                if (tool := _tools(old).get(name)) and name not in _tools(new):
                    found[name] = Past(change.commit, change.date, tool)
                    del wanted[name]
                elif tried[name] >= _MOST_VERSIONS:
                    del wanted[name]
            if not wanted:
                break
        return found

    def added_in(self, commit: str | None) -> list[str]:
        """The tools that a commit added. None is the work tree."""
        before, after = dict[str, Tool](), dict[str, Tool]()
        for old, new in self._changed_in(commit):
            before |= _tools(old)
            after |= _tools(new)
        return [name for name in after if name not in before]

    def provider_added_in(self, commit: str | None) -> str | None:
        """The file in which a commit began to take tools from a server or a dependency."""
        added, homes, own = Counter[str](), dict[str, str](), self._project.own_names
        for old, new in self._changed_in(commit):
            added.subtract(providers_in(old, own))
            added.update(providers := providers_in(new, own))
            homes |= dict.fromkeys(providers, new.path)
        return next((homes[provider] for provider in +added), None)

    def _changed_in(self, commit: str | None) -> Iterator[tuple[File, File]]:
        asked = ("ls-files", "-z", "--others", "--exclude-standard")
        untracked = b"" if commit else git(self._project.root, *asked) or b""
        for path in filter(is_source, os.fsdecode(untracked).split("\0")[:-1]):
            if now := self._project.file(path):
                yield File(path, b""), now
        for change in self._changes:
            if change.commit == commit:
                now = self._project.file(change.path) if commit is None else None
                old = File(change.path, self._data(change.old))
                yield old, now or File(change.path, self._data(change.new))

    @cached_property
    def _changes(self) -> list[Change]:
        """Every change to the agent's source, from the newest."""
        self._project.progress("Reading the history")
        return list(self._list_changes())

    def _list_changes(self) -> Iterator[Change]:
        root = self._project.root
        if self.gap and "shallow" not in self.gap:
            return
        log = ("log", "--no-merges", "--date-order", "--no-show-signature", "--format=%x01%H %cs")
        history = run_git(root, *log, *_RAW)
        if history.returncode and git(root, "rev-parse", "HEAD"):
            self.gap = "git could not read all of the history"
        printed = (git(root, "diff-index", *_RAW, "HEAD") or b"") + history.stdout
        commit = date = None
        fields = iter(os.fsdecode(printed).split("\0"))
        for field in map(str.lstrip, fields):
            if field.startswith("\x01"):
                commit, date = field[1:].split()
            elif field.startswith(":"):
                old_mode, new_mode, old, new, _ = field[1:].split()
                path = next(fields)
                if is_source(path) and path not in self._cases:
                    yield Change(commit, date, path, _blob(old_mode, old), _blob(new_mode, new))

    def _data(self, blob: str | None) -> bytes:
        try:
            data = self._repository.data(blob) if blob else b""
        except CannotRun:
            return b""  # a clone may lack a large file
        return data if len(data) <= LARGEST_CODE else b""

    def _gap(self) -> str | None:
        root = self._project.root
        shallow = git(root, "rev-parse", "--is-shallow-repository")
        if shallow is None:
            cause = "this is not a git repository" if shutil.which("git") else "git is not on PATH"
            return f"{cause}, so a tool that went looks like one that never was"
        if git(root, "config", "--get-regexp", r"^remote\..*\.promisor$"):
            return "this is a partial clone, and reading its history would download it"
        if shallow.strip() == b"true":
            return "this clone is shallow, so older tools are not known: `git fetch --unshallow`"
        return None


def _has_word(data: bytes, name: str) -> bool:
    text = name.encode()
    return text in data and re.search(rb"%b(?!\w)" % re.escape(text), data) is not None


def _is_unchanged(name: str, old: File, new: File) -> bool:
    """Whether the text around each use of the name is as it was. It spares most parsing."""

    def surroundings(data: bytes) -> list[bytes]:
        starts = (found.start() for found in re.finditer(re.escape(name.encode()), data))
        return [data[max(start - _AROUND, 0) : start + _AROUND] for start in starts]

    return bool(new.data) and surroundings(old.data) == surroundings(new.data)


def _blob(mode: str, id: str) -> str | None:
    return id if mode.startswith("100") and id.strip("0") else None


def _tools(file: File) -> dict[str, Tool]:
    is_read = file.role is Role.SOURCE and file.is_outlined
    return {tool.name: tool for tool in tools_in(file, Constants([file]))} if is_read else {}
