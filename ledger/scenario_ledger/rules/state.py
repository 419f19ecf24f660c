"""What a rebuild decides from: the ledger's state, and the cases in the suite."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from scenario_ledger.model import (
    Call,
    CapabilityKind,
    Content,
    Json,
    Layout,
    Record,
    Rename,
    Retirement,
    Scenario,
)
from scenario_ledger.plan import RecordedSuite
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.rules.toolset import Toolset
from scenario_ledger.wording import Invocation


class LastLive(NamedTuple):
    """A retired scenario as it left its suite."""

    version: int  # the last in which it was live, so before any tool that changed as it left
    fingerprint: str
    content: Callable[[], Content]
    unedited: Callable[[], Content] | None  # if it was edited as it left


class History(Protocol):
    """Questions about earlier versions, which are too large to hand over whole."""

    last_agent_version: str | None
    has_tool_list: bool  # whether any version recorded one
    has_judged_misfits: bool  # if not, any live scenario may be one
    has_current_needs: bool  # if not, an earlier release read them, and may have read them wrongly
    renames: Sequence[Rename]
    successors: dict[str, str]  # each renamed key, with its new one

    def content(self, record: Record) -> Content: ...

    def has_revision(self, key: str, fingerprint: str) -> bool: ...

    def had_these_tools(self, version: int) -> bool:
        """Whether that version had the capabilities that are coming in now."""

    def is_imported(self, version: int) -> bool: ...

    def back_since(self, kind: CapabilityKind, name: str) -> int:
        """The version in which a capability that is present now last came back, or 0."""

    def signatures(self, tool: str) -> list[tuple[int, Signature]]:
        """Each of the tool's recorded signatures with its version, oldest first."""

    def last_live(self, key: str) -> LastLive | None:
        """None for an imported drop: this ledger never saw the tools that it had."""

    def came_from(self, arrived: Iterable[Scenario]) -> dict[str, str]:
        """Map each key that another suite removed, with the same content, to that suite."""

    def went_to(self, deleted: Iterable[Record]) -> dict[str, str]:
        """Map each key that another suite lately gained, with the same content, to that suite."""


@dataclass(frozen=True, eq=False, repr=False)
class State:
    """What the views say, once the incoming tools are staged."""

    recorded: RecordedSuite
    tools: Toolset
    dropped: Mapping[str, Record]  # dropped_keys
    pending: Sequence[str]  # pending_restores
    retired: Mapping[str, Retirement]  # retired_names
    misfits: Mapping[str, str]  # latest_misfits
    history: History

    @property
    def records(self) -> Mapping[str, Record]:
        return self.recorded.records

    @property
    def next_version(self) -> int:
        return self.recorded.version + 1

    def content_of(self, subject: Scenario | Record) -> Content:
        return subject.content if isinstance(subject, Scenario) else self.history.content(subject)

    def is_imported(self, key: str) -> bool:
        return key in self.retired and self.history.is_imported(self.retired[key].version)

    def successor(self, key: str) -> str | None:
        """The key under which a renamed scenario now lives or waits."""
        seen = {key}
        while (key := self.history.successors.get(key, key)) not in seen:
            if self.records[key].state != "removed":
                return key
            seen.add(key)
        return None


class CaseFormat(Protocol):
    """How the suite reads and spells a case. Each may raise `NotAScenario`."""

    def fit(self, content: Content, sub_goals: Mapping[str, Json], key: str = "") -> Scenario: ...

    def document(self, content: Content) -> Json: ...

    def calls(self, content: Content) -> list[Call]: ...

    def unique_names(self, scenario: Scenario) -> set[str]: ...

    def without_key(self, content: Content, *, and_name: bool = False) -> str: ...

    def rename_key(self, content: Content, new: str) -> Content: ...


@dataclass(frozen=True, eq=False, repr=False)
class Cases:
    """The suite as it is now."""

    scenarios: Mapping[str, Scenario]
    in_order: Collection[str]  # the keys in its files, without any that are yet to be written
    format: CaseFormat
    path: str | None  # from the ledger's folder
    layout: Layout | None
    keeps_dropped: bool  # a dropped case stays in its file
    label: str  # this and the rest are only for messages
    harness: bool
    invocation: Invocation


def present_name(renames: Iterable[Rename], tool: str) -> str:
    """What a tool is called after these renames, which are given oldest first."""
    for rename in renames:
        if (rename.kind, rename.old) == ("tool", tool):
            tool = rename.new
    return tool
