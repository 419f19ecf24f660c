"""What makes the next commands easy: the settings file, and a ledger whose diffs can be read."""

import json
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import cast

from scenario_ledger.errors import CannotRun
from scenario_ledger.git.adopting.main_line import USUAL_BRANCHES, main_branch
from scenario_ledger.model import Json
from scenario_ledger.rebuilding.invocation import as_flags
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.repository.objects import Repository
from scenario_ledger.settings import read_settings
from scenario_ledger.store.location import StrPath, path_from_ledger
from scenario_ledger.suites.suite import Suite
from scenario_ledger.tools.sources import ToolSource, sources_in
from scenario_ledger.wording import code

SETTINGS = "scenario-ledger.toml"
_DRIVER = "scenario-ledger"


def suite_settings(suite: Suite, given: RebuildOptions, file: Path) -> tuple[str | None, list[str]]:
    """The text for a settings file if there is none yet, and any advice."""
    listed = read_settings()
    if os.path.realpath(suite.path) in [os.path.realpath(one.suite.path) for one in listed]:
        return None, []
    lines = ["[[suites]]", *_lines(suite, file), *_option_lines(given, file)]
    if listed or _has_settings(file.parent):
        return None, [f"Your settings do not list this suite. Add: {', '.join(map(code, lines))}."]
    return "".join(f"{line}\n" for line in lines), []


def project_settings(suites: Sequence[Suite], given: RebuildOptions, file: Path) -> str:
    """Settings under which no file of the project's is ever edited unasked."""
    way: dict[str, Json] = {"on_drop": "keep"}
    if repository := Repository.holding(file):
        found = main_branch(repository, None) or main_branch(repository, "trunk")
        if name := found[0] if found else repository.ask("symbolic-ref", "--short", "HEAD"):
            # A checkout in CI does not know origin's default branch.
            way = {"record": "from-git", "main_branch": name not in USUAL_BRANCHES and name}
    lines = [*_assignments(way), *_option_lines(given | {"on_drop": None}, file)]
    for suite in suites:
        lines += ["", "[[suites]]", *_lines(suite, file)]
    if _has_settings(file.parent):
        raise CannotRun(
            "suite_required",
            "Your settings list no suite.",
            f"Add these, and adopt again: {', '.join(map(code, filter(None, lines)))}.",
        )
    return "".join(f"{line}\n" for line in lines)


def flags_beyond_settings(suite: Suite, options: RebuildOptions) -> list[str]:
    """What a printed command must repeat, because the settings do not say it."""
    (configured,) = read_settings(suite.path, suite.name)
    held, used = {**configured.options, **asdict(configured.suite)}, {**options, **asdict(suite)}
    differing = (n for n in used if as_flags({n: used[n]}) != as_flags({n: held.get(n)}))
    return as_flags({name: used[name] for name in differing})


def how_to_read_diffs(repository: Repository, ledger: Path) -> list[str]:
    """The commands that are still to be run. Git's configuration is each person's own."""
    commands = []
    attribute = repository.ask("check-attr", "diff", "--", repository.relative(ledger)) or ""
    if not attribute.endswith(f": {_DRIVER}"):
        line = f"{json.dumps(ledger.name) if ' ' in ledger.name else ledger.name} diff={_DRIVER}"
        attributes = os.path.relpath(ledger.with_name(".gitattributes"))
        commands.append(f"echo {shlex.quote(line)} >> {shlex.quote(attributes)}")
    if not repository.ask("config", f"diff.{_DRIVER}.textconv"):
        commands.append(f"git config diff.{_DRIVER}.textconv 'scenario-ledger log'")
    return commands


def _has_settings(folder: Path) -> bool:
    here = Path.cwd()
    for place in (folder, *(p for p in (here, *here.parents) if folder in p.parents)):
        project = place / "pyproject.toml"
        if os.path.lexists(place / SETTINGS) or (
            project.is_file() and b"tool.scenario-ledger" in project.read_bytes()
        ):
            return True
    return False


def _lines(suite: Suite, file: Path) -> Iterator[str]:
    named = {
        "suite_format" if name == "format" else name: value for name, value in asdict(suite).items()
    }
    return _assignments(named | {"path": path_from_ledger(suite.path, file)})


def _option_lines(given: RebuildOptions, file: Path) -> Iterator[str]:
    tools, sub_goals = given.get("tools"), cast("StrPath | None", given.get("sub_goals"))
    sources = (sources_in(tools) if tools is not None else None) or []
    files = [_listed(source, file) for source in sources if str(source.path) != "-"]
    return _assignments(
        {
            "tools": files[0] if len(files) == 1 else files,
            "sub_goals": sub_goals != "-" and sub_goals and path_from_ledger(sub_goals, file),
            "provided_tools": list(given.get("provided_tools") or ()),
            "on_drop": given.get("on_drop"),
        }
    )


def _assignments(settings: Mapping[str, Json]) -> Iterator[str]:
    return (
        f"{name.replace('_', '-')} = {_toml(value)}" for name, value in settings.items() if value
    )


def _listed(source: ToolSource, file: Path) -> Json:
    table = {name.replace("_", "-"): value for name, value in asdict(source).items() if value}
    if source.path:
        table[source.kind.replace("_", "-")] = path_from_ledger(source.path, file)
        table.pop("cwd", None)
    elif source.cwd:
        table["cwd"] = path_from_ledger(source.cwd, file)
    return table["file"] if table.keys() == {"file"} else table


def _toml(value: Json) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{name} = {_toml(item)}' for name, item in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
