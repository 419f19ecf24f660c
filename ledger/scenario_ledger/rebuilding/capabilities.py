"""Which capabilities a rebuild goes by, and how they differ from the recorded ones."""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.input_errors import bad_input
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.model import (
    Capabilities,
    Json,
    Needs,
    Record,
    Scenario,
    merge_needs,
    needs_of,
)
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.suites.places.base import Place
from scenario_ledger.tools.definitions import tool_schema, unread_arguments
from scenario_ledger.tools.lists import CapabilityList, read_capabilities
from scenario_ledger.tools.source_code import ToolsRead, with_unrecognised
from scenario_ledger.tools.sources import read_tools
from scenario_ledger.wording import count


class ToolInputs(NamedTuple):
    """The lists that the caller passed. Read once, since one may be a pipe."""

    tools: dict[str, Json] | None
    sub_goals: dict[str, Json] | None
    provided: Collection[str] | None = None


def read_given(options: RebuildOptions) -> ToolInputs:
    tools, sub_goals = options.get("tools"), options.get("sub_goals")
    return ToolInputs(
        None if tools is None else read_tools(tools),
        None if sub_goals is None else _read_sub_goals(sub_goals),
        options.get("provided_tools"),
    )


def _read_sub_goals(given: CapabilityList) -> dict[str, Json]:
    """A list of paths is several catalogues, which are joined."""
    catalogues = [given]
    if isinstance(given, list) and all(isinstance(item, os.PathLike) for item in given):
        catalogues = list(given)
    joined: dict[str, Json] = {}
    for catalogue in catalogues:
        joined |= read_capabilities(catalogue, "sub_goal")
    return joined


def choose_capabilities(
    given: ToolInputs, suite: Place, recorded: Capabilities | None, tree: Tree = DISK
) -> tuple[Capabilities, list[str]]:
    """Use the given lists, else the suite's own, else the recorded ones with a warning."""
    tools, sub_goals, provided = given
    if suite.harness:
        contract, catalogue = suite.harness.contract, suite.harness.catalogue
        if tools is None and tree.exists(contract):
            tools = read_capabilities(contract, "tool", tree)
        if sub_goals is None and tree.exists(catalogue):
            sub_goals = read_capabilities(catalogue, "sub_goal", tree)
        elif sub_goals is None and recorded and recorded.sub_goals:
            raise bad_input(
                catalogue,
                f"the file is gone, and the last version had "
                f"{count(len(recorded.sub_goals), 'sub-goal')}. Put it back, or pass --sub-goals. "
                "To retire them all, write an empty list there.",
            )
    warnings = []
    if tools is None:
        if recorded is None:
            raise CannotRun(
                "tools_required",
                f"No tools are recorded for {suite.label} yet. Pass the agent's tool list with "
                "--tools FILE.",
            )
        tools = recorded.tools
        provided = recorded.provided if provided is None else provided
        gone = f" {suite.harness.contract} is not there." if suite.harness else ""
        warnings.append(_reused("--tools", count(len(tools), "tool")) + gone)
    if sub_goals is None:
        sub_goals = recorded.sub_goals if recorded else {}
        if sub_goals:
            warnings.append(_reused("--sub-goals", count(len(sub_goals), "sub-goal")))
    return Capabilities(tools, sub_goals, frozenset(provided or ())), warnings


def with_evidence(
    tools: dict[str, Json],
    suite: Place,
    records: Mapping[str, Record],
    recorded: Mapping[str, Json],
) -> tuple[dict[str, Json], list[str]]:
    """Tools that were read from source, with each needed name that still stands there."""
    if not (isinstance(tools, ToolsRead) and tools.code):
        return tools, []
    latest: dict[str, Record | Scenario] = {**records, **suite.scenarios}
    needs = merge_needs(one.needs for one in latest.values())
    return with_unrecognised(tools, needs.used_tools, recorded, suite.files())


def signature_of(definition: Json) -> Signature:
    """Shared between rebuilds, since a walk through history meets each definition many times."""
    return _signature(json.dumps(tool_schema(definition)))


@lru_cache(512)
def _signature(schema: str) -> Signature:
    return Signature(json.loads(schema))


def has_unread_schema(capabilities: Capabilities, tool: str) -> bool:
    """Whether the tool's definition describes arguments in a form that cannot be checked."""
    if (definition := capabilities.tools.get(tool)) is None:
        return False
    schema = tool_schema(definition)
    return bool(unread_arguments(definition)) if schema is None else Signature(schema).unchecked


def awaited_by_imports(
    imported: Iterable[Needs], capabilities: Capabilities, suite: Place
) -> Needs:
    """Return the absent needs of imported drops, except any that a scenario in the suite uses."""
    absent = capabilities.absent(merge_needs(imported))
    in_use = merge_needs(scenario.needs for scenario in suite.scenarios.values())
    return needs_of(
        set(absent.tools) - suite.provided_tools - set(in_use.used_tools),
        set(absent.sub_goals) - set(in_use.sub_goals),
    )


def _reused(option: str, how_many: str) -> str:
    return f"No {option} given: using the last recorded list ({how_many})."
