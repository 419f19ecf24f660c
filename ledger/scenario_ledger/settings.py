"""scenario-ledger.toml, or [tool.scenario-ledger] in pyproject.toml."""

import os
import tomllib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.files.reading import BOM, read_text
from scenario_ledger.model import Json
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.rebuilding.proving.prover import Command
from scenario_ledger.store.location import StrPath
from scenario_ledger.suites.suite import Suite
from scenario_ledger.wording import code, did_you_mean

_ALSO_FOR_FOLDERS = {"prove", "prove_timeout", "max_drops"}


@dataclass(frozen=True)
class ConfiguredSuite:
    """Run it with `rebuild(configured.suite, **configured.options)`."""

    suite: Suite
    options: RebuildOptions


class _Shared(BaseModel):
    """May stand at the top, for every suite, or in one suite's table."""

    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"), strict=True)

    tools: str | None = None
    sub_goals: str | None = None
    suite_format: str | None = None
    cases: str | None = None
    key: str | None = None
    calls: str | None = None
    prove: str | list[str] | None = None
    prove_timeout: float | None = Field(default=None, gt=0)
    max_drops: int | None = Field(default=None, ge=0)


class _Suite(_Shared):
    path: str
    name: str | None = None


class _Settings(_Shared):
    suites: list[_Suite] = []


def read_settings(suite: StrPath | None = None) -> list[ConfiguredSuite]:
    """The suites of the nearest settings file, from the current folder up to the git root.

    With `suite`, the one at that path. If it is not listed, the shared settings still apply.
    """
    folder, settings = _nearest()
    tables = settings.suites
    if suite is not None:
        path = os.path.realpath(suite)
        tables = [table for table in tables if os.path.realpath(folder / table.path) == path][:1]
        tables = tables or [_Suite(path=path)]
    found = [_resolve(folder, _with_shared(table, settings, folder)) for table in tables]
    if suite is None:
        return found
    return [replace(one, suite=replace(one.suite, path=suite)) for one in found]


def _nearest() -> tuple[Path, _Settings]:
    here = Path.cwd()
    for folder in (here, *here.parents):
        for path in (folder / "scenario-ledger.toml", folder / "pyproject.toml"):
            if (table := _table_in(path)) is not None:
                return folder, _validated(path, table)
        if (folder / ".git").exists():
            break
    return here, _Settings()


def _table_in(path: Path) -> Json:
    if not os.path.isfile(path):
        return None
    text, is_pyproject = read_text(path).removeprefix(BOM), path.name == "pyproject.toml"
    if is_pyproject and "scenario-ledger" not in text:
        return None
    with reading(path):
        document = tomllib.loads(text)
    if not is_pyproject:
        return document
    tools = document.get("tool")
    return tools.get("scenario-ledger") if isinstance(tools, dict) else None


def _validated(path: Path, table: Json) -> _Settings:
    _reject_unknown(path, table, _names(_Settings))
    suites = table.get("suites") if isinstance(table, dict) else None
    for entry in suites if isinstance(suites, list) else ():
        _reject_unknown(path, entry, _names(_Suite))
    with reading(path):
        settings = _Settings.model_validate(table)
    for name, times in Counter(s.name or s.path for s in settings.suites).most_common(1):
        if times > 1:
            raise bad_input(path, f"two suites are called {code(name)}. Name each differently.")
    return settings


def _with_shared(table: _Suite, settings: _Settings, folder: Path) -> _Suite:
    shared = settings.model_dump(exclude_unset=True, exclude={"suites"})
    if os.path.isdir(folder / table.path):  # a harness folder brings its own of the others
        shared = {name: shared[name] for name in shared.keys() & _ALSO_FOR_FOLDERS}
    return table.model_copy(update=shared | table.model_dump(exclude_unset=True))


def _resolve(folder: Path, table: _Suite) -> ConfiguredSuite:
    """Paths in the file start from its own folder, and that is where the prover runs."""

    def located(path: str) -> str:
        return path if path == "-" else os.path.relpath(folder / path)

    suite = Suite(
        located(table.path),
        name=table.name,
        format=table.suite_format,
        cases=table.cases,
        key=table.key,
        calls=table.calls,
    )
    options = RebuildOptions(
        tools=table.tools and located(table.tools),
        sub_goals=table.sub_goals and located(table.sub_goals),
        prove=Command(table.prove, folder) if table.prove else None,
        prove_timeout=table.prove_timeout,
        max_drops=table.max_drops,
    )
    return ConfiguredSuite(suite, options)


def _names(model: type[BaseModel]) -> list[str]:
    return [str(field.alias) for field in model.model_fields.values()]


def _reject_unknown(path: Path, table: Json, known: Collection[str]) -> None:
    for name in table if isinstance(table, dict) else ():
        if name not in known:
            hint = did_you_mean(name, known) or f" Known here: {', '.join(map(code, known))}."
            raise bad_input(path, f"unknown setting {code(name)}.{hint}")
