"""Everything a rebuild's decision depends on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from scenario_ledger.model import (
    Call,
    Capabilities,
    CapabilityKind,
    Content,
    Json,
    Needs,
    Record,
    Rename,
    Retirement,
    Scenario,
)
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.wording import Invocation, code

KeylessForm = Callable[[Content], str]  # equal for contents that differ only in their keys


class Life(NamedTuple):
    """A retired scenario as it left its suite."""

    version: int  # the last in which it was live, so before any tool that changed as it left
    fingerprint: str
    content: Callable[[], Content]
    unedited: Callable[[], Content] | None  # if it was edited as it left


class Past(Protocol):
    """Questions about the ledger's history, which is too large to hand over whole."""

    misfits: dict[str, str]  # as last recorded, of retired keys too
    has_judged_misfits: bool  # if not, any live scenario may be one
    renames: Sequence[Rename]
    successors: dict[str, str]  # each renamed key, with its new one

    def content(self, record: Record) -> Content: ...

    def has_revision(self, key: str, fingerprint: str) -> bool: ...

    def had_these_capabilities(self, version: int) -> bool: ...

    def is_imported(self, version: int) -> bool: ...

    def back_since(self, kind: CapabilityKind, name: str) -> int:
        """The version in which a capability that is present now last came back, or 0."""

    def signatures(self, tool: str) -> list[tuple[int, Signature]]:
        """Return each of the tool's recorded signatures with its version, oldest first."""

    def last_life(self, key: str) -> Life | None:
        """Return None for an imported drop: this ledger never saw the tools that it had."""

    def came_from(self, arrived: Iterable[Scenario]) -> dict[str, str]:
        """Map each key that another suite removed, with the same content, to that suite."""

    def went_to(self, deleted: Iterable[Record]) -> dict[str, str]:
        """Map each key that another suite lately gained, with the same content, to that suite."""


class Place(Protocol):
    """What the rules ask of the place that holds the suite."""

    def fit(self, content: Content, sub_goals: Mapping[str, Json], key: str = "") -> Scenario: ...

    def calls(self, content: Content) -> list[Call]: ...

    def slots(self, scenario: Scenario) -> set[str]: ...

    def rename_key(self, content: Content, new: str) -> Content: ...


@dataclass(frozen=True, eq=False, repr=False)
class Situation:
    """A command that asks for more than a plain rebuild makes a changed copy with `replace`."""

    label: str
    invocation: Invocation
    harness: bool
    place: Place
    keyless_forms: Sequence[KeylessForm]
    scenarios: Mapping[str, Scenario]  # in the suite now

    version: int  # the one that this rebuild would append
    past: Past
    records: Mapping[str, Record]
    retirements: Mapping[str, Retirement]
    pending: Sequence[str]

    capabilities: Capabilities
    signatures: Mapping[str, Signature]
    redefined: frozenset[str]  # tools whose definition is not the recorded one
    has_unread_schema: Callable[[str], bool]  # a tool has arguments, in a form that is not read
    provided: frozenset[str]  # tools that the framework supplies
    missing: Needs  # as the views have it, given these capabilities
    agent_version: str | None

    drop_unknown: bool = False
    no_restore: bool = False
    max_drops: int | None = None
    max_removals: int | None = None
    asked_back: frozenset[str] = frozenset()  # the retired keys that `restore` names
    # Mended content for retired keys. None: the builder took the restored scenario out again.
    mended: Mapping[str, Content | None] = field(default_factory=dict)
    # Scenarios that the builder or a link took out, as the suite had them, so that all is kept.
    withdrawn: Mapping[str, Scenario] = field(default_factory=dict)
    # Keys whose proof is known to fail, with why.
    disproved: Mapping[str, str] = field(default_factory=dict)

    # What a rename command asks for.
    renames: Sequence[Rename] = ()
    amended: Mapping[str, Scenario] = field(default_factory=dict)  # dropped ones, rewritten
    fitting_as_before: frozenset[str] = frozenset()  # rewritten in a way that cannot misfit
    new_keys: Mapping[str, str] = field(default_factory=dict)  # old to new
    same_as: Mapping[str, str] = field(default_factory=dict)  # old to one that the suite has

    _missing_of: dict[Needs, Needs] = field(default_factory=dict, init=False)
    _changed_since: dict[tuple[str, int], bool] = field(default_factory=dict, init=False)

    def missing_of(self, needs: Needs) -> Needs:
        """Those needs that are missing. With `drop_unknown`, so is a name that no version had."""
        if (missing := self._missing_of.get(needs)) is None:
            missing = self.undeclared(needs) if self.drop_unknown else needs & self.missing
            self._missing_of[needs] = missing
        return missing

    def undeclared(self, needs: Needs) -> Needs:
        """Those needs that are missing or unknown."""
        absent = self.capabilities.absent(needs)
        tools = (t for t in absent.tools if t not in self.provided or t in self.missing.tools)
        return Needs(tuple(tools), absent.sub_goals)

    def signature_in(self, tool: str, version: int) -> Signature:
        known = reversed(self.past.signatures(tool))
        return next((one for since, one in known if since <= version), Signature(None))

    def has_changed_since(self, tool: str, version: int) -> bool:
        """Whether a tool that is present takes other arguments than it did then."""
        if (changed := self._changed_since.get((tool, version))) is None:
            changed = self.signatures[tool] != self.signature_in(tool, version)
            self._changed_since[tool, version] = changed
        return changed

    def content_of(self, subject: Scenario | Record) -> Content:
        """Return a scenario's own content, or read a record's from the ledger."""
        return subject.content if isinstance(subject, Scenario) else self.past.content(subject)

    def is_imported(self, key: str) -> bool:
        return self.past.is_imported(self.retirements[key].version)

    def successor(self, key: str) -> str | None:
        """The key under which a renamed scenario now lives or waits."""
        seen = {key}
        while (key := self.past.successors.get(key, key)) not in seen:
            if self.records[key].state != "removed":
                return key
            seen.add(key)
        return None

    def takes(self, tool: str, argument: str) -> bool:
        """Whether the tool's definition says that it accepts the argument."""
        signature = self.signatures.get(tool)
        if signature is None or signature.unchecked:
            return False
        problems = signature.misfits({argument: None}, partial=True)
        return f"no longer takes {code(argument)}" not in problems

    def refit(self, key: str, content: Content) -> Scenario:
        """Fit renamed content. Unlike `fit`, this leaves a harness scenario's checks alone."""
        return self.place.fit(content, {}, key)

    def fit(self, key: str, content: Content) -> Scenario:
        """Stored or mended content as it would sit in the suite. Raises `NotAScenario`."""
        return self.place.fit(content, self.capabilities.sub_goals, key)


def present_name(renames: Iterable[Rename], tool: str) -> str:
    """What a tool is called after these renames, which are given oldest first."""
    for rename in renames:
        if (rename.kind, rename.old) == ("tool", tool):
            tool = rename.new
    return tool
