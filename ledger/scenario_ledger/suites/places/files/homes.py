"""Choosing the file for a case that is new to a suite, or returns to it."""

import os
from collections.abc import Mapping
from functools import cached_property

from scenario_ledger.keys import derive_key
from scenario_ledger.model import Content, Json, NotAScenario
from scenario_ledger.suites.dialects.scenarios import SCENARIOS
from scenario_ledger.suites.places.files.finding import Finder
from scenario_ledger.suites.places.files.suite_file import SuiteFile
from scenario_ledger.suites.places.given_keys import first_key
from scenario_ledger.suites.places.stored import StoredSuite
from scenario_ledger.suites.syntax import syntax_of
from scenario_ledger.suites.syntax.base import ListPath, newline_of
from scenario_ledger.suites.syntax.json_cases import JsonLinesSource, JsonSource
from scenario_ledger.suites.syntax.placement import notes_of
from scenario_ledger.suites.syntax.whole import WholeFile, is_turns, is_whole, stem_of
from scenario_ledger.wording import code


class Homes:
    def __init__(self, files: Mapping[str, SuiteFile], finder: Finder, stored: StoredSuite) -> None:
        self._files, self._finder, self._stored = files, finder, stored
        self._dialect = finder.dialect or SCENARIOS
        self.new_lists: dict[str, SuiteFile] = {}  # in the place of deleted ones; not written yet

    def of(self, content: Content, document: Json) -> SuiteFile:
        """The case's own file, made again if it was deleted. Failing that, any that will do."""
        name = notes_of(content.placement).get("file", "")
        if name and is_turns(content):  # such a file is named after its key
            name = str(document.get("name")) + name.removeprefix(stem_of(name))
        file = self._files.get(name)
        if is_whole(content):
            if file and file.is_whole:
                return file
            if self._may_be_one_case(name, file):
                return self._file_of_its_own(name)
        elif name and not file:
            file = self._moved_lists.get(name) or self._list_again(name, content, document)
        return file if file and file.is_list else self._any_file(name, document)

    def _may_be_one_case(self, name: str, file: SuiteFile | None) -> bool:
        if file:  # one that a reference needs was left with an empty list
            return not (file.keys or file.references or file.cases.path)
        return bool(name or self._finder.is_one_file) and self._finder.admits(name)

    @cached_property
    def _moved_lists(self) -> dict[str, SuiteFile]:
        """By the name of a file that once had cases, the file that has them now."""
        now = {key: file for file in self._files.values() for key in file.keys}
        records = (record for key, record in self._stored.records.items() if key in now)
        last_seen = ((it.key, notes.get("file", "")) for it, notes in self._stored.placed(records))
        return {name: now[key] for key, name in (*self._stored.homes(), *last_seen) if key in now}

    def _list_again(self, name: str, content: Content, document: Json) -> SuiteFile | None:
        """An empty list under the name of a deleted one, if the framework would run its cases."""
        if name in self.new_lists or not self._finder.admits(name):
            return self.new_lists.get(name)
        notes, dialect = notes_of(content.placement), self._dialect
        path: ListPath = ()
        root: Json = []
        if self._finder.is_referred_to(name):
            dialect = dialect.for_referred()
        elif dialect.needs_config and any(file.cases.path for file in self._files.values()):
            return None
        else:
            path, root = dialect.empty_list(stem_of(os.path.basename(name)), document)
        syntax = JsonLinesSource if notes.get("lines") else syntax_of(name)
        source = notes.get("source", "")
        newline = notes.get("newline") or newline_of(source) or "\n"
        text = syntax.with_no_cases(root, document, source).replace("\n", newline)
        cases = syntax(text, {path}).list_at(path, blank_is_empty=True)
        file = SuiteFile(name, self._finder.path_of(name), syntax, cases, dialect)
        list(file.scan(lambda text: None))
        return self.new_lists.setdefault(name, file)

    def _any_file(self, was: str, document: Json) -> SuiteFile:
        """The last list, unless most of the suite's cases have a file each."""
        finder, files = self._finder, self._files
        lists = [file for file in files.values() if file.is_list]
        wholes = [file for file in files.values() if file.is_whole]
        if lists and (finder.is_one_file or len(lists) >= len(wholes)):
            suffix = os.path.splitext(was)[1]
            return max(reversed(lists), key=lambda it: (it.path.suffix == suffix, bool(it.keys)))
        if finder.is_one_file and not files:
            return self._file_of_its_own("")
        key = self._dialect.read(document).key or first_key(document, "")
        name, suffix = was, wholes[-1].path.suffix if wholes else ".json"
        for members in (m for m in (finder.members, *finder.referred) if m.pattern):
            name = finder.name_of(members.base / members.name_for(derive_key(key), suffix))
            if finder.admits(name):
                return self._file_of_its_own(name)
        if "" in files and files[""].is_whole:
            return files[""]
        raise NotAScenario(f"the suite has no list for it, and {code(name)} cannot be its file")

    def _file_of_its_own(self, name: str) -> SuiteFile:
        path = self._finder.path_of(name)
        dialect = self._files[name].dialect if name in self._files else self._dialect
        return SuiteFile(name, path, JsonSource, WholeFile(name or path.name), dialect)
