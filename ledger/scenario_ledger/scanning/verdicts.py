"""What each name in a case is: present, stale, doubtful or unknown."""

from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.repository.objects import Repository
from scenario_ledger.scanning.evidence import Evidence
from scenario_ledger.scanning.history import History, Past
from scenario_ledger.scanning.names import ToolNames, unprefixed
from scenario_ledger.scanning.outline import words
from scenario_ledger.scanning.project import Project


class Standing(StrEnum):
    PRESENT = "present"
    STALE = "stale"
    DOUBTFUL = "doubtful"
    UNKNOWN = "unknown"


class Verdict(NamedTuple):
    standing: Standing
    why: str = ""  # of a doubt
    past: Past | None = None


def judge(
    names: Collection[str],
    tools: ToolNames,
    project: Project,
    history: History,
    cases: Collection[str],
) -> dict[str, Verdict]:
    """History is read only if some name is not a tool of today."""
    evidence = Evidence(project, cases)
    absent = [name for name in names if not tools.meant_by(name)]
    pasts = history.pasts({spelling for name in absent for spelling in (name, unprefixed(name))})
    verdicts = dict.fromkeys(names, Verdict(Standing.PRESENT))
    for name in absent:
        past = pasts.get(name) or pasts.get(unprefixed(name))
        verdicts[name] = _verdict(name, past, tools, evidence)
    stale = [name for name in absent if verdicts[name].standing is Standing.STALE]
    has_others = any(verdict.standing is Standing.UNKNOWN for verdict in verdicts.values())
    for name in stale:
        # The source may only have mentioned a tool that a host or a server still provides.
        past = verdicts[name].past
        if past and not past.tool and (has_others or evidence.may_be_a_hosts(name)):
            why = "its name is gone, but it was never seen defined, and may come from elsewhere"
            verdicts[name] = Verdict(Standing.DOUBTFUL, why, past)
        elif past and evidence.provider and (where := history.provider_added_in(past.commit)):
            why = f"it went as {where} began to take tools from a server or a dependency"
            verdicts[name] = Verdict(Standing.DOUBTFUL, why, past)
    if stale and (wider := _whole_repository(project, cases)):
        for name in stale:
            if where := wider.where(name):
                why = f"it left this folder, but stands at {where} in the repository"
                verdicts[name] = Verdict(Standing.DOUBTFUL, why)
    return verdicts


def _verdict(name: str, past: Past | None, tools: ToolNames, evidence: Evidence) -> Verdict:
    was_defined = past is not None and past.tool is not None
    if where := evidence.where(name):
        if was_defined:
            why = f"it is no longer defined in a way that is recognised, but stands at {where}"
            return Verdict(Standing.DOUBTFUL, why, past)
        return Verdict(Standing.PRESENT)
    if like := tools.spelled_like(name):
        return Verdict(Standing.DOUBTFUL, f"the tool is spelled `{like}`", past)
    # A plain word may have stood in the source for any reason.
    if past is None or not (was_defined or len(words(name)) > 1):
        return Verdict(Standing.UNKNOWN)
    if where := evidence.trace(name):
        why = f"its name is gone, but the code at {where} may still make it"
        return Verdict(Standing.DOUBTFUL, why, past)
    if unseen := evidence.blind_spots():
        why = f"its name is gone, but it may be in {unseen[0]}, which was not read"
        return Verdict(Standing.DOUBTFUL, why, past)
    return Verdict(Standing.STALE, past=past)


def _whole_repository(project: Project, cases: Collection[str]) -> Evidence | None:
    """The evidence of the repository that holds a project, if that is more than the project."""
    repository = Repository.holding(project.root / "_")
    if not repository or repository.root == project.root.resolve():
        return None
    inside = project.root.resolve().relative_to(repository.root)
    paths = {Path(inside, path).as_posix() for path in cases}
    return Evidence(Project(repository.root, progress=project.progress), paths)
