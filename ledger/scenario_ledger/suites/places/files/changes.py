"""What a list of scenarios makes of a suite's files, and writing that."""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.writing import (
    replace_file,
    require_writable,
    sync_folder,
    temporary_for,
    writing,
)
from scenario_ledger.model import Content, Scenario
from scenario_ledger.suites.places.files.finding import Finder
from scenario_ledger.suites.places.files.part import Part
from scenario_ledger.suites.syntax.placement import notes_of
from scenario_ledger.suites.syntax.whole import is_whole

_NO_CASES = "[]\n"


class Change(NamedTuple):
    path: Path
    part: Part | None  # None for a new file
    pieces: Iterable[str] | None  # None for a file that goes
    mode: int | None = None  # None keeps the file's


def by_file(scenarios: Iterable[Scenario]) -> dict[str, list[Scenario]]:
    groups = defaultdict(list)
    for scenario in scenarios:
        groups[notes_of(scenario.content.placement).get("file", "")].append(scenario)
    return groups


def changes_for(
    wanted: Mapping[str, Sequence[Scenario]],
    found: Mapping[str, Scenario],
    parts: Mapping[str, Part],
    finder: Finder,
) -> Iterator[Change]:
    """New and changed files come before those that go."""
    for name in dict.fromkeys([*parts, *wanted]):
        part, path = parts.get(name), finder.path_of(name)
        contents = [scenario.content for scenario in wanted.get(name, ())]
        if part and not part.edits_around and contents == [found[k].content for k in part.keys]:
            continue
        if contents and is_whole(contents[0]):
            yield _whole(path, part, contents[0])
        elif part and not part.is_whole:
            with reading(path):
                yield Change(path, part, part.pieces(contents))
    leaving = {name: part for name, part in parts.items() if part.is_whole and name not in wanted}
    staying = [finder.path_of(name) for name in (*parts, *wanted) if name not in leaving]
    # A reference that finds no file would fail, so one is left for it with no cases.
    bare = [m for m in finder.referred if not any(m.admits(m.name_of(p)) for p in staying)]
    for part in leaving.values():
        needing = [members for members in bare if members.admits(members.name_of(part.path))]
        bare = [members for members in bare if members not in needing]
        yield Change(part.path, part, [_NO_CASES] if needing else None)


def carry_out(change: Change, require_as_read: Callable[[], None]) -> None:
    path, _, pieces, mode = change
    with writing(path):
        if pieces is None:
            require_writable(path)
            require_as_read()
            path.unlink()
            sync_folder(path.parent)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, pieces, partial(_before_rename, path, mode, require_as_read))


def is_as_read(path: Path, part: Part | None) -> bool:
    if part is None or not os.path.exists(path):
        return part is None and not os.path.lexists(path)
    as_read = map(str.encode, part.cases.as_read())
    with reading(path), open(path, "rb") as file:
        return all(file.read(len(piece)) == piece for piece in as_read) and not file.read(1)


def _whole(path: Path, part: Part | None, content: Content) -> Change:
    notes = notes_of(content.placement)
    mode = None if part or "mode" not in notes else stat.S_IMODE(notes["mode"] & 0o777)
    return Change(path, part, [notes["source"]], mode)


def _before_rename(path: Path, mode: int | None, require_as_read: Callable[[], None]) -> None:
    if mode is not None:
        temporary_for(path).chmod(mode)
    require_as_read()
