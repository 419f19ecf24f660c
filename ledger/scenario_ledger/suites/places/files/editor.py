"""Editing a suite's files. Each new text is read back before it is written."""

import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.errors import Refused
from scenario_ledger.files.input_errors import bad_input, explain
from scenario_ledger.files.tree import PLAIN_FILE, File
from scenario_ledger.files.writing import (
    replace_file,
    require_writable,
    sync_folder,
    temporary_for,
    writing,
)
from scenario_ledger.model import Call, Content, Json, Scenario
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.places.base import SuiteEditor, edited_meanwhile
from scenario_ledger.suites.places.files.finding import Finder
from scenario_ledger.suites.places.files.suite_file import SuiteFile, is_as_read
from scenario_ledger.suites.renaming import Renamer, cannot_rename
from scenario_ledger.suites.syntax.placement import notes_of
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.suites.syntax.whole import is_whole
from scenario_ledger.wording import code, listed


class _Change(NamedTuple):
    path: Path
    file: SuiteFile | None  # None for a new file
    pieces: Iterable[str] | None  # None for a file that goes
    mode: int | None = None  # for a new file


class FilesEditor(SuiteEditor):
    def __init__(
        self,
        found: Mapping[str, Scenario],
        files: Mapping[str, SuiteFile],
        new_lists: Mapping[str, SuiteFile],
        finder: Finder,
    ) -> None:
        self._found = found
        self._files = files
        self._new_lists = new_lists
        self._finder = finder
        self._checked: dict[SuiteFile, Sequence[Content]] = {}

    def write(self, scenarios: Sequence[Scenario]) -> None:
        changes = list(self._changes(scenarios))
        if len(changes) > 1 and not self._finder.is_unchanged(self._files.values()):
            raise edited_meanwhile(self._finder.path_of(""))
        for change in changes:
            path, before = change.path, partial(self._before_replacing, change)
            with writing(path):
                if change.pieces is None:
                    require_writable(path)
                    before()
                    path.unlink()
                    sync_folder(path.parent)
                else:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    replace_file(path, change.pieces, before)

    def render(self, scenarios: Sequence[Scenario]) -> dict[Path, File]:
        changes = {p.path: _Change(p.path, p, p.cases.as_read()) for p in self._files.values()}
        changes |= {change.path: change for change in self._changes(scenarios)}
        return {
            path: File("".join(pieces).encode(), file.mode if file else _file_mode(mode))
            for path, file, pieces, mode in changes.values()
            if pieces is not None
        }

    def write_warnings(self, staying: Mapping[str, Scenario]) -> Iterator[str]:
        for file in self._files.values():
            self._require_free(file, staying)
        list(self._changes(staying.values()))  # so a refusal comes before anything is recorded
        # The rules warn of a suite that is emptied wholly.
        effect = self._finder.dialect and self._finder.dialect.if_empty
        emptied = [
            file
            for file in (self._files.values() if staying and effect else ())
            if file.is_list and file.keys and not (file.referrer or file.references)
            if not any(key in staying for key in file.keys)
        ]
        filled = _by_file(staying.values()) if emptied else {}
        if paths := [str(file.path) for file in emptied if file.name not in filled]:
            yield f"This leaves {listed(paths)} with no scenarios, and {effect}."

    def leftovers(self) -> list[Path]:
        """A temporary is named after its file, which may be new, or gone by now."""
        if self._finder.is_one_file and not self._finder.referred:
            return list(filter(os.path.exists, [temporary_for(self._finder.path_of(""))]))
        folders = {temporary_for(file.path).parent for file in self._files.values()}
        folders.add(Path(os.path.realpath(self._finder.members.base)))
        pattern = temporary_for(Path("*")).name
        return sorted(path for folder in folders for path in folder.glob(pattern))

    def text_around_cases(self) -> Iterator[tuple[Path, str]]:
        for file in self._files.values():
            if not file.is_whole:
                # Without the cases, an alias may lack its anchor.
                with suppress(ValueError):
                    yield file.path, "".join(file.pieces([]))

    def _rename_shared(self, rename: Renamer) -> bool:
        """Give each config the edit to make in the text around its cases, such as `defaultTest`."""
        is_changed = False
        for config in dict.fromkeys(file.config for file in self._files.values()):
            dialect, around = config.dialect, config.dialect.around
            named = (mention.call for mention in dialect.shared_mentions())
            if calls := [call for call in named if rename(around, [call], dialect) != around]:
                config.edits_around.append(partial(_renamed_root, rename, calls, dialect))
                try:
                    config.pieces(self._as_read(config))
                except ValueError as error:
                    raise cannot_rename(
                        f"The name is in the text around the cases of {config.path}, but {error}.",
                        "Change it there by hand, then run this again.",
                    ) from error
                renamed = dialect.within(rename(around, calls, dialect))
                for file in self._files.values():
                    file.dialect = renamed if file.config is config else file.dialect
                is_changed = True
        return is_changed

    def _as_read(self, file: SuiteFile) -> list[Content]:
        return [self._found[key].content for key in file.keys]

    def _changes(self, scenarios: Collection[Scenario]) -> Iterator[_Change]:
        """New and changed files come before those that go."""
        files, finder = self._files, self._finder
        is_one = finder.is_one_file and not finder.referred and scenarios
        wanted = {"": [s.content for s in scenarios]} if is_one else _by_file(scenarios)
        for name in dict.fromkeys([*files, *wanted]):
            file, path, contents = files.get(name), finder.path_of(name), wanted.get(name, [])
            if file and not file.edits_around and contents == self._as_read(file):
                continue
            if contents and is_whole(contents[0]):
                notes = notes_of(contents[0].placement)
                mode = None if file or "mode" not in notes else notes["mode"] & 0o777
                yield _Change(path, file, [notes["source"]], mode)
            elif file and not file.is_whole:
                yield _Change(path, file, self._checked_pieces(file, contents))
            elif name in self._new_lists:
                yield _Change(path, None, self._checked_pieces(self._new_lists[name], contents))
        leaving = {n: file for n, file in files.items() if file.is_whole and n not in wanted}
        staying = [finder.path_of(name) for name in (*files, *wanted) if name not in leaving]
        # A reference that finds no file would fail, so one file stays for it, with no cases.
        bare = [m for m in finder.referred if not any(m.admits(m.name_of(p)) for p in staying)]
        for file in leaving.values():
            needing = [members for members in bare if members.admits(members.name_of(file.path))]
            bare = [members for members in bare if members not in needing]
            yield _Change(file.path, file, ["[]\n"] if needing else None)

    def _checked_pieces(self, file: SuiteFile, contents: Sequence[Content]) -> Iterable[str]:
        try:
            if self._checked.get(file) != contents:
                file.read_back(self._as_read(file), contents)
                self._checked[file] = contents
            return file.pieces(contents)
        except ValueError as error:
            raise Refused(
                "cannot_edit",
                f"{file.path} is left as it is, as its new text failed a check: {explain(error)}.",
                "Make the change by hand, then run this again.",
            ) from error

    def _require_free(self, file: SuiteFile, staying: Collection[str]) -> None:
        """Refuse if a case cannot leave without harm to what stays."""
        keys = dict(zip(file.indexes, file.keys, strict=True))
        if not (leaving := {index for index, key in keys.items() if key not in staying}):
            return

        def name_of(index: int) -> str:
            return f"{code(keys[index])} in {file.path}" if index in keys else "a reference"

        file.cases.require_free(leaving, name_of)
        if file.is_list and min(leaving) < (
            pinned := file.dialect.pinned_cases(file.cases.as_read())
        ):
            raise Refused(
                "anchor_in_use",
                f"{name_of(min(leaving))} would leave, but a `$ref` finds case {pinned} of that "
                "file by its position, and would then find another.",
                "Move what it points at to `assertionTemplates`.",
                untouched=True,
            )
        if file.is_whole and self._finder.tree.is_link(file.path):
            raise bad_input(file.path, "it would leave, but is a link.", "Put a copy there.")

    def _before_replacing(self, change: _Change) -> None:
        if change.mode is not None:
            temporary_for(change.path).chmod(change.mode)
        if not is_as_read(change.path, change.file):
            raise edited_meanwhile(self._finder.path_of(""))


def _by_file(scenarios: Iterable[Scenario]) -> dict[str, list[Content]]:
    groups = defaultdict(list)
    for scenario in scenarios:
        groups[notes_of(scenario.content.placement).get("file", "")].append(scenario.content)
    return groups


def _file_mode(permissions: int | None) -> int:
    return PLAIN_FILE if permissions is None else stat.S_IFREG | permissions


def _renamed_root(rename: Renamer, calls: Sequence[Call], dialect: Dialect, root: Json) -> Json:
    if any(isinstance(value_at(root, (call.tool_at or ())[:1]), str) for call in calls):
        raise ValueError("that is included from another file")
    return rename(root, calls, dialect)
