"""Scenarios under the reason that they share, and phrases that Markdown and HTML both use."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scenario_ledger.model import Needs
from scenario_ledger.reports.model import Advice
from scenario_ledger.wording import code, count, listed

SHORT_HASH = 7


class Group(NamedTuple):
    reason: str
    notes: tuple[str, ...]
    keys: list[str]
    when: str


class Section(NamedTuple):
    title: str
    groups: list[Group]
    next_steps: Sequence[Advice] = ()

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


def needed(needs: Needs) -> list[str]:
    """Each need as a phrase. Tools of which any one will do are one need."""
    groups = (f"one of ({', '.join(map(code, group))})" for group in needs.any_of)
    return [*map(code, needs.tools), *groups, *map(code, needs.sub_goals)]


def named(needs: Needs) -> str:
    kinds = (("tool", needs.tools), ("sub-goal", needs.sub_goals))
    required = [f"the {noun}{'s' * (len(it) > 1)} {listed(it)}" for noun, it in kinds if it]
    return " and ".join([*required, *(f"any one of {listed(group)}" for group in needs.any_of)])
