"""From what `scan` finds to suites that a rebuild can read."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scenario_ledger.audit.scan import ScannedSuite, scan
from scenario_ledger.errors import CannotRun, LedgerError
from scenario_ledger.files.tree import DISK
from scenario_ledger.git.adopting.catch_up import Progress
from scenario_ledger.git.adopting.recorder import as_read
from scenario_ledger.git.trees import fixed_part
from scenario_ledger.rebuilding.capabilities import ToolInputs
from scenario_ledger.rebuilding.read import read_inputs
from scenario_ledger.scanning.mapping import mapping_without_tools
from scenario_ledger.scanning.project import File
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import git_root
from scenario_ledger.suites.inferring import with_inferred_mapping
from scenario_ledger.suites.suite import Suite
from scenario_ledger.tools.sources import Tools, ToolSource, read_tools
from scenario_ledger.wording import capped

_BY_HAND = "Name them yourself: `scenario-ledger adopt SUITE --tools TOOLS`."


def find_suites(given: Tools | None, progress: Progress | None) -> tuple[list[Suite], list[str]]:
    """The suites under the current folder, and a warning for each file that none of them has."""
    found = scan(progress=progress and (lambda _: progress(0, 0)))
    if not (found.suites and (found.tools or given is not None)):
        what = "no cases that name the agent's tools" if found.tools else "no agent's tools"
        raise CannotRun("suite_not_found", f"`scan` finds {what} here.", _BY_HAND, untouched=True)
    tools = ToolInputs(read_tools(ToolSource(source=".") if given is None else given), None)
    names = {*(tools.tools or ()), *(name for one in found.suites for name in one.named_tools)}
    # A suite with no needs would fail every strict check, so it is listed only for want of others.
    guards_nothing = not any(one.with_needs for one in found.suites)
    suites, left_out = [], []
    with Store.in_memory(Path(os.path.abspath(os.devnull), "_")) as store, store.writing():

        def reading(path: str, files: list[str]) -> Suite:
            suite = with_inferred_mapping(Suite(path), lambda: names)
            try:
                place = read_inputs(store, suite, tools, {"on_drop": "keep"}).place
            except CannotRun:
                if not (guards_nothing and path in files):
                    raise
                suite = Suite(path, **mapping_without_tools(File(path, DISK.read(Path(path)))))
                place = read_inputs(store, suite, tools, {"on_drop": "keep"}).place
            is_whole = place.harness or {*map(Path, files)} <= {*map(Path, place.files())}
            has_needs = any(case.needs for case in place.scenarios.values())
            if not (is_whole and (has_needs or guards_nothing)):
                raise CannotRun("bad_input", "no case that needs a tool is read from it.")
            return as_read(Suite(path), place)

        for files, paths in (group for one in found.suites for group in _groups(one)):
            for path in paths:
                with suppress(LedgerError):
                    suites.append(reading(path, files))
                    break
            else:
                for file in files:
                    try:
                        suites.append(reading(file, [file]))
                    except LedgerError as error:
                        left_out.append(f"{file} has cases, but is left out: {capped(error.cause)}")
    if not suites:
        raise CannotRun("suite_not_found", " ".join(left_out[:3]), _BY_HAND, untouched=True)
    # A glob is a poor name to type, so one that is alone in its folder is called after that.
    folders = [os.path.relpath(fixed_part(one), git_root(".")) for one in suites]
    return [
        replace(one, name=Path(folder).as_posix())
        if not os.path.exists(one.path) and folder != "." and folders.count(folder) == 1
        else one
        for one, folder in zip(suites, folders, strict=True)
    ], left_out


def _groups(suite: ScannedSuite) -> Iterator[tuple[list[str], list[str]]]:
    """The files of each suffix, with the folder and the globs that might stand for them."""
    by_suffix = defaultdict(list)
    for file in suite.files:
        by_suffix[Path(file).suffix].append(file)
    for suffix, files in by_suffix.items():
        folder, names = os.path.commonpath(files), {Path(file).name for file in files}
        endings = {name[name.index(".") :] for name in names}  # such as .eval.ts
        patterns = (
            [*names] if len(names) == 1 else [f"*{end}" for end in endings if len(endings) == 1]
        )
        globs = [
            Path(glob.escape(folder), "**", one).as_posix() for one in (*patterns, f"*{suffix}")
        ]
        is_its_own = folder and suite.kind == "data" and len(by_suffix) == 1
        yield files, [*dict.fromkeys([folder] * bool(is_its_own) + globs)] if files[1:] else []
