"""`scan`: which of a project's cases expect a tool that is gone."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from scenario_ledger.audit.known_dialects import with_known_dialects
from scenario_ledger.files.input_errors import bad_input
from scenario_ledger.results import Result
from scenario_ledger.rules.tool_likeness import Likeness, traits_of
from scenario_ledger.scanning.cases import Case, find_cases
from scenario_ledger.scanning.constants import Constants
from scenario_ledger.scanning.demands import Demand
from scenario_ledger.scanning.history import History, Past
from scenario_ledger.scanning.names import ToolNames
from scenario_ledger.scanning.outline import word_set, words
from scenario_ledger.scanning.paths import suite_folder
from scenario_ledger.scanning.project import Progress, Project
from scenario_ledger.scanning.tools import Tool, find_tools
from scenario_ledger.scanning.verdicts import Standing, Verdict, judge

_NEEDED = (Demand.REQUIRED, Demand.ONE_OF)
_ALIKE_IF_ADDED_TOGETHER = 0.25
_ALIKE = 0.6
_SHORT_ID = 8
_GONE = word_set("removed retired unknown unregistered nonexistent")
_REFUSED = word_set("refused refuses rejected rejects denied blocked")


class ScannedTool(Result):
    name: str
    path: str
    line: int


class ScannedSuite(Result):
    path: str
    files: list[str]
    kind: Literal["data", "code"]
    cases: int
    with_needs: int
    named_tools: list[str]


class ScannedCase(Result):
    """`line` is where it names the tool."""

    key: str
    path: str
    line: int


class StaleTool(Result):
    """`gone_in` and `gone_on` are a commit and its date, or None if it is not committed yet."""

    tool: str
    gone_in: str | None
    gone_on: str | None
    likely_new: str | None
    cases: list[ScannedCase]


class DoubtfulTool(Result):
    tool: str
    why: str
    cases: list[ScannedCase]


class NotRead(Result):
    path: str
    why: str


class Scan(Result):
    """Paths start at the folder that was scanned."""

    tools: list[ScannedTool]
    suites: list[ScannedSuite]
    stale: list[StaleTool]
    doubtful: list[DoubtfulTool]
    unknown: list[str]
    uncovered: list[str]
    not_read: list[NotRead]


def scan(path: str | os.PathLike[str] = ".", *, progress: Progress | None = None) -> Scan:
    """Read a project's tools and cases from its source. It runs no code, and writes nothing.

    `progress` is called now and then with a line that says what is being done.
    """
    if not os.path.isdir(path):
        problem = "is a file" if os.path.exists(path) else "is not there"
        raise bad_input(path, f"it {problem}. Give the folder that holds the agent and its cases.")
    project = Project(Path(path), progress=progress)
    constants = Constants(project.files)
    tools = find_tools(project.watched("Finding tools"), constants)
    names = ToolNames(tools)
    cases = find_cases(project.watched("Finding cases"), names, constants)
    cases = with_known_dialects(cases, project)
    project.check_syntax()
    naming: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        for name in dict.fromkeys(need.tool for need in case.needs if "*" not in need.tool):
            naming[name].append(case)
    case_files = {case.file.path for case in cases} - {tool.path for tool in tools.values()}
    with History(project, case_files) as history:
        verdicts = judge(sorted(naming), names, project, history, case_files)
        stale, doubtful = _findings(verdicts, naming, tools, history)
    not_read = project.not_read() | ({".git": history.gap} if history.gap and naming else {})
    needed = {need.tool for case in cases for need in case.needs if need.demand in _NEEDED}
    covered = {tool for name in needed for tool in names.matching(name)}
    return Scan(
        tools=[ScannedTool(name=one.name, path=one.path, line=one.line) for one in tools.values()],
        suites=_suites(cases),
        stale=stale,
        doubtful=doubtful,
        unknown=[name for name, one in verdicts.items() if one.standing is Standing.UNKNOWN],
        uncovered=sorted(tools.keys() - covered),
        not_read=[NotRead(path=where, why=why) for where, why in not_read.items()],
    )


def _findings(
    verdicts: Mapping[str, Verdict],
    naming: Mapping[str, list[Case]],
    tools: Mapping[str, Tool],
    history: History,
) -> tuple[list[StaleTool], list[DoubtfulTool]]:
    gone = {name for name, verdict in verdicts.items() if verdict.standing is Standing.STALE}
    stale, doubtful = [], []
    for name, (standing, why, past) in verdicts.items():
        if standing is Standing.DOUBTFUL:
            doubtful.append(DoubtfulTool(tool=name, why=why, cases=_places(name, naming[name])))
        elif standing is Standing.STALE and past:
            if failing := [case for case in naming[name] if _cannot_pass(case, name, gone)]:
                stale.append(
                    StaleTool(
                        tool=name,
                        gone_in=past.commit and past.commit[:_SHORT_ID],
                        gone_on=past.date,
                        likely_new=_likely_new(name, past, tools, history),
                        cases=_places(name, failing),
                    )
                )
            else:
                why = "it is gone, but these cases forbid it, or may pass without it"
                doubtful.append(DoubtfulTool(tool=name, why=why, cases=_places(name, naming[name])))
    return stale, doubtful


def _cannot_pass(case: Case, name: str, gone: set[str]) -> bool:
    said = set(words(case.key))
    if said & {"tool", "tools"} and said & _GONE and said & _REFUSED:
        return False  # "a removed tool is refused" names one on purpose
    for need in case.needs:
        if need.tool == name and need.demand in _NEEDED:
            others = (one.tool for one in case.needs if need.choice and one.choice == need.choice)
            if gone.issuperset(others):
                return True
    return False


def _places(name: str, cases: Iterable[Case]) -> list[ScannedCase]:
    return [
        ScannedCase(
            key=case.label or case.file.path,
            path=case.file.path,
            line=next(need.line for need in case.needs if need.tool == name),
        )
        for case in cases
    ]


def _likely_new(name: str, past: Past, tools: Mapping[str, Tool], history: History) -> str | None:
    """The most alike of today's tools. One that came as this one went need be less alike."""
    old = traits_of(name, past.tool.description if past.tool else "", None)
    traits = {one.name: traits_of(one.name, one.description, None) for one in tools.values()}
    likeness = Likeness([old, *traits.values()])
    added = history.added_in(past.commit)
    scores = {
        new: likeness.score(old, own) - (_ALIKE_IF_ADDED_TOGETHER if new in added else _ALIKE)
        for new, own in traits.items()
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] >= 0 else None


def _suites(cases: Iterable[Case]) -> list[ScannedSuite]:
    """Files of one kind under one folder of evals are one suite."""
    groups: dict[tuple[str, Literal["data", "code"]], list[Case]] = defaultdict(list)
    for case in cases:
        folder = suite_folder(case.file.path)
        groups[folder, "code" if case.file.language else "data"].append(case)
    suites = []
    for (_, kind), held in groups.items():
        files = list(dict.fromkeys(case.file.path for case in held))
        needs = [need for case in held for need in case.needs]
        suites.append(
            ScannedSuite(
                path=Path(os.path.commonpath(files)).as_posix(),
                files=files,
                kind=kind,
                cases=len(held),
                with_needs=sum(any(n.demand in _NEEDED for n in case.needs) for case in held),
                named_tools=sorted({need.tool for need in needs if "*" not in need.tool}),
            )
        )
    return suites
