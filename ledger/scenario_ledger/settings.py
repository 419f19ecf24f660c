"""scenario-ledger.toml, or [tool.scenario-ledger] in pyproject.toml."""

import os
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, cast

from pydantic import BaseModel, ConfigDict, Field

from scenario_ledger.audit.outputs import refuse_as_output, refuse_part_of, refused_output
from scenario_ledger.errors import CannotRun
from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.files.reading import BOM
from scenario_ledger.files.tree import DISK
from scenario_ledger.model import Json
from scenario_ledger.rebuilding.options import OnDrop, RebuildOptions
from scenario_ledger.rebuilding.proving.prover import Command
from scenario_ledger.store.location import StrPath, find_ledger, settings_files, settings_folder
from scenario_ledger.store.snapshot import read_file
from scenario_ledger.store.suites import suite_heads
from scenario_ledger.suites.suite import MAPPING_FIELDS, Suite, is_gone, is_harness
from scenario_ledger.tools.sources import ToolSource, source_from_setting, sources_in
from scenario_ledger.wording import code, did_you_mean

_NOT_FOR_A_HARNESS = {"tools", "sub_goals", "suite_format", *MAPPING_FIELDS}
_PROVERS = {"prove", "prove_batch"}


@dataclass(frozen=True)
class ConfiguredSuite:
    """Run it with `rebuild(configured.suite, **configured.options)`."""

    suite: Suite
    options: RebuildOptions


@dataclass(frozen=True)
class Recording:
    """How a ledger is recorded, by its settings."""

    file: Path
    from_git: bool
    main_branch: str | None
    suites: list[ConfiguredSuite]

    def including(self, suite: Suite, given: RebuildOptions) -> tuple["Recording", ConfiguredSuite]:
        """What is recorded from git goes by the settings, so `given` only fills their gaps."""
        there = [one for one in self.suites if _real(one.suite) == _real(suite)]
        known = next((one for one in there if suite.name in (None, one.suite.name)), None)
        (found,) = [known] if known else _configured(*_nearest(self.file.parent), suite.path, None)
        weaker, stronger = (given, found.options) if self.from_git else (found.options, given)
        stated = {name: value for name, value in stronger.items() if value is not None}
        options = weaker | cast(RebuildOptions, stated)
        own = ConfiguredSuite(known.suite if known and self.from_git else suite, options)
        suites = [own if one is known else one for one in self.suites]
        return replace(self, suites=suites if known else [*suites, own]), own


class _Shared(BaseModel):
    """May stand at the top, for every suite, or in one suite's table."""

    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"), strict=True, defer_build=True
    )

    tools: str | dict[str, Json] | list[Json] | None = None
    provided_tools: list[str] | None = None
    sub_goals: str | None = None
    suite_format: str | None = None
    cases: str | None = None
    key: str | None = None
    calls: str | None = None
    any_of: str | None = None
    forbids: str | None = None
    prove: str | list[str] | None = None
    prove_batch: str | list[str] | None = None
    jobs: int | None = Field(default=None, ge=1)
    prove_timeout: float | None = Field(default=None, gt=0)
    max_drops: int | None = Field(default=None, ge=0)
    max_removals: int | None = Field(default=None, ge=0)
    on_drop: OnDrop | None = None
    strict: bool = False
    uncovered_ok: list[str] | None = None


class _Suite(_Shared):
    path: str
    name: str | None = None


class _Settings(_Shared):
    record: Literal["on-rebuild", "from-git"] = "on-rebuild"
    main_branch: str | None = None
    suites: list[_Suite] = []


def read_settings(suite: StrPath | None = None, name: str | None = None) -> list[ConfiguredSuite]:
    """The suites of the nearest settings file, from the current folder up to the git root.

    With `suite`, the one at that path, or of several there the one with this `name`. If it is not
    listed, the shared settings still apply.
    """
    return _configured(*_nearest(), suite, name)


def recording_of(ledger: Path) -> Recording:
    file, settings = _nearest(settings_folder(ledger))
    if not file.exists():
        file, settings = _nearest(ledger.parent)
    return _recording(file, settings)


def recording_in(file: Path, text: str) -> Recording:
    """For settings as a commit had them, or that are yet to be written."""
    return _recording(file, _validated(file, _table_in(file, text) or {}))


def _recording(file: Path, settings: _Settings) -> Recording:
    suites = _configured(file, settings, None, None)
    return Recording(file, settings.record == "from-git", settings.main_branch, suites)


def _configured(
    file: Path, settings: _Settings, suite: StrPath | None, name: str | None
) -> list[ConfiguredSuite]:
    folder = file.parent
    tables = settings.suites
    if suite is not None:
        path = os.path.realpath(suite)
        tables = [table for table in tables if os.path.realpath(folder / table.path) == path]
        tables = [table for table in tables if table.name == name][:1] or tables[:1]
        tables = tables or [_Suite.model_construct(path=path)]
    with reading(file):
        found = [_resolve(folder, _with_shared(table, settings, folder)) for table in tables]
    if suite is None:
        return found
    return [replace(one, suite=replace(one.suite, path=suite)) for one in found]


