"""Finding a suite's files, and passing over those that hold no cases."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.files.reading import BOM
from scenario_ledger.files.tree import DISK, PLAIN_FILE, Tree
from scenario_ledger.model import Json, Layout
from scenario_ledger.suites.dialects import DIALECTS, dialect_of, holds_cases
from scenario_ledger.suites.dialects.scenarios import SCENARIOS
from scenario_ledger.suites.places.files.members import Members, members_of, whole_folder
from scenario_ledger.suites.places.files.recognition import dialect_among
from scenario_ledger.suites.places.files.suite_file import (
    SuiteFile,
    cases_in,
    is_as_read,
    read_only_cases,
)
from scenario_ledger.suites.places.stored import StoredSuite
from scenario_ledger.suites.syntax import has_syntax, open_source
from scenario_ledger.suites.syntax.base import Source, json_text
from scenario_ledger.suites.syntax.json_cases import JsonLinesSource
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.suites.syntax.whole import (
    ReadOnlyCases,
    WholeFile,
)
from scenario_ledger.wording import code, count, listed, printable

_EVERY_LIST = {(), *(path for dialect in DIALECTS.values() for path in dialect.lists)}
_SHOWN = 10


class Finder:
    def __init__(self, path: Path, layout: Layout | None, stored: StoredSuite, tree: Tree) -> None:
        self._path = path
        self._stored = stored
        self.tree = tree
        self.dialect = dialect_of(layout) if layout else None
        self.members = self._members()
        self._has_no_lists = self.is_one_file
        self.referred: list[Members] = []
        self._passed_over: dict[str, str] = {}  # with why
        self._unreadable: dict[str, CannotRun] = {}
        self._not_followed: list[str] = []
        self._listings = [(self.members, self.members.names())]
        self._sources: dict[str, Source] = {}  # opened to tell the dialect
        if self.dialect is None:
            self._recognise()

    @property
    def is_one_file(self) -> bool:
        return not self.members.pattern

    def path_of(self, name: str) -> Path:
        return Path(os.path.normpath(self.members.base / name)) if name else self._path

    def name_of(self, path: Path) -> str:
        name = self.members.name_of(path)
        return "" if name == self.members.only else name

    def admits(self, name: str) -> bool:
        """Whether a new file of this name would be read as part of the suite."""
        path = self.path_of(name)
        if name in self._passed_over or self.tree.exists(path):
            return False
        return self.members.admits(self.members.name_of(path)) or self.is_referred_to(name)

    def is_referred_to(self, name: str) -> bool:
        return any(m.admits(m.name_of(self.path_of(name))) for m in self.referred)

    def is_unchanged(self, files: Iterable[SuiteFile]) -> bool:
        return self.tree is not DISK or (
            all(members.names() == names for members, names in self._listings)
            and all(is_as_read(file.path, file) for file in files)
        )

    def listed_files(self) -> Iterator[SuiteFile]:
        names = self._listings[0][1]
        if self.is_one_file:
            recorded = self._stored.layout
            yield from (self._open("", lines=bool(recorded and recorded.lines)) for _ in names)
            return
        has_cases = False
        for name in names:
            path = self.path_of(name)
            if self.tree.is_link(path) and self.name_of(self._resolved(path)) in names:
                continue  # another name for one of the files
            if file := self._open_if_it_has_cases(name):
                has_cases = True
                yield file
        if not (has_cases or self._has_no_lists):
            self._has_no_lists, self._passed_over = True, {}
            yield from self.listed_files()

    def referred_files(self, config: SuiteFile, known: dict[str, SuiteFile]) -> Iterator[SuiteFile]:
        """Yield the files that `config` refers to, except the `known`. Each notes its referrer."""
        around = config.cases.around
        self._not_followed += [n for n in config.dialect.unread_fields if value_at(around, (n,))]
        for target in config.targets:
            path = Path(os.path.normpath(config.path.parent / target))
            members = members_of(path, self.tree)
            names = members.names() if _may_be_data(target, members) else None
            if names is None or not all(map(has_syntax, names)):
                self._not_followed.append(target)
                continue
            self.referred.append(members)
            self._listings.append((members, names))
            if not names:
                why = "no file matches it" if members.pattern else "it is not there"
                error = bad_input(path, f"{config.path} refers to it, but {why}.", "Put it back.")
                if any(members.admits(members.name_of(self.path_of(n))) for n in self._held):
                    raise error
                self.leave_out(self.name_of(path), why)
            for name in (self.name_of(members.base / name) for name in names):
                self._passed_over.pop(name, None)
                file = known.get(name) or self._open(name, lines=None, is_referred=True)
                if file is not config and not file.referrer and not file.cases.path:
                    file.referrer = config
                if name not in known:
                    yield file

    def leave_out(self, name: str, why: str) -> None:
        self._passed_over[name] = why

    def around_of(self, config: SuiteFile) -> Json:
        """The value around a file's cases, with what it includes from other files."""
        around = config.cases.around
        for name in config.dialect.includes if isinstance(around, dict) else ():
            target = config.dialect.reference(around.get(name))
            if target and has_syntax(target):
                path = config.path.parent / target
                with reading(path):
                    around = around | {name: open_source(target, self.tree.text(path)).root()}
        return around

    def require_none_lost(self, found: Collection[str]) -> None:
        """Refuse to pass over an unreadable file that names a scenario which has just vanished."""
        if not self._unreadable:
            return
        lost = [
            r for r in self._stored.records.values() if r.state == "live" and r.key not in found
        ]
        for name, error in self._unreadable.items() if lost else ():
            with suppress(CannotRun):
                text = self.tree.read(self.path_of(name)).decode(errors="replace")
                if not any(r.name in text or json_text(r.name) in text for r in lost):
                    continue
            if self.tree.exists(self.path_of(name)):
                raise error

    def warnings(self) -> Iterator[str]:
        if self._passed_over:
            said = [f"{code(name)} ({why})" for name, why in self._passed_over.items()]
            more = f" and {len(said) - _SHOWN:,} more" if len(said) > _SHOWN else ""
            yield (
                f"Passed over {count(len(said), 'file')} of {self._path} that never held "
                f"scenarios: {', '.join(said[:_SHOWN])}{more}."
            )
        if self._not_followed:
            yield (
                f"{self._path} also takes cases from {listed(self._not_followed)}. Those are "
                "not read, so no change of tools will drop them."
            )

    def _members(self) -> Members:
        """A path that is not there is an error, unless it may have gone with its last scenario."""
        members = members_of(self._path, self.tree)
        records = self._stored.records.values()
        if self.tree.exists(self._path) or (members.pattern and members.names()):
            return members
        placed = list(self._stored.placed(records))
        if placed and all("whole" in notes for _, notes in placed):
            if not members.pattern and not any("file" in notes for _, notes in placed):
                return members
            # Git keeps no empty folder, so a clone of a suite with everything dropped has none.
            has_live = any(record.state == "live" for record in records)
            if not has_live or (members.pattern and self.tree.is_folder(members.base)):
                return members if members.pattern else whole_folder(self._path, self.tree)
        what = "no file matches it" if members.pattern else "there is no such file or folder"
        raise bad_input(self._path, f"{what}.", "Check the path.")

    def _recognise(self) -> None:
        names = ["" if self.is_one_file else name for name in self._listings[0][1]]
        self.dialect = dialect_among(names, self._sample, self._stored.tool_names)
        if not names and not self._stored.records:
            raise bad_input(
                self._path,
                "not a harness folder, and it has no JSON, JSON Lines, YAML or CSV file.",
                "Check the path.",
            )

    def _open_if_it_has_cases(self, name: str) -> SuiteFile | None:
        try:
            _, root = self._sample(name)
        except CannotRun as error:
            why = error.cause.removeprefix(f"{self.path_of(name)}: ")
            if name in self._held:
                raise
            self._unreadable[name] = error
            self.leave_out(name, printable(why.rstrip(".")))
            return None
        dialect = self.dialect or SCENARIOS
        is_empty = root == [] and () in dialect.lists
        if is_empty or holds_cases(root, dialect) or name in self._held or self._is_read_only(name):
            # A mapped config's test files have their cases at the root.
            is_referred = name in self._held and "list" not in self._held[name]
            return self._open(name, lines=None, is_referred=is_referred)
        self.leave_out(name, f"no {dialect.layout.format} cases")
        return None

    def _is_read_only(self, name: str) -> bool:
        dialect = self.dialect or SCENARIOS
        with reading(self.path_of(name)):
            cases = read_only_cases(self._sources[name], dialect, self._may_be_map)
        values = (found.value for found in (cases.found if cases else ()))
        return any(isinstance(value, dict) and dialect.recognises(value) for value in values)

    @cached_property
    def _held(self) -> dict[str, Mapping[str, Json]]:
        """The files of the scenarios that are live or may come back, each with one's notes."""
        kept = (record for record in self._stored.records.values() if record.state != "removed")
        return {notes.get("file", ""): notes for _, notes in self._stored.placed(kept)}

    def _open(self, name: str, *, lines: bool | None, is_referred: bool = False) -> SuiteFile:
        path, dialect = self.path_of(name), self.dialect or SCENARIOS
        dialect = dialect.for_referred() if is_referred else dialect
        with reading(path):
            source = self._sources.pop(name, None) or self._source(name)
            cases = cases_in(source, name or path.name, dialect, lines, self._may_be_map)
            # A lone file that is down to its last document must not leave with it.
            if not name and isinstance(cases, WholeFile) and "read_only" in self._held.get("", ()):
                cases = ReadOnlyCases(source, (), "had several YAML documents, or a map of cases")
            file = SuiteFile(name, path, type(source), cases, dialect, self._mode(path))
            file.warnings = list(source.warnings())
            # Where keys are optional, a broken list would read as one case and many deletions.
            is_doubtful = file.is_whole and dialect.keys != "required"
            if is_doubtful and not holds_cases(source.root(), dialect) and self._was_a_list(name):
                raise ValueError("its list of cases is gone. For no cases, write `[]` as the list")
            return file

    def _was_a_list(self, name: str) -> bool:
        return name in self._held and "whole" not in self._held[name]

    def _sample(self, name: str) -> tuple[Path, Json]:
        path = self.path_of(name)
        with reading(path):
            source = self._sources[name] = self._sources.get(name) or self._source(name)
            return path, source.sample()

    def _source(self, name: str) -> Source:
        path = self.path_of(name)
        lists = {(), *self.dialect.lists} if self.dialect else _EVERY_LIST
        text = self.tree.text(path)
        if name and not text.strip(BOM + " \r\n") and self._held.get(name, {}).get("lines"):
            return JsonLinesSource(text)  # emptied by drops, whatever its suffix
        return open_source(path.name, text, lists, lambda: self._syntax_was(name))

    def _may_be_map(self) -> bool:
        """Beside files with lists of cases, a root map is likelier to be settings."""
        return self._has_no_lists or any("read_only" in notes for notes in self._held.values())

    def _syntax_was(self, name: str) -> str | None:
        if self.is_one_file and self._stored.layout and self._stored.layout.lines:
            return "json"
        notes = self._held.get(name, {})
        return "json" if "lead" in notes else notes.get("syntax")

    def _mode(self, path: Path) -> int:
        return PLAIN_FILE if self.tree.is_link(path) else self.tree.mode(path) or PLAIN_FILE

    def _resolved(self, path: Path) -> Path:
        base = self.members.base
        return base / os.path.relpath(os.path.realpath(path), os.path.realpath(base))


def _may_be_data(target: str, members: Members) -> bool:
    """Whether a reference names files here, and is no URL, template or program."""
    is_local = "://" not in target and "{{" not in target
    return is_local and (bool(members.pattern) or has_syntax(target))
