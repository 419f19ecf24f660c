"""The words every layer shares. No I/O, and no import that would slow start-up."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

Json = Any
State = Literal["live", "dropped", "removed"]
Kind = Literal[
    "added", "changed", "amended", "removed", "returned", "drop", "restore", "restore_failed"
]
Action = Literal["rebuild", "restore", "discard", "import", "merge", "rename", "adopt"]
Gate = Literal["content", "needs", "name", "arguments", "prover", "builder"]
Proof = Literal["proved", "checked", "unchecked"]
CapabilityKind = Literal["tool", "sub_goal"]

# The chain is made from this spelling, so it is part of the ledger's format.
canonical_json = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), check_circular=False
).encode


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Needs:
    """Names of tools and of sub-goals, each sorted. False when there are none."""

    tools: tuple[str, ...] = ()
    sub_goals: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.tools or self.sub_goals)

    def __and__(self, other: "Needs") -> "Needs":
        return Needs(
            tuple(tool for tool in self.tools if tool in other.tools),
            tuple(goal for goal in self.sub_goals if goal in other.sub_goals),
        )


# Thousands of scenarios share far fewer sets of needs.
_shared = lru_cache(maxsize=2**16)


def needs_of(tools: Iterable[str], sub_goals: Iterable[str]) -> Needs:
    return _sorted_needs(frozenset(tools), frozenset(sub_goals))


@_shared
def _sorted_needs(tools: frozenset[str], sub_goals: frozenset[str]) -> Needs:
    return Needs(tuple(sorted(tools)), tuple(sorted(sub_goals)))


def merge_needs(many: Iterable[Needs]) -> Needs:
    distinct = set(many)
    return needs_of(
        (tool for needs in distinct for tool in needs.tools),
        (goal for needs in distinct for goal in needs.sub_goals),
    )


@_shared
def needs_to_json(needs: Needs) -> str:
    return json.dumps({"tools": needs.tools, "sub_goals": needs.sub_goals}, ensure_ascii=False)


@_shared
def needs_from_json(text: str) -> Needs:
    return needs_of(**json.loads(text))


# Where a value sits inside a case: field names and list indexes, from the case's root.
ValuePath = tuple[str | int, ...]


class Call(NamedTuple):
    """One use of a tool that a scenario expects. A path is None where a mapping gives none."""

    step: int  # counting from 1
    tool: str
    arguments: dict[str, Json] | None  # None: the scenario does not say
    tool_at: ValuePath | None = None
    arguments_at: ValuePath | None = None
    partial: bool = False  # the scenario gives only some of the arguments
    unread: bool = False  # it has arguments, but in a form that cannot be checked


class Capabilities(NamedTuple):
    """Tools and sub-goals by name, each with its definition as the user wrote it."""

    tools: dict[str, Json]
    sub_goals: dict[str, Json]

    def absent(self, needs: Needs) -> Needs:
        return Needs(
            tuple(tool for tool in needs.tools if tool not in self.tools),
            tuple(goal for goal in needs.sub_goals if goal not in self.sub_goals),
        )


class Layout(NamedTuple):
    """How a suite is read: its dialect's name and, for a mapped one, where its fields are."""

    format: str
    cases: str | None = None
    key: str | None = None
    calls: str | None = None
    lines: bool = False  # JSON Lines, where a blank file is an empty suite
    any_of: str | None = None
    forbids: str | None = None


def layout_to_json(layout: Layout) -> str:
    # The text is hashed, so a layout that formats 1 and 2 could hold keeps their spelling.
    unused = {name for name in ("any_of", "forbids") if getattr(layout, name) is None}
    return canonical_json({k: v for k, v in layout._asdict().items() if k not in unused})


def layout_from_json(text: str) -> Layout:
    return Layout(**json.loads(text))


class Content(NamedTuple):
    """All it takes to put a scenario back byte for byte. Each part is JSON text."""

    text: str
    files: str | None = None
    placement: str | None = None

    def is_same_scenario(self, other: "Content") -> bool:
        """Whether both have the same bytes, whatever their placements."""
        return self.text == other.text and self.files == other.files


class Scenario(NamedTuple):
    """A scenario with its content at hand."""

    key: str
    name: str
    needs: Needs
    fingerprint: str
    digest: str  # of content.text
    content: Content


class Record(NamedTuple):
    """What the ledger last said about a key. The content stays there, behind its digests."""

    key: str
    name: str
    needs: Needs
    fingerprint: str
    digest: str
    files_digest: str | None
    placement_digest: str | None
    number: int
    state: State
    version: int
    reason: str | None
    gate: Gate | None

    def with_content(self, content: Content) -> Scenario:
        return Scenario(self.key, self.name, self.needs, self.fingerprint, self.digest, content)

    def describes(self, scenario: Scenario) -> bool:
        """A new mapping can change the needs or the name of unchanged content."""
        return (
            self.fingerprint == scenario.fingerprint
            and self.needs == scenario.needs
            and self.name == scenario.name
        )


class Retirement(NamedTuple):
    """When and why a key left its suite."""

    key: str
    folded_key: str
    state: State
    version: int
    reason: str
    missing: Needs


class Entry(NamedTuple):
    """One thing that happens to a key, decided but not yet appended."""

    kind: Kind
    subject: Scenario | Record
    missing: Needs | None = None
    reason: str | None = None
    agent_version: str | None = None
    proof: Proof | None = None
    gate: Gate | None = None
    imported_from: str | None = None


class Link(NamedTuple):
    """A key continues an older one."""

    key: str
    old_suite: str
    old_key: str


class Rename(NamedTuple):
    kind: Literal["tool", "argument"]
    tool: str | None  # the one that takes the argument
    old: str
    new: str


class NotAScenario(Exception):
    """Content that cannot be read as a scenario. The message says why; callers add where."""
