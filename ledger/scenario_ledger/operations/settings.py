"""scenario-ledger.toml, or [tool.scenario-ledger] in pyproject.toml."""

import os
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from scenario_ledger.formats.input import BOM, read_text
from scenario_ledger.formats.problems import bad_input, reading
from scenario_ledger.formats.suite import Suite
from scenario_ledger.model import Json
from scenario_ledger.operations.options import RebuildOptions
from scenario_ledger.operations.prover import Command
from scenario_ledger.store.location import StrPath
from scenario_ledger.wording import code, did_you_mean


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
    prove_timeout: float | None = Field(None, gt=0)
    max_drops: int | None = Field(None, ge=0)


class _Suite(_Shared):
    path: str
    name: str | None = None


class _Settings(_Shared):
    suites: list[_Suite] = []


def read_settings(start: StrPath = ".") -> list[ConfiguredSuite]:
    """The suites of the nearest settings file, from `start` up to the git root."""
    here = Path(os.path.abspath(start))
    for folder in (here, *here.parents):
        for path in (folder / "scenario-ledger.toml", folder / "pyproject.toml"):
            if (table := _table_in(path)) is not None:
                return _configured(path, table)
        if (folder / ".git").exists():
            break
    return []


def _table_in(path: Path) -> dict[str, Json] | None:
    if not os.path.isfile(path):
        return None
    text = read_text(path).removeprefix(BOM)
    if path.name == "pyproject.toml" and "scenario-ledger" not in text:
        return None
    with reading(path):
        document = tomllib.loads(text)
    nested: dict[str, Json] | None = document.get("tool", {}).get("scenario-ledger")
    return document if nested is None and path.name != "pyproject.toml" else nested


def _configured(path: Path, table: dict[str, Json]) -> list[ConfiguredSuite]:
    _reject_unknown(path, table, _names(_Settings))
    for entry in table["suites"] if isinstance(table.get("suites"), list) else ():
        _reject_unknown(path, entry, _names(_Suite))
    with reading(path):
        settings = _Settings.model_validate(table)
    shared = settings.model_dump(exclude_unset=True, exclude={"suites"})
    return [
        _resolve(
            path.parent, suite.model_copy(update=shared | suite.model_dump(exclude_unset=True))
        )
        for suite in settings.suites
    ]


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
