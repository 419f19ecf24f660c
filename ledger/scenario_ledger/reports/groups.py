"""Scenarios under the reason that they share, and phrases that Markdown and HTML both use."""

from collections.abc import Iterable
from typing import NamedTuple

from scenario_ledger.model import Needs
from scenario_ledger.wording import count, listed

SHORT_HASH = 7


class Group(NamedTuple):
    reason: str
    notes: tuple[str, ...]
    keys: list[str]
    when: str


class Section(NamedTuple):
    title: str
    groups: list[Group]
    next_step: str = ""

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for group in self.groups for key in group.keys))

    def left_out(self, shown: int) -> str:
        """Counts what follows the first `shown` groups."""
        rest = Section(self.title, self.groups[shown:])
        return f"{count(len(rest.groups), 'more reason')}, for {count(len(rest.keys), 'scenario')}"


def versions(numbers: Iterable[int]) -> str:
    first, *later = sorted(set(numbers))
    return f"versions {first} to {later[-1]}" if later else f"version {first}"


def named(needs: Needs) -> str:
    return " and ".join(
        f"the {noun}{'s' * (len(names) > 1)} {listed(names)}"
        for noun, names in (("tool", needs.tools), ("sub-goal", needs.sub_goals))
        if names
    )
