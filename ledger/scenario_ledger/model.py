"""The words every layer shares. No I/O, and no import that would slow start-up."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable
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
CapabilityKind = Literal["tool", "sub_goal", "provided"]

# As the column `entries.state` has it, for entries that are not in the ledger yet.
STATE_AFTER: dict[Kind, State] = {
    **dict.fromkeys(("added", "changed", "returned", "restore"), "live"),
    **dict.fromkeys(("drop", "amended", "restore_failed"), "dropped"),
    "removed": "removed",
}

# The chain is made from this spelling, so it is part of the ledger's format.
canonical_json = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), check_circular=False
).encode


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Needs:
    """Names, each sorted. False when nothing is needed: a forbidden tool is no need.

    `any_of` has groups of tools, of which one each will do. A name there or in `forbids` may be a
    pattern with `*`.
    """

    tools: tuple[str, ...] = ()
    sub_goals: tuple[str, ...] = ()
    any_of: tuple[tuple[str, ...], ...] = ()
    forbids: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.tools or self.sub_goals or self.any_of)

    def __and__(self, other: "Needs") -> "Needs":
        """The required names that both have."""
        return Needs(
            tuple(tool for tool in self.tools if tool in other.tools),
            tuple(goal for goal in self.sub_goals if goal in other.sub_goals),
        )

    @property
    def used_tools(self) -> tuple[str, ...]:
        """The required tools and the alternatives."""
        return tuple(sorted({*self.tools}.union(*self.any_of))) if self.any_of else self.tools

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        dump = {"type": "function-plain", "function": _fields_of}
        return {**handler(source), "serialization": dump}


def _fields_of(needs: Needs) -> dict[str, Json]:
    """Needs with no alternative and nothing forbidden are spelled as in every earlier format."""
    rare = {"any_of": needs.any_of, "forbids": needs.forbids}
    usual = {"tools": needs.tools, "sub_goals": needs.sub_goals}
    return usual | {name: value for name, value in rare.items() if value}


# Thousands of scenarios share far fewer sets of needs.
_shared = lru_cache(maxsize=2**16)


def needs_of(
    tools: Iterable[str],
    sub_goals: Iterable[str],
    any_of: Iterable[Iterable[str]] = (),
    forbids: Iterable[str] = (),
) -> Needs:
    """A group of one plain name is a required tool."""
    needs = _sorted_needs(frozenset(tools), frozenset(sub_goals))
    if not (any_of or forbids):
        return needs
    groups = {tuple(sorted(set(group))) for group in any_of} - {()}
    lone = {group for group in groups if len(group) == 1 and "*" not in group[0]}
    required = tuple(sorted({*needs.tools}.union(*lone)))
    return Needs(required, needs.sub_goals, tuple(sorted(groups - lone)), tuple(sorted({*forbids})))


@_shared
def _sorted_needs(tools: frozenset[str], sub_goals: frozenset[str]) -> Needs:
    return Needs(tuple(sorted(tools)), tuple(sorted(sub_goals)))


def merge_needs(many: Iterable[Needs]) -> Needs:
    distinct = set(many)
    return needs_of(
        (tool for needs in distinct for tool in needs.tools),
        (goal for needs in distinct for goal in needs.sub_goals),
        [group for needs in distinct for group in needs.any_of],
        [tool for needs in distinct for tool in needs.forbids],
    )


@_shared
def needs_to_json(needs: Needs) -> str:
    return json.dumps(_fields_of(needs), ensure_ascii=False)


@_shared
def needs_from_json(text: str) -> Needs:
    return needs_of(**json.loads(text))


def matching(pattern: str, names: Collection[str]) -> list[str]:
    """The names that an alternative or a forbidden tool stands for. Only `*` is special."""
    if "*" not in pattern:
        return [pattern] if pattern in names else []
    expression = re.compile(".*".join(map(re.escape, pattern.split("*"))), re.DOTALL)
    return [name for name in names if expression.fullmatch(name)]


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
    provided: frozenset[str] = frozenset()  # tools that the user says the framework supplies

    def absent(self, needs: Needs) -> Needs:
        """The required names that are not here, and each group of which no member is."""
        present = self.tools.keys() | self.provided if self.provided else self.tools
        unmet = [g for g in needs.any_of if not any(matching(name, present) for name in g)]
        return needs_of(
            [tool for tool in needs.tools if tool not in present] + [n for g in unmet for n in g],
            (goal for goal in needs.sub_goals if goal not in self.sub_goals),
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
    seen: Content | None = None  # a later sighting, which counts instead of the stored content

    def with_content(self, content: Content) -> Scenario:
        digest = sha256(content.text) if self.seen else self.digest
        return Scenario(self.key, self.name, self.needs, self.fingerprint, digest, content)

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
