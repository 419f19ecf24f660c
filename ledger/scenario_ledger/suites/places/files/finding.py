"""Finding a suite's files, and passing over those that hold no cases."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.input_errors import MEND_IT, bad_input, reading
from scenario_ledger.files.tree import PLAIN_FILE, Tree
from scenario_ledger.model import Json, Layout
from scenario_ledger.suites.dialects import (
    DIALECTS,
    dialect_of,
    holds_cases,
)
from scenario_ledger.suites.dialects.scenarios import SCENARIOS
from scenario_ledger.suites.places.files.members import Members, members_of, whole_folder
from scenario_ledger.suites.places.files.part import Part, cases_in
from scenario_ledger.suites.places.files.recognition import dialect_among
from scenario_ledger.suites.places.stored import StoredSuite
from scenario_ledger.suites.syntax import has_syntax, syntax_of
from scenario_ledger.suites.syntax.base import Source, json_text
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.wording import code, count, listed, printable

_EVERY_LIST = {(), *(path for dialect in DIALECTS.values() for path in dialect.lists)}
_SHOWN = 10


class Finder:
    def __init__(self, path: Path, layout: Layout | None, stored: StoredSuite, tree: Tree) -> None:
        self._path = path
        self._stored = stored
        self._tree = tree
        self.dialect = dialect_of(layout) if layout else None
        self.members = self._members()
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
        is_free = name not in self._passed_over and not self._tree.exists(path)
        return is_free and any(m.admits(m.name_of(path)) for m in (self.members, *self.referred))

    def is_listed_as_before(self) -> bool:
        return all(members.names() == names for members, names in self._listings)

    def listed_parts(self) -> Iterator[Part]:
        names = self._listings[0][1]
        if self.is_one_file:
            recorded = self._stored.layout
            yield from (self._part("", lines=bool(recorded and recorded.lines)) for _ in names)
            return
        for name in names:
            path = self.path_of(name)
            if self._tree.is_link(path) and self.name_of(self._resolved(path)) in names:
                continue  # another name for one of the files
            if part := self._part_if_it_has_cases(name):
                yield part

    def referred_parts(self, config: Part, known: dict[str, Part]) -> Iterator[Part]:
        """The files that a part refers to. Those that are `known` are only tied to it."""
        around = config.cases.around
        self._not_followed += [n for n in config.dialect.unread_fields if value_at(around, (n,))]
        for target in config.targets:
            path = Path(os.path.normpath(config.path.parent / target))
            members = members_of(path, self._tree)
            names = members.names() if _may_be_data(target, members) else None
            if names is None or not all(map(has_syntax, names)):
                self._not_followed.append(target)
                continue
            self.referred.append(members)
            self._listings.append((members, names))
            if not names:
                why = "no file matches it" if members.pattern else "it is not there"
                error = bad_input(path, f"{config.path} refers to it, but {why}. Put it back.")
                if any(members.admits(members.name_of(self.path_of(n))) for n in self._held):
                    raise error
                self.leave_out(self.name_of(path), why)
            for name in (self.name_of(members.base / name) for name in names):
                self._passed_over.pop(name, None)
                part = known.get(name) or self._part(name, lines=None, is_referred=True)
                if part is not config and not part.config and not part.cases.path:
                    part.config = config
                if name not in known:
                    yield part

    def leave_out(self, name: str, why: str) -> None:
        self._passed_over[name] = why

    def around_of(self, config: Part) -> Json:
        """What is around its cases, with the files that this includes."""
        around = config.cases.around
        for name in config.dialect.includes if isinstance(around, dict) else ():
            target = config.dialect.reference(around.get(name))
            if target and has_syntax(target):
                path = config.path.parent / target
                with reading(path):
                    around = around | {name: syntax_of(target)(self._tree.text(path)).root()}
        return around

    def require_none_lost(self, found: Collection[str]) -> None:
        """A case may have moved into a file since the ledger noted its place."""
        if not self._unreadable:
            return
        lost = [
            r for r in self._stored.records.values() if r.state == "live" and r.key not in found
        ]
        for name, error in self._unreadable.items() if lost else ():
            with suppress(CannotRun):
                text = self._tree.read(self.path_of(name)).decode(errors="replace")
                if not any(r.name in text or json_text(r.name) in text for r in lost):
                    continue
            if self._tree.exists(self.path_of(name)):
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
        """What is not there is an error, unless it may have left with its last scenario."""
        members = members_of(self._path, self._tree)
        records = self._stored.records.values()
        if self._tree.exists(self._path) or (members.pattern and members.names()):
            return members
        placed = list(self._stored.placed(records))
        if placed and all("whole" in notes for _, notes in placed):
            if not members.pattern and not any("file" in notes for _, notes in placed):
                return members
            # Git keeps no empty folder, so a clone of a suite with everything dropped has none.
            has_live = any(record.state == "live" for record in records)
            if not has_live or (members.pattern and self._tree.is_folder(members.base)):
                return members if members.pattern else whole_folder(self._path, self._tree)
        what = "no file matches it" if members.pattern else "there is no such file or folder"
        raise bad_input(self._path, f"{what}. Check the path.")

    def _recognise(self) -> None:
        names = ["" if self.is_one_file else name for name in self._listings[0][1]]
        self.dialect = dialect_among(names, self._sample)
        if not names and not self._stored.records:
            raise bad_input(
                self._path,
                "not a harness folder, and it has no JSON, JSON Lines, YAML or CSV file. "
                "Check the path.",
            )

    def _part_if_it_has_cases(self, name: str) -> Part | None:
        try:
            _, root = self._sample(name)
        except CannotRun as error:
            why = error.message.removeprefix(f"{self.path_of(name)}: ")
            why = why.removesuffix(MEND_IT)
            if name in self._held:
                raise
            self._unreadable[name] = error
            self.leave_out(name, printable(why.rstrip(".")))
            return None
        dialect = self.dialect or SCENARIOS
        if (root == [] and () in dialect.lists) or holds_cases(root, dialect) or name in self._held:
            # A mapped config's test files have their cases at the root.
            is_referred = name in self._held and "list" not in self._held[name]
            return self._part(name, lines=None, is_referred=is_referred)
        self.leave_out(name, f"no {dialect.layout.format} cases")
        return None

    @cached_property
    def _held(self) -> dict[str, Mapping[str, Json]]:
        """The files of the scenarios that are live or may come back, each with one's notes."""
        kept = (record for record in self._stored.records.values() if record.state != "removed")
        return {notes.get("file", ""): notes for _, notes in self._stored.placed(kept)}

    def _part(self, name: str, *, lines: bool | None, is_referred: bool = False) -> Part:
        path, dialect = self.path_of(name), self.dialect or SCENARIOS
        dialect = dialect.for_referred() if is_referred else dialect
        with reading(path):
            source = self._sources.pop(name, None) or self._source(name)
            cases = cases_in(source, name or path.name, dialect, lines=lines)
            part = Part(name, path, cases, dialect, self._mode(path))
            # With no key to miss, anything would pass for one case, and the others for deleted.
            is_doubtful = part.is_whole and dialect.keys != "required"
            if is_doubtful and not holds_cases(source.root(), dialect) and self._was_a_list(name):
                raise ValueError("its list of cases is gone. For no cases, write `[]` as the list")
            return part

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
        return syntax_of(path.name)(self._tree.text(path), lists)

    def _mode(self, path: Path) -> int:
        return PLAIN_FILE if self._tree.is_link(path) else self._tree.mode(path) or PLAIN_FILE

    def _resolved(self, path: Path) -> Path:
        base = self.members.base
        return base / os.path.relpath(os.path.realpath(path), os.path.realpath(base))


def _may_be_data(target: str, members: Members) -> bool:
    """Whether a reference names files here, and is no URL, template or program."""
    is_local = "://" not in target and "{{" not in target
    return is_local and (bool(members.pattern) or has_syntax(target))