def unlisted_suites(*, ledger: StrPath | None = None) -> list[str]:
    """The paths of suites that the ledger records and that still exist, but the settings omit."""
    if not (path := find_ledger(ledger)).exists():
        return []
    listed = {os.path.realpath(one.suite.path) for one in read_settings()}
    with read_file(path) as store:
        heads = suite_heads(store).values()
    recorded = (head.label(path) for head in heads if head.path)
    return [at for at in recorded if os.path.realpath(at) not in listed and not is_gone(at)]


def check_output(
    output: StrPath, *, ledger: StrPath | None = None, may_hold_tools: bool = False
) -> None:
    """Refuse to write over the settings, or a suite or tool list that they or the ledger know."""
    inputs: dict[StrPath | None, str] = {}
    configured = []
    with suppress(CannotRun):  # commands that need no settings are not stopped by broken ones
        inputs[_nearest()[0]] = "the settings file"
        configured = [*read_settings(), *read_settings(os.devnull)]  # the last has the shared ones
    for one in configured:
        if one.suite.path != os.devnull:
            refuse_part_of(output, one.suite.path)
        for given in filter(None, (one.options.get("tools"), one.options.get("sub_goals"))):
            for source in sources_in(given) or ():
                if source.is_live or not may_hold_tools:
                    inputs[source.path] = "a list of tools, servers or sub-goals in the settings"
    for path, what in inputs.items():
        if path and os.path.realpath(path) == os.path.realpath(output):
            raise refused_output(output, what)
    refuse_as_output(output, find_ledger(ledger), may_hold_tools=may_hold_tools)


def _nearest(folder: Path | None = None) -> tuple[Path, _Settings]:
    folder = folder or Path.cwd()
    for path in settings_files(folder):
        if os.path.isfile(path) and (table := _table_in(path, DISK.text(path))) is not None:
            return path, _validated(path, table)
    return folder / "scenario-ledger.toml", _Settings.model_construct()


def _real(suite: Suite) -> str:
    return os.path.realpath(suite.path)


def _table_in(path: Path, text: str) -> Json:
    text, is_pyproject = text.removeprefix(BOM), path.name == "pyproject.toml"
    if is_pyproject and "scenario-ledger" not in text:
        return None
    import tomllib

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
    if settings.record == "from-git":
        if any(table.on_drop == "take-out" for table in (settings, *settings.suites)):
            raise bad_input(path, '`record = "from-git"` goes only with `on-drop = "keep"`.')
        settings.on_drop = "keep"
    for name, times in Counter(s.name or s.path for s in settings.suites).most_common(1):
        if times > 1:
            raise bad_input(path, f"two suites are called {code(name)}. Name each differently.")
    return settings


def _with_shared(table: _Suite, settings: _Settings, folder: Path) -> _Suite:
    own = table.model_fields_set
    left_out = _PROVERS if own & _PROVERS else set()
    if is_harness(folder / table.path):  # it brings its own
        left_out = left_out | _NOT_FOR_A_HARNESS
    shared = settings.model_fields_set - own - left_out - {"suites", "record", "main_branch"}
    return table.model_copy(update={name: getattr(settings, name) for name in shared})


def _resolve(folder: Path, table: _Suite) -> ConfiguredSuite:
    """Paths in the file start from its own folder, and that is where the prover runs."""

    def located(path: str) -> str:
        return path if path == "-" else os.path.relpath(folder / path)

    suite = Suite(
        located(table.path),
        name=table.name,
        format=table.suite_format,
        **{name: getattr(table, name) for name in MAPPING_FIELDS},
    )
    tools: str | list[ToolSource] | None = None
    if isinstance(table.tools, str):
        source = ToolSource.parse(table.tools, folder) if table.tools else None
        tools = [source] if source and source.is_live else table.tools and located(table.tools)
    elif table.tools == []:
        raise ValueError("`tools` lists no source")
    elif table.tools is not None:
        items = table.tools if isinstance(table.tools, list) else [table.tools]
        tools = [source_from_setting(item, folder) for item in items]
    options = RebuildOptions(
        tools=tools,
        provided_tools=table.provided_tools,
        sub_goals=table.sub_goals and located(table.sub_goals),
        prove=Command(table.prove, folder) if table.prove else None,
        prove_batch=Command(table.prove_batch, folder) if table.prove_batch else None,
        jobs=table.jobs,
        prove_timeout=table.prove_timeout,
        max_drops=table.max_drops,
        max_removals=table.max_removals,
        on_drop=table.on_drop,
        strict=table.strict,
        uncovered_ok=table.uncovered_ok,
    )
    return ConfiguredSuite(suite, options)


def _names(model: type[BaseModel]) -> list[str]:
    # Not `field.alias`: pydantic 2.11 leaves that None until a deferred model is built.
    return [name.replace("_", "-") for name in model.model_fields]


def _reject_unknown(path: Path, table: Json, known: Collection[str]) -> None:
    for name in table if isinstance(table, dict) else ():
        if name not in known:
            hint = did_you_mean(name, known) or f" Known here: {', '.join(map(code, known))}."
            raise bad_input(path, f"unknown setting {code(name)}.{hint}")
